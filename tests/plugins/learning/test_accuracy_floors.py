"""The default recommender keeps its accuracy on the real splits."""

import pytest

import tagweave as tw

# F1@5 on the test posts. Each floor leaves about .005 for differences between machines and seeds.
FLOORS = {
    "bibsonomy": 0.429,
    "lastfm": 0.316,
    "lobsters": 0.417,
    "travel": 0.543,
    "one-user": 0.316,
    "jser": 0.596,
    "archaeology": 0.280,
}


@pytest.mark.slow
@pytest.mark.parametrize("split", FLOORS)
def test_auto_stays_above_its_floor(shared, split):
    folder = shared / "benchmarks" / split
    results = tw.evaluate(folder / "train.jsonl.gz", test=folder / "test.jsonl.gz")
    assert results[0]["f1@5"] >= FLOORS[split]
