"""Real servers with several workers: kills, a database that crashes, and a reverse proxy."""

import copy
import itertools
import os
import re
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

import tagweave as tw
from helpers import post

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[3] / "docs" / "service.md"


class Writers:
    """Two clients that keep saving and deleting, and note what was acknowledged."""

    def __init__(self, servers):
        self.servers, self.kept, self.deleted, self.refusals = servers, set(), set(), 0
        self._numbers, self._done = itertools.count(), threading.Event()

    @contextmanager
    def writing(self):
        with ThreadPoolExecutor(2) as pool:
            clients = [pool.submit(self._write) for _ in range(2)]
            try:
                yield self
            finally:
                self._done.set()
        assert [client.result() for client in clients] == [None, None]

    def _write(self):
        while not self._done.wait(0.05):
            number = next(self._numbers)
            name, server = f"n{number}", self.servers[number % len(self.servers)]
            if not self._acknowledged(server, "POST", json=post("writer", name, "x")):
                continue
            if number % 5:
                self.kept.add(name)
            elif self._acknowledged(server, "DELETE", params={"user": "writer", "resource": name}):
                self.deleted.add(name)

    def _acknowledged(self, server, method, **request):
        with suppress(requests.RequestException):
            response = server.request(method, "/v1/posts", **request)
            assert response.status_code in (200, 503), response.text
            self.refusals += response.status_code == 503
            return response.status_code == 200
        return False

    def go_on(self, until):
        enough = len(self.kept) + 8
        until(lambda: len(self.kept) > enough)

    def check(self, resources):
        assert self.kept <= set(resources)
        assert self.deleted
        assert not self.deleted & set(resources)


def test_workers_on_sqlite_lose_nothing_when_they_are_killed(serve, model_path, until):
    def start():
        return serve(model_path, "--workers", 2, "--refit-after", 0)

    servers = [start()]
    with Writers(servers).writing() as writers:
        writers.go_on(until)
        first, _ = servers[0].children()
        os.kill(first, signal.SIGKILL)
        until(lambda: len(set(servers[0].children()) - {first}) == 2)
        writers.go_on(until)
        until(lambda: servers[0].health()["refitting"])
        servers[0].kill()
        servers[0] = server = start()
        writers.go_on(until)
    server.settle()
    writers.check(tw.load(model_path).posts.resources.names)

    for number in range(10):  # Each request has its own connection, and so either worker.
        server.save(post("ann", "r9", f"fleeting{number}", private=True))
        assert f"fleeting{number}" in server.tags(user="ann")
        server.delete(user="ann", resource="r9")
        assert f"fleeting{number}" not in server.tags(user="ann")
    assert 'route="/v1/suggest",status="200"} 20.0' in server.call("GET", "/metrics")

    server.process.terminate()
    assert server.process.wait(60) == 0
    left = {file.name for file in model_path.parent.iterdir() if file.suffix != ".log"}
    assert left == {"model.tw", "model.tw.sqlite"}


def test_servers_on_postgres_outlast_each_other_and_the_database(
    serve, model_path, postgres, until
):
    seed, options = model_path.read_bytes(), ["--store", postgres.new_database()]
    with ThreadPoolExecutor(2) as pool:  # Both find the store empty.
        servers = list(pool.map(lambda _: serve(model_path, *options), range(2)))

    servers[0].save(post("ann", "r9", "fleeting"))
    assert "fleeting" in servers[1].tags(user="ann")
    servers[1].delete(user="cy")
    refitter = until(lambda: next((server for server in servers if server.children()), None))
    (survivor,) = set(servers) - {refitter}
    with Writers(servers).writing() as writers:
        refitter.kill()
        until(lambda: survivor.health()["last_refit"])
        assert "takes over" in survivor.log.read_text()
        servers[servers.index(refitter)] = serve(model_path, *options)
        writers.go_on(until)

        until(lambda: survivor.health()["refitting"])
        postgres.crash()
        try:
            until(lambda: writers.refusals > 4)
            survivor.call("GET", "/readyz", status=503)
        finally:
            postgres.start()
        writers.go_on(until)
    for server in servers:
        until(lambda: server.request("GET", "/readyz").ok)  # noqa: B023
        server.delete(user="bob")
        server.settle()
        writers.check([row["resource"] for row in server.listed("posts", user="writer")])
        assert server.health()["status"] == "ok"
        assert "fleeting" in server.tags(user="stranger")
        assert not re.search("hunter2|writer|fleeting", server.log.read_text())
    assert model_path.read_bytes() == seed


@pytest.fixture
def nginx(tmp_path, port, until):
    """Starts nginx on loopback with the manual's configuration, and gives a client of it."""
    if not (program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("nginx is not installed")
    started = []

    def start(server):
        (manual,) = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)
        site = re.sub(r" *ssl_.*\n", "", manual).replace("443 ssl", f"127.0.0.1:{port}")
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        folders = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/nginx.pid; events {{}}"
            f"http {{ {folders} {site.replace('127.0.0.1:8000', f'127.0.0.1:{server.port}')} }}"
        )
        started.append(subprocess.Popen([program, "-e", "stderr", "-c", tmp_path / "nginx.conf"]))
        until((tmp_path / "nginx.pid").exists)
        client = copy.copy(server)
        client.url = f"http://127.0.0.1:{port}"
        return client

    yield start
    for process in started:
        process.terminate()
        process.wait()


def test_behind_the_manuals_proxy(serve, model_path, nginx, page):
    proxied = nginx(serve(model_path, token="sesame"))
    proxied.call("GET", "/readyz", headers={})
    proxied.call("GET", "/healthz", headers={}, status=401)
    longest = {"user": "🦉" * 500, "resource": "🦉" * 4000}
    proxied.save([{**longest, "tags": ["x"], "description": "word " * 20_000}] * 20)
    assert proxied.delete(**longest) == 1

    page.goto(f"{proxied.url}/")
    page.get_by_label("Token").fill("sesame")
    page.get_by_label("User").fill("ann")
    page.locator("#suggestions button").first.click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")

    page.get_by_role("link", name="API").click()
    page.get_by_role("button", name="Authorize").click()
    page.get_by_role("textbox").fill("sesame")
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).click()
    page.get_by_text("/v1/suggest-batch").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response(f"{proxied.url}/v1/suggest-batch") as answer:
        page.get_by_role("button", name="Execute").click()
    assert answer.value.json()["results"][0]["suggestions"]
