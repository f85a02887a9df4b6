"""The two example experiments give the figures that docs/papers.md reports."""

import re
from pathlib import Path

import attrs
import numpy as np
import pytest

import tagweave as tw
from tagweave_plugins.recommenders.text.word_tags import WordTagsModel

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs/papers.md"
pytestmark = pytest.mark.slow


def figures(markdown):
    """The figures of each row of the Markdown tables, by the row's name."""
    rows = re.findall(r"^\| ([^|]+) \|([ \d.*▲▼|]+)$", markdown.replace("\\", ""), re.MULTILINE)
    return {name: list(map(float, re.findall(r"0\.\d+", cells))) for name, cells in rows}


@pytest.mark.parametrize("paper", ["Gemmell", "Landia"])
def test_an_experiment_gives_the_documented_table(cli, shared, tmp_path, paper):
    cli("run", ROOT / f"examples/{paper.lower()}.toml", "-o", tmp_path)
    measured = figures((tmp_path / "report-files/overview.md").read_text(encoding="utf-8"))
    section = PAGE.read_text(encoding="utf-8").split(f"\n## {paper}")[1].split("\n## ")[0]
    documented = figures(section)
    assert len(measured) >= 10
    for name, row in measured.items():
        assert row == pytest.approx(documented[name], abs=0.002), name


@attrs.frozen(kw_only=True)
class WordTagsWithoutIdf(tw.ReadsText):
    def fit(self, data, context) -> WordTagsModel:
        words, post_words = data.content.word_counts(self.fields, self.analyzer)
        flat = tw.TfIdfModel(self.fields, self.analyzer, words, np.ones(len(words)))
        documents = flat.weigh(tw.one_hot(data.describing_post, len(data)) @ post_words)
        return WordTagsModel(flat, documents.T.tocsr() @ data.resource_tags)


@pytest.mark.parametrize("split", ["Travel", "Lobsters"])
def test_what_idf_adds(shared, fresh_registry, split):
    folder = shared / "benchmarks" / split.lower()
    compared = ["word_tags(fields=title)", WordTagsWithoutIdf(fields="title")]
    results = tw.evaluate(folder / "train.jsonl.gz", compared, test=folder / "test.jsonl.gz")
    with_idf, without = (result["recall@5"] for result in results)
    assert f"{without:.3f} to {with_idf:.3f} on {split}" in PAGE.read_text(encoding="utf-8")
