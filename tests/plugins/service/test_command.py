"""The life of a real server: starting, refitting, being killed and starting again."""

import itertools
import socket
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
import requests

import tagweave as tw
from helpers import POSTS, post
from tagweave_plugins.service import fitter, store


def on_disk(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    with zipfile.ZipFile(folder / "model.tw") as model:
        return b"".join([*map(Path.read_bytes, files), *map(model.read, model.namelist())])


def test_no_acknowledged_change_is_lost_over_repeated_kills(serve, model_path, until):
    kept, deleted, numbers = set(), set(), itertools.count()

    def write(server):
        with suppress(requests.RequestException):
            for name in (f"n{number}" for number in numbers):
                server.save(post("writer", name, name))
                if name.endswith(("0", "5")):
                    server.call("DELETE", f"/v1/posts?user=writer&resource={name}")
                    deleted.add(name)
                else:
                    kept.add(name)

    for refits_first in False, True, False:
        server, enough = serve(model_path, "--refit-after", 0), len(kept) + 10
        with ThreadPoolExecutor(2) as pool:
            writers = [pool.submit(write, server) for _ in range(2)]
            try:
                until(lambda: len(kept) > enough)  # noqa: B023
                if refits_first:
                    assert until(lambda: server.health()["last_refit"])["error"] is None  # noqa: B023
            finally:
                server.kill()
        assert not any(writer.exception() for writer in writers)
    server = serve(model_path)
    assert set(server.tags(user="writer", allow=[max(kept), *deleted])) == {max(kept)}
    server.settle()
    resources = set(tw.load(model_path).posts.resources.names)
    assert kept <= resources
    assert deleted
    assert not deleted & resources


def test_private_and_deleted_posts_through_refits(serve, tmp_path):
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


def test_after_a_failed_refit_the_old_model_serves(serve, model_path, until):
    server = serve(model_path, "--refit-after", 0)
    model_path.write_bytes(b"damaged")
    server.save(post("ann", "r9", "new"))
    assert "was replaced" in until(lambda: server.health()["last_refit"])["error"]
    assert server.health()["status"] == "degraded"
    assert "new" in server.tags(user="ann")
    server.process.terminate()
    server.process.wait(5)


def test_a_refit_that_fails_in_its_process_gives_the_reason(tmp_path):
    with pytest.raises(tw.TagweaveError, match=r"^cannot open .*missing"):
        fitter.fit(
            tmp_path / "missing", store.Changes([], [], 0), tmp_path / "d", threading.Event()
        )


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for the process in /proc")
def test_a_refit_ends_with_its_killed_server(serve, model_path, until):
    server = serve(model_path, "--refit-after", 0)
    before = model_path.read_bytes()
    server.save(post("ann", "r9", "new"))
    tasks = Path(f"/proc/{server.process.pid}/task")
    (child,) = until(lambda: "".join(f.read_text() for f in tasks.glob("*/children")).split())
    server.kill()

    def has_ended():
        with suppress(OSError):
            return "State:\tZ" in Path(f"/proc/{child}/status").read_text()
        return True

    until(has_ended)
    assert model_path.read_bytes() == before
    assert list(model_path.parent.glob(".*/model.tw")) == []
    assert list(model_path.parent.glob(".model.tw.refit-*"))
    serve(model_path).settle()
    assert list(model_path.parent.glob(".*")) == []


def test_one_persons_collection_behind_a_token(serve, tmp_path):
    tw.train([{**row, "user": None} for row in POSTS], "user_tags").save(tmp_path / "model.tw")
    server = serve(tmp_path / "model.tw", "--host", "0.0.0.0", token="sesame")
    for given in "", "Bearer", "Bearer sesam", "Basic sesame", "Bearer sésame":
        for method, path in ("GET", "/healthz"), ("POST", "/v1/suggest"), ("DELETE", "/v1/posts"):
            server.call(method, path, {}, headers={"Authorization": given}, status=401)
    server.call("GET", "/healthz", headers={"Authorization": "bearer sesame", "Host": "tags.test"})
    server.call("GET", "/", headers={})

    (key,) = server.save({"title": "a note", "tags": ["note"]})["saved"]
    assert "note" in server.tags()
    server.save(post("ann", "r9", "x"), status=422)
    server.call("POST", "/v1/suggest", {"user": "ann"}, status=422)
    for query in "", "user=", "user=+", "resource=", "user=ann&resource=r1":
        server.call("DELETE", f"/v1/posts?{query}", status=422)
    assert server.call("DELETE", "/v1/posts", params=key) == {"forgotten": 1}
    server.settle()
    assert server.health()["posts"] == 3


def test_mistakes_in_starting_are_one_message(cli, server, model_path, monkeypatch):
    def refusal(*arguments):
        return cli("serve", "--port", 0, *arguments, status=2).stderr

    monkeypatch.delenv("TAGWEAVE_TOKEN", raising=False)
    assert "TAGWEAVE_TOKEN" in refusal(model_path, "--host", "0.0.0.0")
    assert "cannot open" in refusal(model_path.with_name("missing.tw"))
    assert "in use by another server" in refusal(server.model)
    assert "not a database" in refusal(model_path, "--store", model_path)
    assert "cannot use the store" in refusal(model_path, "--store", model_path / "no" / "folder")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in refusal(model_path, "--port", taken.getsockname()[1])
    assert list(model_path.parent.iterdir()) == [model_path]

    monkeypatch.delitem(sys.modules, "tagweave_plugins.service.server")
    monkeypatch.delitem(sys.modules, "tagweave_plugins.shared.web.serving")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "[serve]" in refusal(model_path)
