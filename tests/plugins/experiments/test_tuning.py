import pytest

import tagweave as tw
from tagweave_plugins.experiments.schema import Range
from tagweave_plugins.experiments.tuning import Search
from tagweave_plugins.synthetic import generate

ROWS = generate(300, seed=1).to_dict("records")
DATA = 'datasets.d = "posts.jsonl"\n'


def nearness(recommenders):
    return [-abs(one.damping - 0.3) for one in recommenders]


@pytest.mark.parametrize("sampler", ["tpe", "random"])
def test_a_search_keeps_its_budget_and_depends_only_on_the_seed(sampler, capfd):
    search = Search.of("folkrank", {"damping": Range(low=0.05, high=0.95)}, 6, sampler)
    first, again, other = (search.explore(nearness, seed) for seed in (0, 0, 1))
    assert len(first) == 6
    assert first == again != other
    assert capfd.readouterr().err == ""


def test_a_bayesian_search_closes_in():
    search = Search.of("folkrank", {"damping": Range(low=0.05, high=0.95)}, 30, "tpe")
    merits = nearness([one.recommender for one in search.explore(nearness, 0)])
    assert max(merits) > -0.02
    assert sum(merits[-10:]) > sum(merits[:10]) / 2


def test_a_range_gives_whole_numbers_only_where_the_parameter_needs_them():
    space = {"k": Range(low=1, high=50, log=True), "alpha": Range(low=0, high=1)}
    search = Search.of("hybrid(popular, item_knn(k=$k))", space, 4, "random")
    for point, _ in search.explore(lambda _: [0.0], 0):
        assert type(point["k"]) is int
        assert 0 < point["alpha"] < 1


@pytest.mark.slow
def test_a_search_in_an_experiment_is_recorded_and_reused(experiment):
    text = (
        DATA
        + """
        [recommenders.knn]
        spec = "item_knn"
        search = { k = { low = 1, high = 30 }, similarity = ["cosine", "jaccard"] }
        trials = 3
    """
    )
    tables = experiment(text, ROWS).tables()
    assert len(tables["sweeps"]) == 3
    assert tables["runs"]["spec"].item() == tables["sweeps"].set_index("spec")["value"].idxmax()
    assert experiment(text, ROWS).runs[0].reused
    assert not experiment(text.replace("= 3\n", "= 2\n"), ROWS).runs[0].reused


def test_an_error_is_tuned_down(experiment):
    text = (
        DATA
        + """
        metrics = ["calibration_error@5"]
        recommenders.a = { spec = "hybrid(popular)", grid.normalize = ["max", "sum"] }
    """
    )
    sweeps = experiment(text, ROWS).tables()["sweeps"]
    assert sweeps.loc[sweeps["chosen"], "value"].item() < sweeps["value"].max()
    assert tw.resolve("recommender", sweeps.loc[sweeps["chosen"], "spec"].item()).normalize == "sum"
