"""How a post, or its deletion, becomes a row."""

import hashlib
import json
import math
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, TypeAlias

import sqlalchemy as sa

import tagweave as tw
from tagweave_plugins.service.store.tables import SERVICE, posts

# A post as the store keeps it and GET /v1/posts shows it: the native fields that are not empty.
Post: TypeAlias = dict[str, Any]

ANY = ""
_EPOCH = datetime.fromtimestamp(0, UTC)


def digest(name: str) -> str:
    """What stands for an id in a key. It is short, and does not spell out a deleted id."""
    return hashlib.blake2b(name.encode(), digest_size=16).hexdigest()


class Key(NamedTuple):
    owner: str
    resource: str

    @classmethod
    def of(cls, post: Post) -> "Key":
        return cls(digest(post.get("user", "")), digest(post["resource"]))

    @classmethod
    def covering(cls, user: str | None, resource: str | None) -> "Key":
        """A key in which None has become ANY."""
        return cls(*(ANY if name is None else digest(name) for name in (user, resource)))


class Row(NamedTuple):
    """A row of the table `posts`."""

    owner: str
    resource: str
    version: int
    created: int | None = None
    origin: str = SERVICE
    private: bool = False
    body: str | None = None

    @classmethod
    def of(cls, post: Post, version: int, created: int | None, origin: str = SERVICE) -> "Row":
        body = json.dumps(post, sort_keys=True)
        return cls(*Key.of(post), version, created, origin, post["private"], body)

    @property
    def key(self) -> Key:
        return Key(self.owner, self.resource)

    @property
    def post(self) -> Post:
        return dict(json.loads(self.body or "{}"))


def parse(rows: Iterable[Mapping[str, Any]]) -> list[Post]:
    """Posts in the store's form. One that does not say whether it is private lacks that field."""
    return [_without_blanks(post) for post in tw.parse_posts(rows)]


def posts_of(folksonomy: tw.Folksonomy) -> list[Post]:
    frame = folksonomy.to_frame().assign(time=folksonomy.time)
    return [_without_blanks(post) for post in frame.to_dict("records")]


def _without_blanks(post: Mapping[Any, Any]) -> Post:
    seconds = post["time"]
    time = None if math.isnan(seconds) else (_EPOCH + timedelta(seconds=seconds)).isoformat()
    fields = {**post, "time": time}
    return {name: value for name, value in fields.items() if value not in (None, "")}


def select(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Row]:
    return [Row(*row) for row in db.execute(sa.select(posts).where(*conditions))]


def put(db: sa.Connection, rows: Collection[Row]) -> None:
    """Write rows, each in place of any with the same key."""
    if rows:
        same_key = [posts.c[name] == sa.bindparam(name) for name in Key._fields]
        db.execute(posts.delete().where(*same_key), [row.key._asdict() for row in rows])
        db.execute(posts.insert(), [row._asdict() for row in rows])
