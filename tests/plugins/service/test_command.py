"""The life of a real server: starting, refitting, being killed and starting again."""

import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import tagweave as tw
from helpers import POSTS, post
from tagweave_plugins.service.fitter import Fit, FitError
from tagweave_plugins.service.store.changes import Changes


@pytest.mark.slow
def test_private_and_deleted_posts_through_refits(serve, tmp_path, on_disk):
    diary = post("ann", "r9", "secret", title="diary")
    gone = post("zedekiah", "zedekiahs", "zedekiahic", title="zedekiahism")
    tw.train([*POSTS, diary, gone], "hybrid(word_tags, popular)").save(tmp_path / "model.tw")
    server = serve(tmp_path / "model.tw", "--refit-after", 3600)

    def others_see():
        queries = [{"user": u, "resource": "r9", "n": 99, "explain": True} for u in ("bob", None)]
        return str(server.call("POST", "/v1/suggest-batch", {"queries": queries}))

    assert "secret" in others_see()
    server.save([post("ann", "r8", "secretive", private=True), post("cy", "r7", "fresh")])
    assert not server.health()["refitting"]
    server.save({**diary, "private": True})
    while not server.health()["last_refit"]:
        assert "secret" not in others_see()
    assert "secret" not in others_see()
    assert "fresh" in others_see()
    assert {"secret", "secretive"} <= set(server.tags(user="ann"))

    server.save({**gone, "resource": "zedekiah2"})
    assert b"zedekiah" in on_disk(tmp_path)
    assert server.call("DELETE", "/v1/posts?user=zedekiah") == {"forgotten": 2}
    server.settle()
    assert b"zedekiah" not in on_disk(tmp_path)


@pytest.mark.slow
def test_a_refit_that_fails_in_its_process_gives_the_reason(tmp_path):
    fit = Fit(tmp_path / "missing", Changes([], [], 0), [], "popular", tmp_path / "draft")
    with pytest.raises(FitError, match=r"^cannot open .*missing"):
        fit.run(lambda: True)


@pytest.mark.slow
def test_after_its_refit_is_killed_the_old_model_serves(serve, model_path, until):
    server = serve(model_path, "--refit-after", 0)
    server.save(post("ann", "r9", "new"))
    (child,) = until(server.children)
    os.kill(child, signal.SIGKILL)
    assert "signal 9" in until(lambda: server.health()["last_refit"])["error"]
    assert server.health()["status"] == "degraded"
    assert "new" in server.tags(user="ann")
    server.settle()
    assert server.health()["status"] == "ok"
    server.process.terminate()
    server.process.wait(30)
    left = {file.name for file in model_path.parent.iterdir()} - {server.log.name}
    assert left == {"model.tw", "model.tw.sqlite"}


@pytest.mark.slow
def test_a_refit_ends_with_its_killed_server(serve, model_path, until):
    server = serve(model_path, "--refit-after", 0)
    before = model_path.read_bytes()
    server.save(post("ann", "r9", "new"))
    (child,) = until(server.children)
    server.kill()

    def has_ended():
        with suppress(OSError):
            return "State:\tZ" in Path(f"/proc/{child}/status").read_text()
        return True

    until(has_ended)
    assert model_path.read_bytes() == before
    abandoned = set(model_path.parent.glob(".*"))
    serve(model_path).settle()
    assert abandoned
    assert not abandoned & set(model_path.parent.glob(".*"))
    assert "r9" in tw.load(model_path).posts.resources.names


@pytest.mark.slow
def test_one_persons_collection_behind_a_token(serve, tmp_path):
    tw.train([{**row, "user": None} for row in POSTS], "user_tags").save(tmp_path / "model.tw")
    server = serve(tmp_path / "model.tw", token="sesame")
    for given in "", "Bearer", "Bearer sesam", "Basic sesame", "Bearer sésame":
        for method, path in ("GET", "/healthz"), ("POST", "/v1/suggest"), ("DELETE", "/v1/posts"):
            server.call(method, path, {}, headers={"Authorization": given}, status=401)
    server.call("GET", "/healthz", headers={"Authorization": "bearer sesame", "Host": "tags.test"})
    server.call("GET", "/metrics", headers={}, status=401)
    for path in "/", "/parts/api.js", "/livez", "/readyz":
        server.call("GET", path, headers={})

    (key,) = server.save({"title": "a note", "tags": ["note"]})["saved"]
    assert "note" in server.tags()
    server.save(post("ann", "r9", "x"), status=422)
    server.call("POST", "/v1/suggest", {"user": "ann"}, status=422)
    for query in "", "user=", "user=+", "resource=", "user=ann&resource=r1":
        server.call("DELETE", f"/v1/posts?{query}", status=422)
    assert server.call("DELETE", "/v1/posts", params=key) == {"forgotten": 1}
    assert server.health()["posts"] == 3


def test_mistakes_in_starting_are_one_message(cli, model_path, monkeypatch):
    def refusal(*arguments):
        return cli("serve", "--port", 0, *arguments, status=2).stderr

    monkeypatch.delenv("TAGWEAVE_TOKEN", raising=False)
    assert "TAGWEAVE_TOKEN" in refusal(model_path, "--host", "0.0.0.0")
    assert "cannot open" in refusal(model_path.with_name("missing.tw"))
    assert "name a model file" in refusal()
    assert "not a database" in refusal(model_path, "--store", model_path)
    assert "cannot use the store" in refusal(model_path, "--store", model_path / "no" / "folder")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in refusal(model_path, "--port", taken.getsockname()[1])
    assert list(model_path.parent.iterdir()) == [model_path]

    monkeypatch.delitem(sys.modules, "tagweave_plugins.service.server")
    monkeypatch.delitem(sys.modules, "tagweave_plugins.shared.web.serving")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "[serve]" in refusal(model_path)
