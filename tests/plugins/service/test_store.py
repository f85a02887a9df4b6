import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import tagweave as tw
from helpers import POSTS, post
from tagweave_plugins.service.store import SCHEMA, Store


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.sqlite"


def on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


def test_a_store_of_schema_1_always_opens(path):
    shutil.copy(Path(__file__).parents[2] / "fixtures" / "store-1.sqlite", path)
    with closing(Store(path)) as store:
        frame = store.changes().applied_to(tw.train(POSTS, "popular")).posts.to_frame()
        assert (store.continues("1" * 64), store.continues("2" * 64)) == (True, False)
    assert frame[["user", "resource", "tags", "private"]].to_numpy().tolist() == [
        ["ann", "r2", ["a"], False],
        ["cy", "r3", ["c"], False],
        ["bob", "r9", ["Café"], True],
    ]


@pytest.mark.parametrize(
    ("statement", "message"),
    [(f"user_version = {SCHEMA + 1}", "upgrade tagweave"), ("application_id = 0", "another prog")],
)
def test_a_newer_or_foreign_database_is_refused_untouched(path, statement, message):
    Store(path).close()
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA {statement}")
    before = path.read_bytes()
    with pytest.raises(tw.TagweaveError, match=message):
        Store(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("exists", [False, True])
def test_only_its_owner_can_read_a_store_or_its_journal(path, exists):
    if exists:
        path.touch(0o644)
    with closing(Store(path)) as store:
        store.save(POSTS)
        assert [file.stat().st_mode & 0o777 for file in path.parent.iterdir()] == [0o600] * 2


def test_deleted_text_leaves_the_file_and_its_journal(path):
    with closing(Store(path)) as store:
        store.save([post("zed", "r1", "a", title="confession " * 2000)])
        store.forget("zed", "r1")
        assert b"confession" not in on_disk(path)
        through = store.changes().through
        store.save([post("ann", "later", "a")])
        store.hand_over("digest", through)
        assert b"zed" not in on_disk(path)
        assert store.pending == 1


def test_so_do_the_copies_of_rows_that_moved_between_pages(path):
    dice = random.Random(8)
    with closing(Store(path)) as store:
        for user in ["ann", "zed"] * 10:
            numbers = dice.sample(range(1000), 200)
            store.save(post(user, f"{user}-{n}", "t" * dice.randrange(600)) for n in numbers)
        store.forget("zed", None)
        store.hand_over("digest", through=0)
        assert b"zed-" not in on_disk(path)
