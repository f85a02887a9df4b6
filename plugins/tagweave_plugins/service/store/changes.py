"""What has changed in the store since some version, and how to bring a model up to date."""

import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

import tagweave as tw
from tagweave_plugins.service.store import rows, tables
from tagweave_plugins.service.store.database import State, Store
from tagweave_plugins.service.store.rows import ANY, Key, Post, digest

_STANDARD_FIELDS = ("user", "resource", "tags", "time", "private", "title", "description", "url")


class Names:
    """The names that a model knows: its posts' `fields`, and the id behind each digest."""

    def __init__(self, posts: tw.Folksonomy) -> None:
        self.fields = {*_STANDARD_FIELDS, *posts.content.fields}
        self._trained = posts.users.names.append(posts.resources.names)
        self._learned: dict[str, str] = {}

    def add(self, names: Iterable[str]) -> None:
        self._learned |= {digest(name): name for name in names}

    def get(self, wanted: str) -> str | None:
        digests, order = self._index
        place = np.searchsorted(digests, wanted.encode(), sorter=order)
        if place < len(order) and digests[order[place]] == wanted.encode():
            return str(self._trained[order[place]])
        return self._learned.get(wanted)

    @cached_property
    def _index(self) -> tuple[Any, Any]:
        digests = np.fromiter(map(digest, self._trained.tolist()), "S32")
        return digests, digests.argsort()


class Changes(NamedTuple):
    """The rows that are newer than some version, when the store had the version `through`.

    A change takes the place of those that it overrides. So every post here is newer than any
    deletion that covers it, and the deletions can be applied first.
    """

    deleted: list[Key]
    posts: list[Post]
    through: int

    @classmethod
    def since(cls, db: sa.Connection, version: int, state: State) -> "Changes":
        found = rows.select(db, tables.posts.c.version > version)
        return cls(
            deleted=[row.key for row in found if row.body is None],
            posts=[row.post for row in found if row.body is not None],
            through=max([state.version, *(row.version for row in found)]),
        )

    def applied_to(self, model: tw.Model, names: Names) -> tw.Model:
        for key in self.deleted:
            user, resource = names.get(key.owner), names.get(key.resource)
            if user is not None and (resource or key.resource == ANY):
                model = model.forget(user, resource)
        names.add(post.get(name, "") for post in self.posts for name in ("user", "resource"))
        # A post may date from an earlier model, which had more columns.
        known = names.fields.__contains__
        posts = [{name: post[name] for name in filter(known, post)} for post in self.posts]
        return model.learn(posts) if posts else model


def renamings(db: sa.Connection) -> list[tuple[list[str], str]]:
    """The old names and the new one of each renaming that the stored model lacks, in order."""
    ordered = sa.select(tables.renamings.c.body).order_by(tables.renamings.c.version)
    return [(old, new) for old, new in map(json.loads, db.scalars(ordered))]


def count_pending(store: Store, state: State) -> int:
    """How many changes are unfinished. A deletion is, until its text has been scrubbed."""
    return max(count_unsettled(store, state), int(state.erased > state.scrubbed))


def count_unsettled(store: Store, state: State) -> int:
    """How many changes a refit has yet to take in. Deleting what no model had is not one."""
    if state.version == state.settled:
        return 0
    columns = tables.posts.c
    query = sa.select(sa.func.count(columns.created)).where(columns.version > state.settled)
    with store.reading() as db:
        count: int = db.execute(query).scalar_one()
    return max(count, int(max(state.withdrawn, state.held) > state.settled))
