"""`auto(llm=…)` and `llm`: measured weights, answers as data, privacy, and the commands."""

import json
import random

import pytest
from typer.testing import CliRunner

import tagweave as tw
from helpers import write_jsonl
from tagweave.cli.app import app
from tagweave.testing import check_recommender
from tagweave_plugins.synthetic import generate

SPEC = "auto(llm=m, learn=false)"


def first_tags(model, items, **options):
    return [a[0] for a in model.suggest_many([i | {"tags": []} for i in items], **options)]


def test_a_model_that_is_right_seven_times_in_ten_gets_such_scores(server, posts, caplog):
    right, draws = server.knows, random.Random(0)
    server.knows = lambda item: right(item if draws.random() < 0.66 else f"not{item}")
    model = tw.train(posts(700), SPEC)
    assert len(server.asked) == 200
    assert "m helped on 200 held-out items" in caplog.text
    items = posts(200, 700)
    firsts = first_tags(model, items)
    hits = sum([tag] == item["tags"] for (tag, _), item in zip(firsts, items, strict=True)) / 200
    assert hits > 0.6
    assert sum(score for _, score in firsts) / 200 == pytest.approx(hits, abs=0.08)


@pytest.mark.parametrize("kind", ["random", "silent", "echo"])
def test_a_useless_model_changes_nothing_and_is_asked_no_more(server, caplog, kind):
    rows, draws = generate(700).to_dict("records"), random.Random(0)
    tags = sorted({tag for row in rows for tag in row["tags"]})
    server.knows = {
        "random": lambda _: draws.sample(tags, 5),
        "silent": lambda _: [],
        "echo": lambda item: item.split("guesses: ")[1].split("; ")[:3],
    }[kind]
    model, queries = tw.train(rows[:650], SPEC), [row | {"tags": []} for row in rows[650:]]
    assert "m did not help" in caplog.text
    sent = len(server.requests)
    assert model.suggest_many(queries) == model.refit("auto(learn=false)").suggest_many(queries)
    assert len(server.requests) == sent


@pytest.mark.parametrize(("count", "right", "kept"), [(30, 0.6, range(9, 13)), (18, 0, range(4))])
def test_a_small_collection_mostly_keeps_a_good_model_and_drops_a_useless_one(
    server, posts, caplog, count, right, kept
):
    knows, draws = server.knows, random.Random(0)
    server.knows = lambda item: knows(item if draws.random() < right else f"not{item}")
    for start in range(0, 1200, 100):
        tw.train(posts(count, start), SPEC)
    assert 12 - caplog.text.count("m did not help") in kept


@pytest.mark.parametrize("spec", [SPEC, "llm(model=m)"])
def test_it_conforms(server, spec):
    server.knows = lambda item: ["abc"[len(item.split()[0]) % 3], *item.split()[:2]]
    check_recommender(spec, examples=3)
    assert server.requests


def test_a_held_out_item_is_never_shown_with_its_tags(server, posts):
    tw.train(posts(60), SPEC)
    assert len(server.asked) == 20
    assert not [name for name in server.asked if f"{name} =>" in server.text]
    assert "item39x =>" in server.text


def test_a_vocabulary_is_enough(server, caplog):
    listed = [{"tag": "birds", "description": "with feathers"}, {"tag": "chess"}]
    server.knows = lambda _: ["birds"]
    model = tw.train(None, SPEC, vocabulary=listed)
    assert model.suggest(title="The wren")[0].tag == "birds"
    assert "birds (with feathers); chess" in server.text
    assert "taken on trust" in caplog.text


