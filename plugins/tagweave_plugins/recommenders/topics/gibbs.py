"""Latent Dirichlet allocation over tags, by Gibbs sampling (Griffiths and Steyvers 2004)."""

from typing import Literal

import attrs
import numpy as np
from attrs.validators import ge, le
from scipy import sparse

import tagweave as tw
from tagweave_plugins.shared.compiled import kernel

# The Dirichlet priors of a document's topics and of a topic's tags.
_ALPHA = _BETA = np.float32(0.01)


@attrs.frozen(eq=False)
class Topics:
    """P(topic | document) and P(tag | topic), as the shares in the sampler's last state."""

    document_topics: tw.Matrix
    topic_tags: tw.Matrix


@attrs.frozen(kw_only=True, slots=False)
class UsesTopics:
    """The base of recommenders that find topics.

    Args:
        topics: How many topics there are.
        iterations: How many times the topic of each tag assignment is drawn.
    """

    topics: int = attrs.field(default=1000, validator=[ge(1), le(5000)])
    iterations: int = attrs.field(default=100, validator=ge(1))

    def topics_of(self, documents: Literal["users", "resources"], context: tw.Context) -> Topics:
        """The topics of the users' or the resources' tags, found once for all who ask alike."""
        return context.fit(_Sampler(documents, topics=self.topics, iterations=self.iterations))


@attrs.frozen
class _Sampler(UsesTopics):
    documents: str

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> Topics:
        counts = data.user_tags if self.documents == "users" else data.resource_tags
        uses = counts.data.astype(int)
        document, tag = tw.row_of_entries(counts).repeat(uses), counts.indices.repeat(uses)
        starts = document.searchsorted(np.arange(counts.shape[0] + 1))
        random = context.random(f"topics of {self.documents}")
        topic = random.integers(self.topics, size=len(tag))
        tag_topics = np.zeros((len(data.tags), self.topics), np.float32)
        np.add.at(tag_topics, (tag, topic), 1)
        prior_mass = _BETA * np.count_nonzero(data.tag_use)
        with tw.progress("Finding topics", self.iterations) as advance:
            for _ in range(self.iterations):
                sizes = np.bincount(topic, minlength=self.topics) + float(prior_mass)
                _sample(starts, tag, topic, tag_topics, sizes, random.random(len(tag)))
                advance(1)
        return Topics(
            _shares(document, topic, (counts.shape[0], self.topics)),
            _shares(topic, tag, (self.topics, len(data.tags))),
        )


def _shares(rows: tw.Codes, columns: tw.Codes, shape: tuple[int, int]) -> tw.Matrix:
    cells = rows.astype(np.int32), columns.astype(np.int32)
    return tw.shares(sparse.csr_array((np.ones(len(rows)), cells), shape))


@kernel
def _sample(
    starts: tw.Codes,
    tag: tw.Codes,
    topic: tw.Codes,
    tag_topics: tw.Floats,
    sizes: tw.Floats,
    draws: tw.Floats,
) -> None:
    """Draw each assignment's topic given all the others, by equation 5 of the paper."""
    odds = np.empty(len(sizes), np.float32)
    for document in range(len(starts) - 1):
        own = np.full(len(sizes), float(_ALPHA))
        for at in range(starts[document], starts[document + 1]):
            own[topic[at]] += 1
        factors = (own / sizes).astype(np.float32)
        for at in range(starts[document], starts[document + 1]):
            counts, z = tag_topics[tag[at]], topic[at]
            own[z], counts[z], sizes[z] = own[z] - 1, counts[z] - 1, sizes[z] - 1
            factors[z] = own[z] / sizes[z]
            total = np.float32(0)
            for other in range(len(odds)):
                odds[other] = factors[other] * (counts[other] + _BETA)
                total += odds[other]
            # The search starts at the present topic, which is usually the likeliest.
            left = draws[at] * total - odds[z]
            while left > 0:
                z = z + 1 if z + 1 < len(odds) else 0
                left -= odds[z]
            topic[at] = z
            own[z], counts[z], sizes[z] = own[z] + 1, counts[z] + 1, sizes[z] + 1
            factors[z] = own[z] / sizes[z]
