"""The store and the model file together, with refits done in this process."""

import tempfile
import threading
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tagweave as tw
from helpers import POSTS, post, resources, users
from tagweave_plugins.service import fitter, refits
from tagweave_plugins.service.live import LiveModel
from tagweave_plugins.service.store import Store, StoreError

NEVER = threading.Event()


class Crash(BaseException):
    pass


def fit_here(model, changes, draft, cancelled):
    changes.applied_to(tw.load(model)).save(draft)


@pytest.fixture(autouse=True)
def _refit_here(monkeypatch):
    monkeypatch.setattr(fitter, "fit", fit_here)


def opened(path, **options):
    return closing(LiveModel(path, path.with_name("store"), **options))


def held(model):
    return {(p.user, p.resource): (p.tags, p.private) for p in model.posts.to_frame().itertuples()}


def crash(*_, **__):
    raise Crash


def raising(error):
    def fail(*_):
        raise error

    return fail


_saved = st.builds(post, users, resources, st.sampled_from(["a", "x y"]), private=st.booleans())
_changes = st.lists(_saved | st.tuples(users, st.none() | resources), max_size=3)
_STEPS = [None, (Store, "expect"), (Path, "replace"), (Store, "hand_over"), (Store, "_scrub")]
_rounds = st.lists(st.tuples(_changes, _changes, st.sampled_from(_STEPS)), min_size=1, max_size=3)
_BEFORE = [("ann", None), post("ann", "r2", "x"), post("u1", "r1", "x"), post("u2", "r1", "x")]
_DURING = [("u1", None), post("u2", "r1", "y", private=True), post("u1", "r2", "x")]


@settings(max_examples=10)
@given(_rounds)
@example([(_BEFORE, _DURING, step) for step in reversed(_STEPS)])
def test_changes_before_and_during_a_refit_survive_a_crash_at_any_step(rounds):
    expected = held(start := tw.train(POSTS, "user_tags"))

    def make(changes):
        for change in changes:
            if isinstance(change, dict):
                live.learn([change])
                state = change["tags"], change.get("private", False)
                expected[change["user"], change["resource"]] = state
            else:
                live.forget(*change)
                for key in [key for key in expected if change in (key, (key[0], None))]:
                    del expected[key]

    with tempfile.TemporaryDirectory() as folder:
        start.save(path := Path(folder, "model.tw"))
        for before, during, step in rounds:
            with opened(path) as live, pytest.MonkeyPatch.context() as patch:

                def fit(*arguments, during=during, step=step, patch=patch):
                    fit_here(*arguments)
                    make(during)
                    if step:
                        patch.setattr(*step, crash)

                assert held(live.model) == expected
                make(before)
                patch.setattr(fitter, "fit", fit)
                if step:
                    with pytest.raises(Crash):
                        live.refit(NEVER)
                else:
                    live.refit(NEVER)
                assert held(live.model) == expected
        with opened(path) as live:
            live.refit(NEVER)
            assert (held(tw.load(path)), live.pending) == (expected, 0)


def test_a_model_that_lacks_what_the_store_handed_over_must_be_accepted(model_path):
    with opened(model_path) as live:
        live.learn([post("ann", "first", "x")])
    tw.train(POSTS, "popular").save(model_path)
    with opened(model_path) as live:
        assert ("ann", "first") in held(live.model)
        live.refit(NEVER)
        live.learn([post("ann", "second", "x")])
    tw.train(POSTS, "user_tags").save(model_path)
    with pytest.raises(tw.TagweaveError, match="--accept-model"):
        opened(model_path)
    for accept in True, False:
        with opened(model_path, accept_model=accept) as live:
            assert held(live.model).keys() - held(tw.load(model_path)).keys() == {("ann", "second")}


def test_a_model_that_is_replaced_during_a_refit_is_left_alone(model_path, monkeypatch):
    def fit(*arguments):
        fit_here(*arguments)
        tw.train(POSTS, "popular").save(model_path)

    monkeypatch.setattr(fitter, "fit", fit)
    with opened(model_path) as live:
        live.learn([post("ann", "r9", "x")])
        with pytest.raises(tw.TagweaveError, match="was replaced"):
            live.refit(NEVER)
        assert (tw.load(model_path).spec, live.pending) == ("popular(k=None)", 1)


def test_a_refit_keeps_a_link_and_the_permissions(model_path):
    model_path.chmod(0o640)
    link = model_path.with_name("current.tw")
    link.symlink_to(model_path)
    with opened(link) as live:
        live.forget("ann", None)
        live.refit(NEVER)
    assert link.is_symlink()
    assert (model_path.stat().st_mode & 0o777, tw.load(model_path).post_count) == (0o640, 4)


def test_what_cannot_be_stored_is_not_learned(model_path, monkeypatch):
    monkeypatch.setattr(Store, "save", raising(StoreError("the disk is full")))
    with opened(model_path) as live:
        with pytest.raises(StoreError):
            live.learn([post("ann", "r9", "x")])
        assert not live.model.stale


def test_a_post_without_a_time_is_from_now_unless_none_has_one(model_path):
    with opened(model_path) as live:
        live.learn([post("ann", "r8", "x", 7.25), post("ann", "r9", "x")])
        now = pytest.approx(datetime.now(UTC).timestamp(), abs=60)
        assert live.model.posts.time[-2:].tolist() == [7.25, now]
    untimed = model_path.with_name("untimed.tw")
    tw.train([post("ann", "r1", "a")], "popular").save(untimed)
    with closing(LiveModel(untimed, untimed.with_name("other"))) as live:
        live.learn([post("ann", "r9", "x")])
        assert not live.model.posts.has_times


@pytest.fixture
def looping(model_path):
    with opened(model_path) as live:
        loop = refits.Refits(live, delay=3600)
        loop.start()
        yield live, loop
        loop.stop()


def test_a_post_made_private_during_its_first_refit_starts_another(looping, monkeypatch, until):
    live, loop = looping

    def fit(*arguments):
        monkeypatch.setattr(fitter, "fit", fit_here)
        fit_here(*arguments)
        live.learn([post("ann", "r9", "x", private=True)])

    monkeypatch.setattr(fitter, "fit", fit)
    live.learn([post("ann", "r9", "x")])
    loop.schedule(urgent=True)
    until(lambda: not live.pending)
    assert held(tw.load(live.path))["ann", "r9"] == (["x"], True)


def test_a_failed_refit_is_tried_again(looping, monkeypatch, until):
    live, loop = looping
    monkeypatch.setattr(refits, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(fitter, "fit", raising(MemoryError()))
    live.forget("ann", None)
    loop.schedule(urgent=True)
    assert until(lambda: loop.last).error == "MemoryError()"
    monkeypatch.setattr(fitter, "fit", fit_here)
    until(lambda: not loop.last.error)
    assert tw.load(live.path).post_count == 4
