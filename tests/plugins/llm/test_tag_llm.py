"""`tag --llm`, and the review."""

import json
import random

import pytest

import tagweave as tw
from helpers import write_jsonl
from stand_in import standing_in
from tagweave_plugins.applications.linkding import Linkding
from tagweave_plugins.tagging.review import cards

QUICK = "-r", "auto(learn=false)"


@pytest.fixture
def source(tmp_path):
    return lambda rows: write_jsonl(tmp_path / "links.jsonl", rows)


@pytest.fixture
def tag(cli):
    def run(path, *options, status=0):
        quick = [] if "--model" in options else QUICK
        return cli("tag", path, *quick, "--llm", "m", *options, status=status)

    return run


def tags_in(path):
    return {row["resource"]: row["tags"] for row in map(json.loads, path.read_text().splitlines())}


def test_it_tags_what_auto_cannot_and_pays_once(server, posts, source, tag, cli):
    path = source(posts(500) + posts(30, 500, tagged=False))
    before = path.read_text()
    cli("tag", path, *QUICK, "--in-place")
    assert "up to 230 items" in tag(path, "--in-place", status=2).stderr
    assert (path.read_text(), server.requests) == (before, [])
    assert "m helped on 200 held-out items" in tag(path, "--yes").stderr
    assert "tokens" not in tag(path, "--in-place").stderr
    assert len(server.asked) == 230
    assert tags_in(path) == {post["resource"]: post["tags"] for post in posts(530)}

    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in posts(1, 530) + posts(1, 531, False))
    tag(path, "--in-place", "--yes")
    assert len(server.asked) < 240


def test_the_promise_holds_for_a_model_that_is_too_sure(server, posts, source, tag):
    right, draws = server.knows, random.Random(0)
    server.knows = lambda item: right(item if draws.random() < 0.55 else f"not{item}")
    path = source(posts(300) + posts(50, 300, tagged=False))
    assert "m helped" in tag(path, "--yes", "--in-place").stderr
    assert sum(map(bool, tags_in(path).values())) == 300
    tag(path, "--in-place", "--precision", 0.35)
    assert sum(map(bool, tags_in(path).values())) > 340


def test_a_useless_model_is_not_asked_about_the_waiting_items(server, posts, source, tag):
    server.knows = lambda _: ["art"]
    path = source(posts(100) + posts(30, 100, tagged=False))
    assert "m did not help" in tag(path, "--yes").stderr
    again = tag(path).stderr
    assert "m did not help" in again
    assert "This sends" not in again
    assert not {post["title"] for post in posts(30, 100)} & set(server.asked)


def test_a_share_goes_to_the_items_that_auto_is_least_sure_of(server, posts, source, tag):
    plain = [post | {"title": f"{post['title']} {post['tags'][0]}"} for post in posts(320)]
    rows = [pair[number % 2] for number, pair in enumerate(zip(posts(320), plain, strict=True))]
    path = source(rows[:300] + [row | {"tags": []} for row in rows[300:]])
    for _ in range(2):
        tag(path, "--llm-share", 0.5, "--yes", "--in-place")
        waiting = {post["title"] for post in posts(20, 300)} & set(server.asked)
        assert waiting == {post["title"] for post in posts(20, 300)[::2]}
    assert tags_in(path) == {post["resource"]: post["tags"] for post in posts(320)}


def with_secrets(posts, **user):
    hidden = {"private": True, **user}
    rows = posts(90, **user) + posts(30, 90, **hidden) + posts(4, 120, False, **hidden)
    for row in rows[90:]:
        row["title"] += " secret"
        row["tags"] += ["secrecy"] * bool(row["tags"])
    return rows + posts(4, 124, False, **user)


@pytest.mark.parametrize("user", [{}, {"user": "ada"}])
def test_private_items_go_only_with_leave_and_apart(server, posts, source, tag, user):
    path = source(with_secrets(posts, **user))
    assert "private or without text: 4 items" in tag(path, "--yes").stderr
    assert "item127x" in server.asked
    assert "secre" not in server.text
    tag(path, "--yes", "--llm-private")
    assert "item123x" in server.asked
    for request in server.requests:
        firsts = [item.splitlines()[0] for item in server.items(request)]
        assert all("secret" in first for first in firsts) or "secre" not in str(request)


