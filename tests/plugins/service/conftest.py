"""Services to test: in this process, where refits are made by hand, and as the real command."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import requests
from starlette.testclient import TestClient

import tagweave as tw
from helpers import POSTS
from tagweave_plugins.service import startup
from tagweave_plugins.service.app import create_app
from tagweave_plugins.service.fitter import Fit
from tagweave_plugins.service.refits import Refit
from tagweave_plugins.service.replica import Replica
from tagweave_plugins.service.store.database import Sqlite, connect
from tagweave_plugins.service.upkeep import Upkeep
from tagweave_plugins.service.workspace import workspace

SPEC = "hybrid(user_tags, word_tags, popular)"


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return outcome


class Client:
    token = ""

    def call(self, method, path, json=None, *, status=200, headers=None, **more):
        if headers is None and self.token:
            headers = {"Authorization": f"Bearer {self.token}"}
        response = self.request(method, path, json=json, headers=headers, **more)
        assert response.status_code == status, response.text
        return response.json() if "json" in response.headers["content-type"] else response.text

    def request(self, method, path, **more):
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, timeout=60, **more)

    def save(self, posts, **more):
        return self.call("POST", "/v1/posts", posts, **more)

    def delete(self, **key):
        return self.call("DELETE", "/v1/posts", params=key)["forgotten"]

    def tags(self, **query):
        answer = self.call("POST", "/v1/suggest", {"n": 1000, **query})
        return [suggestion["tag"] for suggestion in answer["suggestions"]]

    def listed(self, what, **params):
        """Every item of a paged list."""
        page = self.call("GET", f"/v1/{what}", params=params)
        more = page["next"] and self.listed(what, **params | {"after": page["next"]})
        return page[what] + (more or [])

    def health(self):
        return self.call("GET", "/healthz")

    def settle(self):
        wait_until(lambda: not (health := self.health())["pending"] and not health["refitting"])


class Local(Client):
    """A worker in this process. It does nothing in the background unless `upkeep` is run."""

    def __init__(self, model, location=None, *, accept_model=False, refit_after=3600):
        with ExitStack() as stack:
            location = str(location or startup.default_store(model))
            self.store = stack.enter_context(closing(connect(location)))
            self.file = model.resolve() if isinstance(self.store, Sqlite) else None
            folder = stack.enter_context(workspace(model.parent))
            mirrored = bool(self.file)
            startup.prepare(
                self.store, self.file or model, folder, mirrored=mirrored, accept_model=accept_model
            )
            self.replica = Replica(self.store, folder)
            self.upkeep = Upkeep(self.replica, self.file, refit_after)
            app = create_app(self.replica, self.upkeep, None)
            self.replica.on_learning = lambda users: None
            self.request = TestClient(app, base_url="http://127.0.0.1").request
            self.close = stack.pop_all().close

    def refit(self):
        Refit(self.store, self.replica.folder, self.file, threading.Event()).run(self.store.state())
        self.replica.refresh()


class Server(Client):
    """The real command in a process of its own, which is only ever called at 127.0.0.1."""

    def __init__(self, model, *options, token=""):
        self.model, self.token = model, token
        program = Path(sys.executable).with_name("tagweave")
        with tempfile.NamedTemporaryFile(dir=model.parent, suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            self.process = subprocess.Popen(
                [program, "serve", model, "--port", "0", *map(str, options)],
                stderr=log,
                env=os.environ | {"TAGWEAVE_TOKEN": token, "TMPDIR": str(model.parent)},
            )

    def __enter__(self):
        def port():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"http://.*:(\d+)\n", self.log.read_text())

        try:
            self.port = int(wait_until(port)[1])
        except BaseException:
            self.kill()
            raise
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    def __exit__(self, *_):
        self.kill()
        assert "Traceback" not in self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def children(self):
        """The ids of its workers, or with a single worker of its refit."""
        if sys.platform != "linux":
            pytest.skip("it looks for processes in /proc")
        tasks = Path(f"/proc/{self.process.pid}/task")
        ids = " ".join(file.read_text() for file in tasks.glob("*/children")).split()
        return [int(i) for i in ids if b"spawn_main" in Path(f"/proc/{i}/cmdline").read_bytes()]


@pytest.fixture(params=["sqlite", "postgres"])
def new_store(request):
    """Gives the location of an empty store of each kind. None stands for the default one."""
    if request.param == "sqlite":
        return lambda: None
    return request.getfixturevalue("postgres").new_database


@pytest.fixture
def until():
    return wait_until


@pytest.fixture
def on_disk():
    """Gives all bytes in a folder, with its model files unpacked."""

    def read(file):
        if not zipfile.is_zipfile(file) or "sqlite" in file.name:
            return file.read_bytes()
        with zipfile.ZipFile(file) as model:
            return b"".join(map(model.read, model.namelist()))

    return lambda folder: b"".join(read(file) for file in folder.rglob("*") if file.is_file())


@pytest.fixture
def model_path(tmp_path):
    tw.train(POSTS, SPEC).save(tmp_path / "model.tw")
    return tmp_path / "model.tw"


@pytest.fixture
def local(monkeypatch):
    """Starts workers in this process, which also does their fitting. They end with the test."""
    monkeypatch.setattr(Fit, "run", lambda fit, is_wanted: fit.run_here())
    with ExitStack() as workers:
        yield lambda *arguments, **more: workers.enter_context(closing(Local(*arguments, **more)))


@pytest.fixture
def service(local, model_path):
    return local(model_path)


@pytest.fixture
def serve():
    """Starts servers, which end with the test."""
    with ExitStack() as servers:
        yield lambda *arguments, **more: servers.enter_context(Server(*arguments, **more))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the tests that keep to users of their own."""
    path = tmp_path_factory.mktemp("served") / "model.tw"
    posts = [*POSTS, {"user": "cy", "resource": "r4", "tags": ["category_theory"], "time": 0}]
    tw.train([{**row, "author": "woolf"} for row in posts], SPEC).save(path)
    with Server(path, "--refit-after", 3600) as running:
        yield running
