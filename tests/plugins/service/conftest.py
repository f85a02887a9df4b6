import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

import tagweave as tw
from helpers import POSTS

SPEC = "hybrid(user_tags, word_tags, popular)"


class Server:
    """The real command in a process of its own, which is only ever called at 127.0.0.1."""

    def __init__(self, model, *options, token=""):
        self.model, self.log = model, model.with_name("server.log")
        program = Path(sys.executable).with_name("tagweave")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [program, "serve", model, "--port", "0", *map(str, options)],
                stderr=log,
                env=os.environ | {"TAGWEAVE_TOKEN": token},
            )
        self.token = token

    def __enter__(self):
        def port():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"http://.*:(\d+)\n", self.log.read_text())

        try:
            self.port = int(self.until(port)[1])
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

    def call(self, method, path, json=None, *, status=200, headers=None, **more):
        if headers is None and self.token:
            headers = {"Authorization": f"Bearer {self.token}"}
        with requests.Session() as session:
            session.trust_env = False
            url = self.url + path
            response = session.request(method, url, json=json, headers=headers, timeout=30, **more)
        assert response.status_code == status, response.text
        return response.json() if "json" in response.headers["content-type"] else response.text

    def save(self, posts, **more):
        return self.call("POST", "/v1/posts", posts, **more)

    def tags(self, **query):
        answer = self.call("POST", "/v1/suggest", {"n": 1000, **query})
        return [suggestion["tag"] for suggestion in answer["suggestions"]]

    def health(self):
        return self.call("GET", "/healthz")

    def settle(self):
        self.until(lambda: not (health := self.health())["pending"] and not health["refitting"])

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 60
        while not (outcome := condition()):
            assert time.monotonic() < deadline, "it did not happen within a minute"
            time.sleep(0.02)
        return outcome


@pytest.fixture
def until():
    return Server.until


@pytest.fixture
def model_path(tmp_path):
    tw.train(POSTS, SPEC).save(tmp_path / "model.tw")
    return tmp_path / "model.tw"


@pytest.fixture
def serve():
    """Starts servers, which end with the test."""
    with ExitStack() as servers:
        yield lambda *arguments, **more: servers.enter_context(Server(*arguments, **more))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the tests that keep to users of their own."""
    path = tmp_path_factory.mktemp("served") / "model.tw"
    tw.train([{**row, "author": "woolf"} for row in POSTS], SPEC).save(path)
    with Server(path, "--refit-after", 3600) as running:
        yield running
