import pytest

from helpers import write_jsonl
from tagweave_plugins.experiments.analysis import statistics
from tagweave_plugins.experiments.findings import Findings
from tagweave_plugins.experiments.report import page
from tagweave_plugins.experiments.runner import run_experiment


@pytest.fixture
def experiment(tmp_path, monkeypatch):
    """Runs the text of an experiment on some rows, with few resamples and no figures.

    The results' files take most of the time, so they are written only for a test that asks.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(statistics, "RESAMPLES", 250)
    monkeypatch.setattr(page, "pictures", lambda *_: [])

    write = Findings.write

    def run(text, rows, files=False, **options):
        write_jsonl(tmp_path / "posts.jsonl", rows)
        (tmp_path / "e.toml").write_text(text, encoding="utf-8")
        monkeypatch.setattr(Findings, "write", write if files else lambda *_: None)
        return run_experiment("e.toml", "e-results", **options)

    return run
