"""Other spellings of a resource's tags."""

import attrs
import numpy as np
from attrs.validators import ge, gt, le

import tagweave as tw
from tagweave_plugins.analyzers.words import Ngrams
from tagweave_plugins.recommenders.counting import resource_shares
from tagweave_plugins.recommenders.text.names import tag_words
from tagweave_plugins.shared.products import product, single, top_of_rows

_TAGS_PER_TRIGRAM = 300


@attrs.frozen(eq=False)
class LookalikesModel:
    """`names` is tags × trigrams, and `index` leads back from the trigrams to tags."""

    resource_tags: tw.Matrix
    names: tw.Matrix
    index: tw.Matrix
    k: int
    likeness: float

    def score(self, queries: tw.Queries) -> tw.Scores:
        shares = resource_shares(self.resource_tags, queries, self.k)
        seeds, places = np.unique(shares.indices, return_inverse=True)
        alike = product(tw.pick_rows(self.names, seeds), self.index)
        seed = seeds.repeat(tw.row_lengths(alike))
        sizes = [self.names.indptr[t + 1] - self.names.indptr[t] for t in (seed, alike.indices)]
        cosines = alike.data / np.sqrt(sizes[0] * sizes[1])
        alike.data = cosines * ((alike.indices != seed) & (cosines >= self.likeness))
        alike.eliminate_zeros()
        of_seeds = tw.from_rows(shares.data, places, tw.row_lengths(shares), len(seeds))
        return product(of_seeds, single(alike))


@attrs.frozen(kw_only=True)
class Lookalikes:
    """The tags that are spelled like one of the resource's, such as `blogs` for `blog`.

    Args:
        k: How many of the resource's most used tags are looked up.
        likeness: The least cosine between the sets of trigrams of two names that are alike.
    """

    k: int = attrs.field(default=20, validator=ge(1))
    likeness: float = attrs.field(default=0.35, validator=[gt(0), le(1)])

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> LookalikesModel:
        used = np.where(data.tag_use > 0, np.arange(len(data.tags)), -1)
        names = tw.pick_rows(tag_words(data, Ngrams(n=3))[1], used)
        index = top_of_rows(names.T.tocsr(), _TAGS_PER_TRIGRAM, data.tag_precedence)
        return LookalikesModel(data.resource_tags, names, single(index), self.k, self.likeness)
