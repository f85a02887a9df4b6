"""How a graph recommender shares a query's preference between its user and its item."""

from typing import Any, Literal, TypeAlias

import tagweave as tw

Balance: TypeAlias = float | Literal["sizes"]


def check_balance(_: Any, __: Any, balance: Balance) -> None:
    if balance != "sizes" and (isinstance(balance, str) or not 0 <= balance <= 1):
        raise ValueError(f"balance must be from 0 to 1, or sizes, not {balance!r}")


def user_share(balance: Balance, nodes: tw.Nodes) -> float:
    """The balance as a number. `sizes` stands for |users| / (|users| + |items|)."""
    if balance != "sizes":
        return balance
    users, items = (len(nodes.of_kind(end.kind)) for end in (nodes.user, nodes.item))
    return users / max(users + items, 1)
