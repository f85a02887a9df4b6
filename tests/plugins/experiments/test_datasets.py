import pytest

import tagweave as tw
from helpers import post
from tagweave_plugins.experiments.datasets import resembling

HEAD = 'datasets.d = "posts.jsonl"\nrecommenders = ["popular"]\n'
ROWS = [post(f"u{u}", f"r{r}", f"t{r}", 1 + 20 * u + r) for u in range(20) for r in range(10)]


def folds_of(findings):
    return [comparison.results[0].folds for comparison in findings.comparisons]


@pytest.mark.parametrize(("unit", "kept"), [("users", 10), ("resources", 5), ("posts", 100)])
def test_a_sample_keeps_its_share_and_follows_the_seed(experiment, unit, kept):
    findings = experiment(f"{HEAD}sample.{unit} = 0.5\nseeds = [0, 1]", ROWS)
    stats = findings.comparisons[0].results.stats
    assert (stats[unit], stats["posts"]) == (kept, 100)
    ((first, second),) = folds_of(findings)
    assert set(first.train.time) != set(second.train.time)


def test_a_learning_curve_keeps_the_test_posts_and_the_newest_training_posts(experiment, tmp_path):
    findings = experiment(HEAD + "sizes = [10, 100]", ROWS, files=True)
    (small,), (large,) = folds_of(findings)
    assert [one.dataset for one in findings.comparisons] == ["d, 10 posts", "d, 100 posts"]
    assert small.test.time.tolist() == large.test.time.tolist()
    assert small.train.time.tolist() == large.train.time[-10:].tolist()
    assert (tmp_path / "e-results/report-files/d-learning-curve.svg").exists()


def test_a_size_goes_into_the_split_and_a_cold_start_can_be_tuned(experiment):
    text = """
        datasets.d = "posts.jsonl"
        split = "cold_start(posts=$size, windows=2)"
        sizes = [10, 30]
        recommenders.a = { spec = "popular", grid.k = [1, 5] }
    """
    findings = experiment(text, ROWS)
    assert [[len(f.train) for f in folds] for folds in folds_of(findings)] == [[10, 10], [30, 30]]
    assert findings.comparisons[0].facts["validation"].startswith("temporal")


@pytest.mark.parametrize("split", ["temporal", "leave_last_out", "leave_post_out", "shuffled"])
def test_validation_resembles_the_test_posts(synthetic, split):
    _, (fold,), _ = tw.prepare(synthetic, split=split)
    assert resembling(fold).partition("(")[0] == split


def test_one_persons_undated_posts_are_validated_at_random():
    _, (fold,), _ = tw.prepare([{"resource": f"r{n}", "tags": ["a"]} for n in range(20)])
    assert resembling(fold).startswith("shuffled")