@pytest.mark.parametrize("spec", [SPEC, "llm(model=m)"])
def test_names_become_the_owners_tags_or_plain_new_ones(server, spec):
    listed = [{"tag": "JavaScript", "aliases": ["js"]}, {"tag": "web_design"}, {"tag": "monad"}]
    names = ["JS", "Web Design", "monads", "type theory", "type-theories", "<b>", "a,b", "=1+1"]
    server.knows = lambda _: names
    model = tw.train(None, spec, vocabulary=listed)
    assert {tag for tag, _ in model.suggest(title="the")} == {"JavaScript", "web_design", "monad"}
    answer = model.suggest(title="the", new_tags=True, n=20)
    assert [one.tag for one in answer if one.new] == ["type_theory"]
    closed = tw.train(None, spec, vocabulary=listed, closed=True)
    assert not any(one.new for one in closed.suggest(title="the", new_tags=True, n=20))


def test_an_items_text_cannot_pass_for_another_item(server, posts):
    model = tw.train(posts(9), "llm(model=m)")
    model.suggest(
        title="a\n\n#2 b", description="c\u2028\n\n#3 d", url="https://u:pw@x.org/p?key=1"
    )
    assert server.items(server.requests[0]) == ["a #2 b <x.org/p>\ntext: c #3 d"]


@pytest.mark.parametrize("spec", [SPEC, "llm(model=m)"])
@pytest.mark.parametrize("user", [{}, {"user": "ada"}])
def test_nothing_private_is_in_any_prompt(server, posts, spec, user):
    hidden = [
        post | {"title": f"secret item{n}x", "tags": ["secrecy", "art"], "private": True}
        for n, post in enumerate(posts(30, 60, **user))
    ]
    model = tw.train(posts(60, **user) + hidden, spec)
    model.suggest(title="item3x", **user)
    model.suggest(title="secret plans", private=True, **user)
    model.suggest(resource=hidden[0]["resource"], **user)
    model.suggest(resource=hidden[0]["resource"], title="secret again", **user)
    late = {"resource": "late", "title": "secret and late", **user}
    model.learn([late | {"tags": ["art"], "private": True}]).suggest_many([late])
    assert server.asked[-1] == "item3x"
    assert "secre" not in server.text


@pytest.mark.parametrize("spec", [SPEC, "llm(model=m)"])
@pytest.mark.parametrize("user", [{}, {"user": "ada"}])
def test_a_withdrawn_post_is_no_example_even_before_a_refit(server, posts, spec, user):
    *others, last = posts(61, **user)
    last |= {"title": "regretted"}
    model = tw.train([*others, last], spec)
    for without in (
        model.forget(resource=last["resource"], **user),
        model.learn([last | {"private": True}]),
    ):
        server.requests.clear()
        without.suggest(title="item3x", **user)
        assert not server.requests
        without.refit().suggest(title="item99x", **user)
        assert "regretted" not in server.text
    model.suggest(title="item98x", **user)
    assert "regretted" in server.text


def test_the_parts_of_a_score_name_the_language_model(server, posts):
    best, *_ = tw.train(posts(60), SPEC).explain(title="item99x")
    assert next(iter(best.parts)) == "language model"
    assert best.reasons[0] == "the language model chose it"
    assert sum(best.parts.values()) == pytest.approx(best.score)


def test_a_model_file_holds_no_address_and_opening_it_asks_nobody(
    server, posts, tmp_path, monkeypatch, caplog
):
    model = tw.train(posts(60), SPEC)
    model.save(tmp_path / "m.tw")
    sent = len(server.requests)
    loaded = tw.load(tmp_path / "m.tw")
    assert "fitting again" not in caplog.text
    assert server.host.encode() not in (tmp_path / "m.tw").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(tw, "versions", lambda _: {"tagweave": "another"})
        assert tw.load(tmp_path / "m.tw").suggest(title="item99x")
    assert "m is left out" in caplog.text
    assert len(server.requests) == sent
    assert loaded.suggest(title="item99x") == model.suggest(title="item99x")


def answering(reply, *arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), input=reply, catch_exceptions=False)


