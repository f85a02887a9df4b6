import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

import tagweave as tw
from helpers import POSTS
from tagweave.cli.app import app
from tagweave.registry.entries import registry
from tagweave_plugins.synthetic import generate

settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("TAGWEAVE_TEST_EXAMPLES", 25)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which is not part of the project."""
    folder = os.environ.get("TAGWEAVE_TEST_DATA")
    if not folder:
        pytest.skip("TAGWEAVE_TEST_DATA does not name the folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def small():
    return tw.read(POSTS)


@pytest.fixture(scope="session")
def synthetic():
    return tw.read(generate(1500, seed=3))


@pytest.fixture
def cli():
    """Runs a command in this process, and checks its exit status."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def fresh_registry():
    """Forgets what a test registers or installs."""
    registry.cache_clear()
    yield
    registry.cache_clear()
