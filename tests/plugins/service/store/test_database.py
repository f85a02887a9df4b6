import random
import sqlite3
from contextlib import closing

import pytest

import tagweave as tw
from helpers import post
from tagweave_plugins.service.store.database import StoreError, connect
from tagweave_plugins.service.store.tables import SCHEMA


@pytest.mark.parametrize(
    ("statement", "message"),
    [(f"user_version = {SCHEMA + 1}", "upgrade tagweave"), ("application_id = 0", "another prog")],
)
def test_a_newer_or_foreign_file_is_refused_untouched(local, model_path, statement, message):
    local(model_path).close()
    path = model_path.with_name("model.tw.sqlite")
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA {statement}")
    before = path.read_bytes()
    with pytest.raises(tw.TagweaveError, match=message):
        local(model_path)
    assert path.read_bytes() == before


def test_a_newer_postgres_store_is_refused_without_its_password(local, model_path, postgres):
    location = postgres.new_database()
    with local(model_path, location).store.writing() as transaction:
        transaction.set(schema=SCHEMA + 1)
    with pytest.raises(StoreError, match="upgrade tagweave") as refusal:
        local(model_path, location)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "location", ["mysql://me:hunter2@127.0.0.1/db", "postgresql://a:hunter2@b:c"]
)
def test_a_wrong_address_is_refused_without_its_password(location):
    with pytest.raises(StoreError, match="postgresql://") as refusal:
        connect(location)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("exists", [False, True])
def test_only_its_owner_can_read_what_a_server_writes(local, model_path, exists):
    if exists:
        model_path.with_name("model.tw.sqlite").touch(0o644)
    local(model_path).save(post("ann", "r9", "x"))
    modes = {file.name: file.stat().st_mode & 0o077 for file in model_path.parent.iterdir()}
    assert "model.tw.sqlite-wal" in modes
    assert not any(modes.values())


def test_scrubbing_clears_the_log_and_the_copies_of_rows_that_moved(service, tmp_path, on_disk):
    dice = random.Random(8)
    for user in ["ann", "zed"] * 6:
        numbers = dice.sample(range(1000), 150)
        service.save([post(user, f"{user}-{n}", "t" * dice.randrange(1, 600)) for n in numbers])
    service.delete(user="zed")
    assert b"zed-" in on_disk(tmp_path)
    service.store.scrub()
    assert b"zed-" not in on_disk(tmp_path)
