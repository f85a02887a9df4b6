import tagweave as tw
from helpers import post
from tagweave_plugins.experiments.analysis.slices import ACTIVITY, POPULARITY, slices


def test_slices_go_by_the_training_posts():
    train = [*(post("busy", f"r{n}", "common") for n in range(10)), post("idle", "r0", "rare")]
    test = [post("busy", "x", "rare unseen common", 1), post("idle", "x", "common", 2)]
    found = slices(tw.evaluate(train, "popular", test=[*test, post("new", "x", "unseen", 3)])[0])
    assert {
        name: rows.tolist() for name, rows in (found[ACTIVITY] | found[POPULARITY]).items()
    } == {
        "user's posts under 10": [False, True, False],
        "user's posts 10–99": [True, False, False],
        "tag use under 10": [True, False, True],
        "tag use 10–99": [False, True, False],
    }
