"""Seeding, replaced model files, links, and the stores of earlier versions."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import tagweave as tw
from helpers import POSTS, post

FIXTURES = Path(__file__).parents[2] / "fixtures"
SEEDED = {(row["user"], row["resource"]) for row in POSTS}


def keys(model):
    return {(row.user, row.resource) for row in model.posts.to_frame().itertuples()}


def held(service):
    frame = service.replica.current().posts.to_frame()
    return {(p.user, p.resource): (p.tags, p.private) for p in frame.itertuples()}


def change_and_refit(service):
    service.save(post("ann", "saved", "x"))
    service.delete(user="cy", resource="r3")
    service.refit()
    service.close()
    return SEEDED - {("cy", "r3")} | {("ann", "saved")}


@pytest.mark.parametrize("fate", ["trained again", "deleted"])
def test_the_store_restores_a_model_file(local, model_path, fate):
    original = model_path.read_bytes()
    expected = change_and_refit(local(model_path))
    model_path.unlink() if fate == "deleted" else model_path.write_bytes(original)
    service = local(model_path)
    assert held(service).keys() == keys(tw.load(model_path)) == expected
    assert service.health()["status"] == "ok"


def test_another_model_is_left_alone_until_it_is_accepted(local, model_path, new_store, caplog):
    location = new_store()
    expected = change_and_refit(local(model_path, location))
    export = [row for row in POSTS if row["user"] != "bob"] + [post("dee", "exported", "y")]
    tw.train(export, "popular").save(model_path)
    replaced = model_path.read_bytes()

    running = local(model_path, location)
    running.refit()
    assert held(running).keys() == expected
    assert "--accept-model" in caplog.text
    assert model_path.read_bytes() == replaced
    assert running.health()["status"] == ("ok" if location else "degraded")

    accepting = local(model_path, location, accept_model=True)
    for service in running, accepting:
        assert service.health()["model"].startswith("popular")
        assert set(held(service)) == {k for k in expected if k[0] != "bob"} | {("dee", "exported")}
    accepting.refit()
    assert accepting.health()["status"] == "ok"
    assert location or keys(tw.load(model_path)) == held(accepting).keys()


def test_before_any_refit_a_retrained_model_needs_no_accepting(local, model_path):
    with closing(local(model_path)) as service:
        service.save(post("ann", "saved", "x"))
    tw.train(POSTS, "popular").save(model_path)
    service = local(model_path)
    assert service.health()["model"].startswith("popular")
    assert ("ann", "saved") in held(service)


def test_an_export_cannot_bring_in_what_was_deleted_before_the_store_had_it(local, model_path):
    with closing(local(model_path)) as service:
        service.delete(user="dee")
        service.save(post("dee", "later", "x"))
        service.delete(user="eve", resource="r7")
        service.call("DELETE", "/v1/resources?resource=spam")
        service.refit()
    export = [post("dee", "r7", "y"), post("eve", "r7", "y"), post("eve", "spam", "y")]
    tw.train([*POSTS, *export, post("dee", "later", "x")], "popular").save(model_path)
    assert held(local(model_path, accept_model=True)).keys() == SEEDED | {("dee", "later")}


def test_a_model_that_does_not_suit_the_saved_posts_changes_nothing(local, model_path):
    expected = change_and_refit(local(model_path))
    tw.train([{**row, "user": None} for row in POSTS], "popular").save(model_path)
    with pytest.raises(tw.DataError, match="user ids"):
        local(model_path, accept_model=True)
    assert held(local(model_path)).keys() == expected


def test_a_model_has_one_store_by_any_of_its_names(local, model_path):
    model_path.chmod(0o640)
    link = model_path.with_name("current.tw")
    link.symlink_to(model_path)
    with closing(local(link)) as by_link, closing(local(model_path)) as by_name:
        by_link.save(post("ann", "first", "x"))
        by_name.save(post("ann", "second", "x"))
        by_link.refit()
    expected = SEEDED | {("ann", "first"), ("ann", "second")}
    assert link.is_symlink()
    assert (model_path.stat().st_mode & 0o777, keys(tw.load(model_path))) == (0o640, expected)

    tw.train(POSTS, "popular").save(newer := model_path.with_name("newer.tw"))
    link.unlink()
    link.symlink_to(newer)
    assert held(local(link, accept_model=True)).keys() == expected


def test_two_stores_of_one_model_are_not_chosen_between(local, model_path):
    link = model_path.with_name("current.tw")
    link.symlink_to(model_path)
    local(model_path), local(link, f"{link}.sqlite")
    with pytest.raises(tw.TagweaveError, match="--store"):
        local(link)


# service-1 is a model and its store as version 0.1.0 left them when it was killed. A refit had
# moved dee's posts into the model, and the changes of ann, bob and eve were waiting.
FIRST_RELEASE = {
    ("ann", "r1"): (["a", "b"], False),
    ("ann", "r2"): (["changed"], False),
    ("bob", "again"): (["back"], False),
    ("cy", "r3"): (["c"], False),
    ("dee", "refitted"): (["kept"], False),
    ("dee", "diary"): (["secret"], True),
    ("eve", "waiting"): (["Café"], True),
}


@pytest.fixture
def first_release(tmp_path):
    shutil.copytree(FIXTURES / "service-1", tmp_path, dirs_exist_ok=True)
    return tmp_path / "model.tw"


def test_a_service_of_the_first_release_opens_whole(local, first_release, on_disk):
    for _ in range(2):
        with closing(local(first_release)) as service:
            assert held(service) == FIRST_RELEASE
            (waiting,) = service.listed("posts", user="eve")
            assert waiting["title"] == "Only in the store"
            assert waiting["time"] == "1970-01-01T00:00:12+00:00"
            service.refit()
            assert keys(tw.load(first_release)) == FIRST_RELEASE.keys()
            assert b".pdf" not in on_disk(first_release.parent)
    for export in tw.load(first_release).posts, POSTS:
        tw.train(export, "popular").save(first_release)
        assert held(local(first_release, accept_model=True)) == FIRST_RELEASE


def test_a_store_of_schema_1_always_opens(local, model_path):
    path = shutil.copy(FIXTURES / "store-1.sqlite", f"{model_path}.sqlite")
    with pytest.raises(tw.TagweaveError, match="--accept-model"):
        local(model_path)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        assert db.execute("SELECT count(*) FROM changes").fetchone() == (3,)
    assert held(local(model_path, accept_model=True)) == {
        ("ann", "r2"): (["a"], False),
        ("cy", "r3"): (["c"], False),
        ("bob", "r9"): (["Café"], True),
    }


def test_a_store_of_schema_2_always_opens(local, tmp_path):
    """It was migrated from service-1, and then got a post and a deletion. It has no model file."""
    shutil.copy(FIXTURES / "store-2.sqlite", tmp_path / "model.tw.sqlite")
    expected = FIRST_RELEASE | {("fay", "r1"): (["new"], False)}
    del expected["cy", "r3"]
    service = local(tmp_path / "model.tw")
    assert held(service) == expected
    service.refit()
    assert keys(tw.load(tmp_path / "model.tw")) == expected.keys()
