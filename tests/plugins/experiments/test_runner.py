import csv
import gzip
import json
import pickle
import sys
from types import SimpleNamespace

import attrs
import pandas as pd
import pytest

import tagweave as tw
from helpers import post, write_jsonl
from tagweave.registry.entries import registry, version
from tagweave_plugins.experiments import provenance
from tagweave_plugins.recommenders.counting import PopularModel, UserTagsModel
from tagweave_plugins.synthetic import generate

ROWS = generate(300, seed=1).to_dict("records")
BASE = """
split = "leave_post_out"
seeds = [0]
metrics = ["f1@5"]
datasets.d = { path = "posts.jsonl" }
[recommenders]
base = "popular"
tuned = { spec = "hybrid(user_tags, popular)", grid.alpha = [0, 0.5, 1] }
"""


@pytest.fixture
def run(experiment):
    return lambda text=BASE, rows=ROWS, **options: experiment(text, rows, **options)


def reused(findings):
    return [run.reused for run in findings.runs]


def test_a_run_agrees_with_evaluate_and_records_how(run, cli, tmp_path):
    run(BASE.replace("[0]", "[3, 4]"), files=True)
    document = json.loads(cli("run", "e.toml", "--json").stdout)
    folder = tmp_path / "e-results"
    assert document == json.loads((folder / "results.json").read_text())
    for row in document["runs"]:
        split = f"leave_post_out(seed={row['seed']})"
        assert (row["split"], row["reused"]) == (split, True)
        assert row["f1@5"] == tw.evaluate(ROWS, row["spec"], split=split)[0]["f1@5"]
        assert row["inputs"]["versions"]["pandas"] == pd.__version__
    rankings = pd.read_json(folder / "rankings.jsonl.gz", lines=True)
    assert len(rankings) == pd.read_csv(folder / "runs.csv")["test_posts"].sum()
    assert set(pd.read_csv(folder / "metrics.csv")["slice"]) >= {"all", "new resources"}
    assert len(pd.read_csv(folder / "sweeps.csv")) == 2 * 3
    assert "95% CI" in cli("run", "e.toml").stdout


@pytest.mark.slow
def test_several_files_are_one_dataset(run, tmp_path):
    whole = run().comparisons[0].facts["hash"]
    write_jsonl(tmp_path / "more.jsonl", ROWS[100:])
    halves = run(BASE.replace('"posts.jsonl"', '["more.jsonl", "posts.jsonl"]'), ROWS[:100])
    assert halves.comparisons[0].facts["hash"] == whole


def test_tuning_never_sees_the_test_posts(run, tmp_path):
    """Users keep to their own tags, until the test posts, which all have the popular one."""
    rows = [post(f"u{u}", f"r{u}-{n}", f"own{u}", n) for u in range(12) for n in range(4)]
    rows += [post("crowd", f"c{n}", "common", 0) for n in range(9)]
    write_jsonl(tmp_path / "test.jsonl", [post(f"u{u}", "new", "common") for u in range(12)])
    text = BASE.replace('.jsonl" }', '.jsonl", test = "test.jsonl" }').replace("f1@5", "f1@1")
    base, tuned = run(text.replace("0, 0.5, 1", "1, 0"), rows).comparisons[0].results
    assert "weights=[1.0, 0.0]" in tuned.recommender
    assert (base["f1@1"], tuned["f1@1"]) == (1, 0)


def test_each_fold_tunes_on_its_own_past(run):
    text = BASE.replace('"leave_post_out"', '"replay(folds=2)"\nvalidation = "temporal"')
    record = run(text).runs[1].outcome
    halves = [row for row in record.sweep if row["point"] == {"alpha": 0.5}]
    for fold, row in zip(tw.prepare(ROWS, split="replay(folds=2)")[1], halves, strict=True):
        expected = tw.evaluate(fold.train, "hybrid(user_tags, popular)", split="temporal")
        assert row["value"] == row["f1@5"]
        for metric in "f1@5", "recall@5", "precision@5":
            assert row[metric] == pytest.approx(expected[0][metric])
    assert set(record.result.answers["fold"]) == {0, 1}


def test_a_sweep_of_weights_scores_each_member_once(run, monkeypatch):
    calls, score = [], UserTagsModel.score
    monkeypatch.setattr(UserTagsModel, "score", lambda *given: calls.append(1) or score(*given))
    run(BASE.replace("grid.alpha", 'grid.normalize = ["sum", "max"], grid.alpha'))
    assert len(calls) == 2 + 1  # Once to validate each way of normalising, and once to test.