@pytest.mark.parametrize("user", [{}, {"user": "ada"}])
def test_a_vocabulary_does_not_get_a_private_tag_sent(server, posts, source, tag, tmp_path, user):
    hidden = [post | {"tags": [f"secret{n}"]} for n, post in enumerate(posts(9, 60, private=True))]
    (tmp_path / "tags.txt").write_text("\n".join(["unused", *(p["tags"][0] for p in hidden)]))
    path = source([post | user for post in posts(60) + hidden + posts(4, 69, tagged=False)])
    tag(path, "--yes", "--vocabulary", tmp_path / "tags.txt", "--best", 1)
    assert "unused" in server.text
    assert "secre" not in server.text


@pytest.mark.parametrize("private", [0, 100])
def test_nothing_is_bought_for_a_promise_that_cannot_be_tested(server, posts, source, tag, private):
    path = source(posts(private, private=True) + posts(20, 100) + posts(5, 120, tagged=False))
    assert "m is not asked" in tag(path, "--yes").stderr
    assert not server.requests


def test_a_small_share_is_still_measured(server, posts, source, tag):
    run = tag(source(posts(100) + posts(40, 100, tagged=False)), "--yes", "--llm-share", 0.05)
    assert "m helped on 30 held-out items" in run.stderr
    assert len(server.asked) == 30 + 2


def test_a_model_file_tells_nothing_that_has_become_private(server, posts, source, tag, tmp_path):
    rows = with_secrets(posts)
    tw.train([row | {"private": False} for row in rows[:120]], QUICK[1]).save(tmp_path / "m.tw")
    tag(source(rows), "--yes", "--model", tmp_path / "m.tw")
    assert "item127x" in server.asked
    assert "secre" not in server.text


def test_a_vocabulary_is_enough_for_the_best_tags(server, posts, source, tag, tmp_path):
    (tmp_path / "tags.txt").write_text("\n".join({post["tags"][0] for post in posts(9)}))
    path = source(posts(9, tagged=False))
    tag(path, "--vocabulary", tmp_path / "tags.txt", "--best", 1, "--yes", "--in-place")
    assert tags_in(path) == {post["resource"]: post["tags"] for post in posts(9)}


def test_a_review_has_the_answers_and_asks_no_more(server, posts, source, tag, monkeypatch):
    def review(session, *_):
        sent = len(server.requests)
        for place, item in enumerate(session.queue):
            best, *_ = cards.item(session, place)["proposals"]
            assert [best["tag"]] == server.knows(item.title)
            assert "the language model chose it" in str(best)
            cards.completions(session, place, "a")
            session.decide(place, [best["tag"]], [])
        assert (len(session.queue), len(server.requests)) == (3, sent)

    monkeypatch.setattr("tagweave_plugins.tagging.review.app.serve", review)
    run = tag(source(posts(100) + posts(3, 100, tagged=False)), "--review", "--yes")
    assert "Your decisions are kept" in run.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-r", "auto(llm=m)"], "with --llm"),
        (["--llm-private"], "go with --llm"),
        (["--llm", "m", "--llm-share", "0"], "above 0 and at most 1"),
        (["--llm", "--in-place", "--yes"], "needs a model's name"),
        (["--llm", "m", "-r", "popular"], "gives probabilities"),
    ],
)
def test_mistakes_send_nothing(server, posts, source, cli, options, message):
    path = source(posts(9) + posts(1, 9, tagged=False))
    assert message in cli("tag", path, *options, "--yes", status=2).stderr
    assert not server.requests


def test_an_applications_new_items_are_asked_about_unless_private(
    server, posts, tag, tmp_path, monkeypatch
):
    def between_rounds(_):
        if len(app.rows) > 303:
            raise KeyboardInterrupt
        app.rows[304] = app.rows[1] | {"id": 304, "title": "item303x", "tag_names": []}

    # As with documents, others can see these two, and yet they are not published.
    def items(connector, since):
        for item in all_items(connector, since):
            is_private = item.id in ("7", "302")
            yield item._replace(fields=item.fields | {"private": is_private})

    all_items = Linkding.items
    monkeypatch.setattr(Linkding, "items", items)
    monkeypatch.setattr("tagweave_plugins.tagging.watching.sleep", between_rounds)
    monkeypatch.setenv("TAGWEAVE_SOURCE_TOKEN", "s3cret")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with standing_in(posts(300) + posts(3, 300, tagged=False)) as app:
        for row in app.rows.values():
            row |= {"shared": True, "url": ""}
        tag(app.address, "--in-place", "--yes", "--watch", 60, status=130)
    right = [post["tags"] for post in posts(4, 300)]
    assert [app.rows[id]["tag_names"] for id in (301, 303, 304)] == [right[0], *right[2:]]
    assert not [word for word in ("item6x", "item301x", "s3cret") if word in server.text]
