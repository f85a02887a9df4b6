import pytest

from helpers import write_jsonl
from tagweave_plugins.experiments.analysis import statistics
from tagweave_plugins.experiments.report import page
from tagweave_plugins.experiments.runner import run_experiment


@pytest.fixture
def experiment(tmp_path, monkeypatch):
    """Runs the text of an experiment on some rows, with few resamples and no figures."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(statistics, "RESAMPLES", 250)
    monkeypatch.setattr(page, "pictures", lambda *_: [])

    def run(text, rows, **options):
        write_jsonl(tmp_path / "posts.jsonl", rows)
        (tmp_path / "e.toml").write_text(text, encoding="utf-8")
        return run_experiment("e.toml", "e-results", **options)

    return run
