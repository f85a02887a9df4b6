"""Other spellings of a resource's tags."""

import attrs
import numpy as np
from attrs.validators import ge, gt, le

import tagweave as tw
from tagweave_plugins.analyzers.words import Ngrams
from tagweave_plugins.recommenders.text.names import tag_words

_TAGS_PER_TRIGRAM = 300


@attrs.frozen(eq=False)
class LookalikesModel:
    """`names` is tags × trigrams, and `index` leads back from the trigrams to tags."""

    resource_shares: tw.Matrix
    names: tw.Matrix
    index: tw.Matrix
    likeness: float

    def score(self, queries: tw.Queries) -> tw.Scores:
        shares = tw.pick_rows(self.resource_shares, queries.resource)
        seeds, places = np.unique(shares.indices, return_inverse=True)
        alike = tw.pick_rows(self.names, seeds) @ self.index
        itself = alike.indices == seeds.repeat(tw.row_lengths(alike))
        alike.data[itself | (alike.data < self.likeness)] = 0
        alike.eliminate_zeros()
        return tw.from_rows(shares.data, places, tw.row_lengths(shares), len(seeds)) @ alike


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
        names = tw.unit_rows(tw.pick_rows(tag_words(data, Ngrams(n=3))[1], used))
        by_use = tw.scale_rows(names.sign(), data.tag_use).T.tocsr()
        listed = tw.top(by_use, _TAGS_PER_TRIGRAM, precedence=data.tag_precedence)
        index = tw.with_values(listed, tw.row_maxima(names)[listed.indices])
        shares = tw.top(tw.shares(data.resource_tags), self.k, precedence=data.tag_precedence)
        return LookalikesModel(shares, names, index, self.likeness)