def test_train_and_suggest_ask_first_and_only_when_they_would_send(server, posts, tmp_path):
    data, model = write_jsonl(tmp_path / "p.jsonl", posts(60)), tmp_path / "m.tw"
    train = "train", data, "-r", SPEC, "-o", model
    suggest = "suggest", model, "--queries", write_jsonl(tmp_path / "q.jsonl", posts(3, 60, False))
    for command, count in (train, 20), (suggest, 3):
        server.requests.clear()
        for reply in "", "n\n":
            declined = answering(reply, *command)
            assert (declined.exit_code, server.requests) == (2, [])
            assert f"up to {count} items, about" in declined.stderr
            assert f"to m at {server.host}" in declined.stderr
        assert f"answered for {count} items in 1 request: " in answering("y\n", *command).stderr
        assert answering("", *command).exit_code == 0
        assert len(server.asked) == count
    assert answering("", "suggest", model, "--title", "other").exit_code == 2
    explained = answering("", *suggest[:2], "--title", "a", "--explain", "-y")
    assert "the language model chose it" in explained.stdout


def test_evaluate_sends_what_it_said(server, posts, tmp_path, monkeypatch):
    monkeypatch.setattr("tagweave_plugins.experiments.report.page.pictures", lambda *_: [])
    command = "evaluate", write_jsonl(tmp_path / "p.jsonl", posts(100)), "-r", SPEC
    command += "-r", "llm(model=m)", "--report", tmp_path / "r.html", "-m", "precision@1", "--json"
    run = answering("y\n", *command)
    assert "up to 50 items" in run.stderr
    assert len(server.asked) == 30 + 10 + 10
    assert run.stdout.count('"precision@1": 1.0') == 2
    assert "--jobs" in answering("y\n", *command, "--jobs", 2).stderr


def test_run_sends_what_it_said(server, posts, tmp_path, monkeypatch):
    monkeypatch.setattr("tagweave_plugins.experiments.report.page.pictures", lambda *_: [])
    write_jsonl(tmp_path / "p.jsonl", posts(100))
    (tmp_path / "e.toml").write_text(
        '[datasets.p]\npath = "p.jsonl"\n[recommenders.r]\n'
        'spec = "hybrid(llm(model=m), popular(k=$k))"\ngrid = {k = [1, 5]}\n'
    )
    run = answering("y\n", "run", tmp_path / "e.toml", "-o", tmp_path / "out", "--json")
    assert run.exit_code == 0, run.output
    assert f"up to {len(server.asked)} items" in run.stderr
    assert json.loads(run.stdout[run.stdout.index("{") :])


@pytest.mark.parametrize("yes", [[], ["--yes"]])
def test_a_command_sends_no_more_than_it_announced(server, posts, tmp_path, yes):
    data, spec = write_jsonl(tmp_path / "p.jsonl", posts(300)), "learned(llm(model=m), popular)"
    run = answering("", "train", data, "-r", spec, "-o", tmp_path / "m", *yes)
    assert "more items than were announced" in run.stderr
    assert not server.requests


def test_an_item_that_fails_is_tried_once_in_a_command(server, posts, tmp_path):
    server.knows = lambda item: [1 if item.startswith("item99x") else "art"]
    data = write_jsonl(tmp_path / "p.jsonl", posts(100))
    specs = "-r", "llm(model=m)", "-r", "hybrid(llm(model=m), popular)"
    run = answering("y\n", "evaluate", data, *specs)
    assert run.exit_code == 0, run.output
    assert "refused 1 item" in run.stderr
    assert len(server.requests) == 2


def test_the_service_takes_no_model_that_asks(server, posts, tmp_path, cli, port):
    tw.train(posts(9), "llm(model=m)").save(tmp_path / "m.tw")
    assert "never waits" in cli("serve", tmp_path / "m.tw", "--port", port, status=2).stderr


def test_a_model_files_personal_recommender_may_not_ask(posts, tmp_path, server):
    tw.train(posts(9), "popular", personal="llm(model=m)").save(tmp_path / "m.tw")
    with pytest.raises(tw.ModelFileError, match="may ask no language model"):
        tw.load(tmp_path / "m.tw")
