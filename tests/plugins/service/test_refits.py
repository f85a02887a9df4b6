"""Refits that fail, crash or overlap, with the fitting done in this process."""

import threading
from contextlib import closing

import pytest

import tagweave as tw
from helpers import POSTS, post
from tagweave_plugins.service import refits
from tagweave_plugins.service.fitter import Fit, FitError
from tagweave_plugins.service.store import models
from tagweave_plugins.service.store.database import Sqlite


class Crash(BaseException):
    pass


def resources(model):
    return set(model.posts.resources.names)


def while_fitting(monkeypatch, action):
    """Has `action` happen once, at the end of the next fit."""

    def run(fit, is_wanted):
        fit.run_here()
        monkeypatch.setattr(Fit, "run", lambda fit, is_wanted: fit.run_here())
        action()

    monkeypatch.setattr(Fit, "run", run)


@pytest.mark.parametrize(
    "step",
    [
        (models, "upload"),
        (models, "mirror"),
        (models, "_sync"),
        (Sqlite, "scrub"),
        (refits, "log"),
    ],
    ids=lambda step: step[1],
)
def test_changes_before_and_during_a_refit_survive_a_crash(local, model_path, on_disk, step):
    def crash(*_):
        raise Crash

    def meanwhile():
        service.save(post("ann", "during", "x"))
        service.delete(user="ann", resource="regretted")
        patch.setattr(*step, crash)

    with closing(local(model_path)) as service, pytest.MonkeyPatch.context() as patch:
        service.save([post("ann", "before", "x"), post("ann", "regretted", "x")])
        while_fitting(patch, meanwhile)
        with pytest.raises(Crash):
            service.refit()
    service, expected = local(model_path), {"r1", "r2", "r3", "before", "during"}
    assert resources(service.replica.current()) == expected
    service.refit()
    assert resources(tw.load(model_path)) == expected
    assert (service.health()["status"], service.health()["pending"]) == ("ok", 0)
    assert b"regretted" not in on_disk(model_path.parent)


def test_a_worker_that_was_taken_for_dead_publishes_nothing(
    local, model_path, new_store, monkeypatch
):
    location = new_store()
    slow, other = local(model_path, location), local(model_path, location)

    def take_over():
        other.delete(user="ann", resource="regretted")
        other.refit()

    slow.save(post("ann", "regretted", "x"))
    while_fitting(monkeypatch, take_over)
    slow.refit()
    assert "regretted" not in resources(slow.replica.current())
    assert not slow.replica.current().stale
    assert slow.store.state().refits == 1


def test_of_two_workers_that_saw_a_refit_due_one_makes_it(service):
    seen = service.store.state()
    for _ in range(2):
        refits.Refit(service.store, service.replica.folder, None, threading.Event()).run(seen)
    assert service.store.state().refits == 1


def test_a_deleted_post_leaves_the_disk_while_refits_fail(
    local, tmp_path, monkeypatch, on_disk, caplog
):
    def run(fit, is_wanted):
        if fit.spec != refits.STAND_IN:
            raise FitError("no memory for 'poison'", "MemoryError")
        fit.run_here()

    gone = post("zedekiah", "zedekiahs", "zedekiahic", title="zedekiahism")
    tw.train([*POSTS, gone], "word_tags").save(path := tmp_path / "model.tw")
    service = local(path)
    with monkeypatch.context() as patch:
        patch.setattr(Fit, "run", run)
        service.save(post("ann", "poison", "x"))
        service.refit()
        assert tw.load(path).spec.startswith("word_tags")
        service.delete(user="zedekiah")
        service.refit()
    assert b"zedekiah" not in on_disk(tmp_path)
    assert "poison" in resources(tw.load(path))
    health = service.health()
    assert (health["status"], health["model"][:9]) == ("degraded", "word_tags")
    assert "poison" in health["last_refit"]["error"]
    assert "MemoryError" in caplog.text
    assert "poison" not in caplog.text

    service.close()
    service = local(path)
    service.refit()
    assert tw.load(path).spec.startswith("word_tags")
    assert (service.health()["status"], service.health()["pending"]) == ("ok", 0)


def test_a_model_that_is_replaced_during_a_refit_is_left_alone(service, model_path, monkeypatch):
    while_fitting(monkeypatch, lambda: tw.train(POSTS, "popular").save(model_path))
    service.save(post("ann", "r9", "new", title="novelty"))
    service.refit()
    assert tw.load(model_path).spec.startswith("popular")
    assert "was replaced" in service.health()["last_refit"]["error"]
    assert "new" in service.tags(user="bob", title="novelty")


def test_a_post_made_private_during_its_first_refit_starts_another(local, model_path, monkeypatch):
    service = local(model_path)
    service.save(post("ann", "r9", "x"))
    while_fitting(monkeypatch, lambda: service.save(post("ann", "r9", "x", private=True)))
    service.refit()
    with service.upkeep.running():
        service.settle()
    assert tw.load(model_path).posts.private.sum() == 1


def test_a_private_post_that_no_model_had_is_deleted_without_a_refit(service, tmp_path, on_disk):
    with service.upkeep.running():
        for _ in range(3):
            service.save(post("ann", "confession", "x", private=True))
            service.delete(user="ann", resource="confession")
        service.settle()
        assert service.health()["last_refit"] is None
        assert b"confession" not in on_disk(tmp_path)


def test_a_private_post_that_the_model_has_leaves_it_without_waiting(service, tmp_path, on_disk):
    service.save(post("ann", "confession", "x", private=True))
    service.refit()
    service.delete(user="ann", resource="confession")
    with service.upkeep.running():
        service.settle()
    assert b"confession" not in on_disk(tmp_path)
