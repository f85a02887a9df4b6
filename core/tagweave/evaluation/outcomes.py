"""What a metric is given to measure."""

from __future__ import annotations

import attrs
import numpy as np

from tagweave.data.sparse import Codes, Floats, Mask


@attrs.frozen(eq=False)
class Outcomes:
    """For each query: which of its first k suggestions are `hits` (queries × k), how many of
    those k were `returned`, and how many tags are `relevant`, counting any unseen in training.
    """

    hits: Mask
    returned: Codes
    relevant: Codes

    @property
    def k(self) -> int:
        return int(self.hits.shape[1])

    @property
    def found(self) -> Floats:
        """Each query's number of hits."""
        return np.asarray(self.hits.sum(axis=1), float)

    @property
    def ranks(self) -> Floats:
        """1, 2, …, k."""
        return np.arange(1.0, self.k + 1)

    def at(self, k: int) -> Outcomes:
        """The outcomes had only the first `k` tags been suggested."""
        return Outcomes(self.hits[:, :k], np.minimum(self.returned, k), self.relevant)


class Mean:
    """The base of a metric that is the mean of one value per query."""

    def aggregate(self, means: Floats) -> Floats:
        return means[..., 0]