def test_a_rerun_reuses_all_that_is_unchanged(run):
    first = run().tables()
    again = run(BASE.replace("base =", "renamed =") + 'more = "user_tags"', ROWS[::-1])
    assert reused(again) == [True, True, False]
    for name, table in run().tables().items():
        pd.testing.assert_frame_equal(table, first[name])
    assert reused(run(fresh=True)) == [False, False]


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("[0]", "[1]", [False, False]),
        ("leave_post_out", "leave_last_out", [False, False]),
        ("seeds", "core = 2\nseeds", [False, False]),
        ("seeds", 'validation = "temporal"\nseeds', [True, False]),
        ("f1@5", "recall@1", [True, False]),
        ("0.5", "0.6", [True, False]),
        ('"popular"', '"user_tags"', [False, True]),
    ],
)
@pytest.mark.slow
def test_a_changed_experiment_runs_again(run, old, new, kept):
    run()
    assert reused(run(BASE.replace(old, new))) == kept


@pytest.mark.parametrize(
    "change", [{"tags": ["x"]}, {"title": "x"}, {"time": 5}, {"private": True}, {"author": "x"}]
)
@pytest.mark.slow
def test_changed_data_runs_again(run, change):
    run()
    assert reused(run(rows=[ROWS[0] | change, *ROWS[1:]])) == [False, False]


PLUGIN = """
import attrs, tagweave as tw

@attrs.frozen
class Mine:
    def fit(self, data, context):
        return context.fit(tw.resolve("recommender", "popular"))
"""


WITH_PLUGIN = BASE + 'nested = "hybrid(mine, user_tags)"'


