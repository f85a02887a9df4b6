"""Short names for recommenders whose labels would not fit in a table or a figure."""

import re
from collections.abc import Iterable

import attrs

LONGEST = 48


@attrs.frozen
class Names:
    """Called with a label, it gives what to show: the label, or a short form such as hybrid [1]."""

    short: dict[str, str] = attrs.field(factory=dict)

    @classmethod
    def of(cls, labels: Iterable[str]) -> "Names":
        long = [label for label in dict.fromkeys(labels) if len(label) > LONGEST]
        return cls({label: f"{_start(label)} [{n}]" for n, label in enumerate(long, 1)})

    def __call__(self, label: str) -> str:
        return self.short.get(label, label)

    def key(self, labels: Iterable[str]) -> dict[str, str]:
        """What the short forms of these labels stand for."""
        return {self.short[label]: label for label in labels if label in self.short}


def _start(label: str) -> str:
    return re.split(r"[(,]", label)[0][:24].strip()
