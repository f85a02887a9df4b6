"""What fitting may draw on besides the data."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import attrs
import numpy as np
from scipy import sparse

from tagweave.errors import PluginError

if TYPE_CHECKING:
    from tagweave.contracts import Scorer
    from tagweave.data.folksonomy import Folksonomy
    from tagweave.data.queries import Queries
    from tagweave.data.sparse import Scores
    from tagweave.registry.executor import Executor

M = TypeVar("M", covariant=True)

_FLOATS = frozenset(map(np.dtype, (np.float32, np.float64)))


class _Fits(Protocol[M]):
    def fit(self, data: Folksonomy, context: Context) -> M: ...


@attrs.frozen(eq=False)
class Context:
    """Fits components on one dataset, each once. An `executor` has workers to share that with."""

    data: Folksonomy
    seed: int = 0
    executor: Executor | None = None
    fitted: list[tuple[Any, Any]] = attrs.field(factory=list, init=False, repr=False)

    def fit(self, component: _Fits[M]) -> M:
        """The model of `component` on this context's data. Equal components share one."""
        if not hasattr(component, "fit"):
            raise PluginError(f"context.fit takes a component, not {component!r}; see tw.resolve")
        model: M
        for known, model in self.fitted:
            if known == component:
                return model
        model = component.fit(self.data, self)
        self.fitted.append((component, model))
        return model

    def on(self, data: Folksonomy) -> Context:
        """A context for other data, which remembers nothing of this one's."""
        return attrs.evolve(self, data=data)

    def random(self, purpose: str) -> np.random.Generator:
        """A generator that depends only on the seed and on a word, such as the plugin's name."""
        digest = hashlib.sha256(purpose.encode()).digest()
        return np.random.default_rng([self.seed, int.from_bytes(digest)])


def score(scorer: Scorer, queries: Queries) -> Scores:
    """A model's scores as a float array or CSR matrix, checked against the contract."""
    scores: Any = scorer.score(queries)
    if not isinstance(scores, sparse.csr_array):
        scores = sparse.csr_array(scores) if sparse.issparse(scores) else np.asarray(scores)
    if scores.dtype not in _FLOATS:
        scores = scores.astype(float)
    name = type(scorer).__name__
    if scores.shape != queries.shape:
        raise PluginError(f"{name} gave scores of shape {scores.shape}, not {queries.shape}")
    values = scores if isinstance(scores, np.ndarray) else scores.data
    if values.size and not (values.min() >= 0 and values.max() < np.inf):
        raise PluginError(f"{name} gave scores that are negative or not finite")
    return scores
