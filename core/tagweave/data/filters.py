"""Which tags an answer may hold, and how many."""

import numbers
from collections.abc import Iterable

import attrs
import numpy as np

from tagweave.data import values
from tagweave.data.folksonomy import Folksonomy
from tagweave.data.sparse import Mask
from tagweave.data.text import tag_key
from tagweave.errors import SpecError


def _keys(names: Iterable[str] | None) -> frozenset[str] | None:
    if names is None:
        return None
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise SpecError(f"allow and deny take a list of tags, not {names!r}")
    try:
        return frozenset(tag_key(tag) for name in names for tag in values.tags([name]))
    except ValueError as error:
        raise SpecError(f"the list to allow or deny {error}") from None


def _prefix(text: str | None) -> str | None:
    try:
        return None if text is None else tag_key(values.text(text))
    except ValueError as error:
        raise SpecError(f"prefix {error}") from None


@attrs.frozen(kw_only=True)
class Filters:
    """The options of `Model.suggest` that are not fields of the query."""

    n: int = 5
    min_score: float = 0.0
    allow: frozenset[str] | None = attrs.field(default=None, converter=_keys)
    deny: frozenset[str] | None = attrs.field(default=None, converter=_keys)
    prefix: str | None = attrs.field(default=None, converter=_prefix)
    new_tags: bool = False

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.n, int | np.integer) or self.n < 1:
            raise SpecError(f"n must be a whole number, 1 or more, not {self.n!r}")
        if not (isinstance(self.min_score, numbers.Real) and self.min_score >= 0):
            raise SpecError(f"min_score must be 0 or more, not {self.min_score!r}")

    def allowed(self, data: Folksonomy) -> Mask | None:
        """Which of these posts' tags pass. None stands for all."""
        masks = [data.listed] if data.vocabulary.closed else []
        if self.allow is not None:
            masks.append(data.tags.mask(set(map(data.vocabulary.key, self.allow))))
        if self.deny:
            masks.append(~data.tags.mask(set(map(data.vocabulary.key, self.deny))))
        if self.prefix:
            masks.append(data.tags_starting(self.prefix))
        return np.logical_and.reduce(masks) if masks else None

    def passes(self, key: str, score: float) -> bool:
        """Whether a tag that no post or vocabulary has would pass."""
        return (
            score > 0
            and score >= self.min_score
            and (self.allow is None or key in self.allow)
            and key not in (self.deny or ())
            and key.startswith(self.prefix or "")
        )
