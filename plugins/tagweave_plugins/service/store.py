"""The changes that the model file does not hold yet, in SQLite."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import tagweave as tw

SCHEMA = 1

Post: TypeAlias = dict[str, Any]

_APPLICATION = int.from_bytes(b"tagw")
_CREATE = f"""
    BEGIN;
    -- Without a post, a row forgets one resource, or without that too all of the user's.
    CREATE TABLE changes (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        user TEXT NOT NULL,
        resource TEXT,
        post TEXT,
        UNIQUE (user, resource)
    );
    -- The model files that hold the changes which have left this store.
    CREATE TABLE models (digest TEXT PRIMARY KEY);
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {SCHEMA};
    COMMIT;
"""
# A write-ahead log, or a journal that is only marked as spent, would keep deleted text.
_SETTINGS = """
    PRAGMA journal_mode = TRUNCATE;
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
"""


class StoreError(tw.TagweaveError):
    """A store that cannot be opened, read or written."""


class Changes(NamedTuple):
    """What the store held when its newest change had the number `through`.

    A change takes the place of those that it overrides. So every post here is newer than any
    forgetting that covers it, and a model that has some of the changes may be given all again.
    """

    forgotten: list[tuple[str, str | None]]
    posts: list[Post]
    through: int

    def applied_to(self, model: tw.Model) -> tw.Model:
        for user, resource in self.forgotten:
            model = model.forget(user, resource)
        return model.learn(self.posts) if self.posts else model


class Store:
    """One process's alone for as long as it is open, and for one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.pending = 0
        with self._reporting():
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            self._db = sqlite3.connect(path, timeout=1, check_same_thread=False)
            try:
                self._claim()
            except BaseException:
                self.close()
                raise

    def _claim(self) -> None:
        self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        application, schema = self._one("PRAGMA application_id"), self._one("PRAGMA user_version")
        is_new = not application and not self._one("SELECT count(*) FROM sqlite_master")
        if not is_new and application != _APPLICATION:
            raise StoreError(f"{self.path} is another program's database, not a store")
        if schema > SCHEMA:
            raise StoreError(
                f"{self.path} has schema {schema}, and this version reads up to {SCHEMA}; "
                "upgrade tagweave"
            )
        self._db.executescript(_SETTINGS)
        if is_new:
            for file in self.path, Path(f"{self.path.resolve()}-journal"):
                with suppress(FileNotFoundError):
                    file.chmod(0o600)
            self._db.executescript(_CREATE)
        self._scrub()

    def close(self) -> None:
        self._db.close()

    def save(self, posts: Iterable[Post]) -> None:
        rows = [(post.get("user", ""), post["resource"], json.dumps(post)) for post in posts]
        with self._transaction() as db:
            db.executemany("REPLACE INTO changes (user, resource, post) VALUES (?, ?, ?)", rows)

    def forget(self, user: str, resource: str | None) -> None:
        with self._transaction() as db:
            if resource is None:
                db.execute("DELETE FROM changes WHERE user = ?", [user])
            db.execute("REPLACE INTO changes (user, resource) VALUES (?, ?)", [user, resource])

    def changes(self, after: int = 0) -> Changes:
        query = "SELECT user, resource, post, number FROM changes WHERE number > ? ORDER BY number"
        with self._reporting():
            rows = self._db.execute(query, [after]).fetchall()
        return Changes(
            forgotten=[(user, resource) for user, resource, post, _ in rows if post is None],
            posts=[json.loads(post) for _, _, post, _ in rows if post is not None],
            through=rows[-1][-1] if rows else after,
        )

    def continues(self, digest: str) -> bool:
        """Whether this model file and the changes here make up all that was ever stored."""
        with self._reporting():
            known = {row[0] for row in self._db.execute("SELECT digest FROM models")}
        return not known or digest in known

    def expect(self, *digests: str) -> None:
        """Name the model files of which a restart may find any."""
        with self._transaction() as db:
            db.executemany("REPLACE INTO models VALUES (?)", zip(digests))

    def hand_over(self, digest: str, through: int) -> None:
        """Drop the changes that this model file holds, and go on with that file alone."""
        with self._transaction() as db:
            db.execute("DELETE FROM changes WHERE number <= ?", [through])
            db.execute("DELETE FROM models")
            db.execute("INSERT INTO models VALUES (?)", [digest])
        self._scrub()

    def _scrub(self) -> None:
        # secure_delete blanks a row, but not the copies that moving it between pages left behind.
        with self._transaction() as db:
            db.execute("VACUUM")

    def _one(self, query: str) -> int:
        return int(self._db.execute(query).fetchone()[0])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._reporting(), self._db:
            yield self._db
            pending = self._one("SELECT count(*) FROM changes")
        self.pending = pending

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise StoreError(f"the store {self.path} is in use by another server") from error
            reason = getattr(error, "strerror", error)
            raise StoreError(f"cannot use the store {self.path}: {reason}") from error