@pytest.fixture
def install(tmp_path, monkeypatch, fresh_registry):
    """Lays out a plugin as pip would, and forgets all that a new process would not know."""

    def lay_out(release, code):
        (info := tmp_path / "mine-1.dist-info").mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Name: mine\nVersion: {release}\n")
        (info / "entry_points.txt").write_text("[tagweave.recommenders]\nmine = mine:Mine\n")
        (tmp_path / "mine.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, "mine", raising=False)
        monkeypatch.setattr(provenance, "_first_seen", {})
        registry.cache_clear()
        version.cache_clear()

    return lay_out


@pytest.mark.parametrize(
    ("release", "code", "kept"),
    [("1.0", PLUGIN, True), ("1.1", PLUGIN, False), ("1.0", PLUGIN + "# edited", False)],
    ids=["same", "version", "code"],
)
@pytest.mark.slow
def test_a_changed_plugin_runs_again(run, install, release, code, kept):
    install("1.0", PLUGIN)
    run(WITH_PLUGIN)
    install(release, code)
    assert reused(run(WITH_PLUGIN)) == [True, True, kept]


@pytest.mark.slow
def test_code_edited_under_a_running_process_is_trusted_neither_then_nor_later(
    run, install, tmp_path
):
    install("1.0", PLUGIN)
    run(WITH_PLUGIN)
    (tmp_path / "mine.py").write_text(PLUGIN + "# edited")
    assert reused(run(WITH_PLUGIN)) == [True, True, False]
    install("1.0", PLUGIN + "# edited")
    assert reused(run(WITH_PLUGIN)) == [True, True, False]


@attrs.frozen(kw_only=True)
class Moody:
    fails_on: int = -1

    def fit(self, data, context):
        if context.seed == self.fails_on:
            raise SystemExit("out of <luck>")
        return PopularModel(data.tag_use)


@pytest.mark.slow
def test_a_class_from_no_package_is_never_reused(run, fresh_registry):
    tw.register(Moody)
    run(BASE + 'moody = "moody"')
    assert reused(run(BASE + 'moody = "moody"')) == [True, True, False]


def test_a_failing_run_is_reported_and_the_others_go_on(run, cli, tmp_path, fresh_registry):
    tw.register(Moody)
    text = BASE.replace("[0]", "[0, 1]").replace("base =", 'moody = "moody(fails_on=0)"\nbase =')
    findings = run(text, files=True)
    assert findings.comparisons[0].labels == ["base", "tuned"]
    assert "in fit" in findings.failures["moody on d, seed 0"].traceback
    result = cli("run", "e.toml", status=1)
    assert "moody on d, seed 0 failed: SystemExit: out of <luck>" in result.stderr
    assert "The baseline, moody, has no result" in result.stdout
    assert "out of &lt;luck&gt;" in (tmp_path / "e-results/report.html").read_text()


def test_every_run_may_fail(run):
    findings = run(
        'datasets.d = "posts.jsonl"\nrecommenders = ["word_tags(fields=absent)"]', files=True
    )
    assert (len(findings.failures), findings.comparisons) == (1, [])


def test_an_interrupted_run_resumes(run):
    def interrupted(function, runs, ordered):
        yield function(runs[0])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(executor=SimpleNamespace(map=interrupted))
    assert reused(run()) == [True, False]


def test_a_damaged_run_is_repeated(run, tmp_path):
    run()
    saved = next((tmp_path / "e-results/cells").iterdir())
    saved.write_bytes(saved.read_bytes()[:100])
    assert sorted(reused(run())) == [False, True]


@pytest.mark.slow
def test_runs_are_small_and_may_run_elsewhere_in_any_order(run):
    def elsewhere(function, runs, ordered):
        function = pickle.loads(pickle.dumps(function))
        for sent in map(pickle.dumps, reversed(runs)):
            assert len(sent) < 2_000
            yield pickle.loads(pickle.dumps(function(pickle.loads(sent))))

    there, here = run(executor=SimpleNamespace(map=elsewhere)), run(fresh=True)
    pd.testing.assert_frame_equal(there.tables()["metrics"], here.tables()["metrics"])


@pytest.mark.slow
def test_observers_see_each_new_result_and_a_broken_one_stops_nothing(run, cli, fresh_registry):
    seen = []

    class Tracker:
        @tw.hookimpl
        def tagweave_result(self, result, dataset, seed):
            seen.append((result.label, dataset, seed))

    class Broken:
        @tw.hookimpl
        def tagweave_result(self):
            raise OSError("the tracker is down")

    registry().manager.register(Tracker())
    registry().manager.register(Broken(), "broken")
    assert not run().failures
    run()
    printed = cli("evaluate", "posts.jsonl", "-r", "popular", "--seed", 2)
    assert "broken is broken: OSError: the tracker is down" in printed.stderr
    assert seen == [("base", "d", 0), ("tuned", "d", 0), ("popular", "posts.jsonl", 2)]


def test_a_folder_of_other_files_is_left_alone(run, tmp_path):
    (tmp_path / "e-results").mkdir()
    (tmp_path / "e-results/metrics.csv").write_text("mine")
    with pytest.raises(tw.TagweaveError, match="holds other files"):
        run()
    assert (tmp_path / "e-results/metrics.csv").read_text() == "mine"


def test_names_stay_text_in_a_spreadsheet(run, tmp_path):
    run(BASE.replace("base =", '"=1+1" =').replace("datasets.d", 'datasets."@d"'), files=True)
    with (tmp_path / "e-results/metrics.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["dataset"], rows[0]["recommender"]) == ("'@d", "'=1+1")
    assert not any(row["difference_low"].startswith("'") for row in rows)
    with gzip.open(tmp_path / "e-results/rankings.jsonl.gz") as lines:
        assert json.loads(next(lines))["recommender"] == "=1+1"


def test_private_posts_stay_out_of_the_report_and_their_files_are_the_owners(run, tmp_path):
    report = tmp_path / "e-results/report.html"
    run(files=True)
    assert "True tags" in report.read_text()
    run("examples = false" + BASE, files=True)
    assert "True tags" not in report.read_text()
    run(rows=[*ROWS, post("user1", "diary", "secret", private=True)], files=True)
    assert "True tags" not in report.read_text()
    for file in report.with_name("rankings.jsonl.gz"), *report.with_name("cells").iterdir():
        assert file.stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_any_cut_off_and_the_spread_across_seeds(run):
    text = BASE.replace("[0]", "[0, 1, 2]").replace('"f1@5"', '"recall@20", "catalogue_coverage"')
    run(text)
    tables = run(text).tables()
    by_seed = tables["runs"].query("recommender == 'base'")["recall@20"]
    assert by_seed.iloc[0] == tw.evaluate(ROWS, "popular", split="leave_post_out")[0]["recall@20"]
    row = tables["metrics"].iloc[0]
    expected = [by_seed.std(), by_seed.min(), by_seed.max()]
    assert list(row[["seed_sd", "seed_min", "seed_max"]]) == pytest.approx(expected)
    whole = tables["metrics"].query("metric == 'catalogue_coverage'")
    assert set(whole["slice"]) == {"all"}
    assert whole[["low", "p"]].isna().all(axis=None)


def test_a_vocabulary_is_applied_and_a_changed_one_runs_again(run, tmp_path):
    rows = [post(f"u{u}", f"r{n}", "ab"[n], n + 1) for u in range(3) for n in range(2)]
    text = 'vocabulary = "v.csv"' + BASE.replace("post_out", "last_out").partition("tuned")[0]
    for listed, recall in ("a,c", 0), ("a,b", 1):
        (tmp_path / "v.csv").write_text(f"tag,aliases\n{listed}\n")
        assert run(text, rows).comparisons[0].results[0]["recall@1"] == recall


@pytest.mark.parametrize("name", ["e-results/runs.csv", "e-results/report-files/d-table.md"])
def test_no_input_is_overwritten(run, tmp_path, name):
    run()
    (tmp_path / name).parent.mkdir(exist_ok=True)
    before = write_jsonl(tmp_path / name, ROWS).read_bytes()
    with pytest.raises(tw.TagweaveError, match="holds the input"):
        run(BASE.replace("posts.jsonl", name))
    assert (tmp_path / name).read_bytes() == before


def test_no_input_is_overwritten_through_a_link(run, tmp_path):
    run()
    (tmp_path / "e-results/runs.csv").symlink_to(tmp_path / "posts.jsonl")
    with pytest.raises(tw.TagweaveError, match="also the input"):
        run()
