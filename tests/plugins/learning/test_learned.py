import attrs
import numpy as np
import pytest

import tagweave as tw
from helpers import post
from tagweave_plugins.learning.auto import Auto
from tagweave_plugins.learning.chosen_tags import chosen_tag_features
from tagweave_plugins.learning.history import History
from tagweave_plugins.learning.learned import Learned
from tagweave_plugins.synthetic import generate

QUICK = "learned(word_tags, user_tags, popular, folds=3, trees=30)"


@pytest.fixture(scope="module")
def fold():
    return tw.prepare(generate(3000, seed=5), split="temporal(share=0.15)")[1][0]


@pytest.fixture(scope="module")
def model(fold):
    return tw.train(fold.train)


@pytest.fixture(scope="module")
def rows(fold):
    return fold.test.to_frame()


def hits(model, queries, truths, n=5):
    answers = zip(model.suggest_many(queries, n), truths, strict=True)
    pairs = [(score, tag in truth) for found, truth in answers for tag, score in found]
    return np.reshape(pairs, (-1, 2))


def test_it_beats_each_of_its_members(fold, model, rows):
    def found(model):
        return hits(model, rows.drop(columns="tags"), rows["tags"])[:, 1].sum()

    members = Auto().members(fold.train)
    assert found(model) > max(found(tw.train(fold.train, member)) for member in members)


def test_its_scores_are_calibrated_and_an_answer_may_be_empty(model, rows):
    scores, right = hits(model, rows.drop(columns="tags"), rows["tags"], n=10).T
    for low, high in (0, 0.1), (0.1, 0.5), (0.5, 1):
        within = (scores > low) & (scores <= high)
        assert right[within].mean() == pytest.approx(scores[within].mean(), abs=0.08)
    assert model.suggest(title="nothing known", min_score=0.9) == []


def test_a_chosen_tag_improves_the_rest(model, rows):
    rows = rows[rows["tags"].map(len) > 1].drop(columns=["title", "resource"])
    chosen, rest = rows["tags"].str[:1], rows["tags"].str[1:]
    unaware = [
        sum(tag in truth for tag, _ in model.suggest(user=user, deny=first))
        for user, first, truth in zip(rows["user"], chosen, rest, strict=True)
    ]
    assert hits(model, rows.assign(tags=chosen), rest)[:, 1].sum() > sum(unaware)


def test_explain_names_the_signals(model):
    (best,) = model.explain(user="user1", title="Jazz guitar chords", n=1)
    assert sum(best.parts.values()) == pytest.approx(best.score)
    assert any(name.startswith(("tag_match", "linear", "content_knn")) for name in best.parts)
    for _, _, parts in model.explain(title="jazz"):
        assert not any("user" in name or name in ("recency", "cooccurring") for name in parts)


def test_it_is_saved_whole(model, rows, tmp_path, caplog):
    model.save(tmp_path / "m.tw")
    assert tw.load(tmp_path / "m.tw").suggest_many(rows) == model.suggest_many(rows)
    assert "fitting again" not in caplog.text


def test_the_seed_decides_the_model_whatever_the_threads(synthetic, monkeypatch):
    def answer(seed, threads):
        monkeypatch.setenv("TAGWEAVE_THREADS", threads)
        return tw.train(synthetic, QUICK, seed=seed).suggest(user="user1", title="bread")

    assert answer(1, "1") == answer(1, "2") != answer(2, "1")


@pytest.mark.usefixtures("fresh_registry")
def test_members_are_asked_only_about_posts_that_they_were_not_fitted_on(synthetic):
    sizes, repeats = [], []

    @attrs.frozen
    class Spy:
        def fit(self, data, context):
            sizes.append(len(data))
            return self

        def score(self, queries):
            seen = (queries.users @ queries.data.user_resources).multiply(queries.resources)
            repeats.append(seen.sum())
            return np.ones(queries.shape)  # Also for tags that only held-out posts have.

    tw.train(synthetic, Learned([Spy()], trees=2))
    assert len(set(sizes)) == 9
    assert max(sizes) == len(synthetic)
    assert repeats
    assert not any(repeats)


@pytest.mark.parametrize(
    ("dropped", "absent"),
    [(["title"], "linear"), (["time"], "recency"), (["user"], "user_tags")],
)
def test_auto_suits_its_members_to_the_data(dropped, absent):
    frame = generate(400, seed=1)
    assert any(member.startswith(absent) for member in Auto().members(tw.read(frame)))
    model = tw.train(frame.drop(columns=dropped))
    assert absent not in model.shared.scorer.known_tags.own.base.names
    assert model.suggest(resource="item1")


def test_twenty_bookmarks_are_enough():
    topics = {"baking": "Sourdough bread", "music": "Jazz guitar", "python": "Typing in Python"}
    rows = [
        post(None, f"https://x.org/{tag}{n}", tag, n, title=f"{title} {n}")
        for n in range(7)
        for tag, title in topics.items()
    ]
    model = tw.train(rows)
    assert model.suggest(title="Rye bread")[0].tag == "baking"
    assert model.suggest(title="Packaging for Python")[0].tag == "python"


@pytest.mark.parametrize("tag", ["same", "own{}"])
def test_posts_that_leave_nothing_to_learn(tag):
    model = tw.train([post("u", n, tag.format(n), n) for n in range(250)])
    assert model.suggest(user="u")


def test_history_by_hand(small):
    queries = tw.Queries.of([{"user": "ann", "resource": "r1", "time": 3}], small)
    features = History.of(small).features(queries, tw.from_rows([1.0, 1.0], [1, 2], [2], 3))
    # ann used b once, in her last post but one, two seconds ago. She never used c.
    assert features[0, :5] == pytest.approx([1, 0.6, 0.93 / 1.93, 1 / 2, 1 / 3])
    assert not features[1, :5].any()
    # bob offered her b on r2 and c on r1, and she took neither.
    assert features[:, 9:11].tolist() == [[1, 0], [1, 0]]


def test_a_history_of_other_posts_is_refused(small):
    with pytest.raises(ValueError, match="other posts"):
        attrs.evolve(History.of(small), tag_posts=small.tag_posts[:-1])


def test_chosen_tag_features_by_hand():
    rows = [post("u", 1, "a b", 1), post("u", 2, "a", 2), post("u", 3, "c", 3), post("v", 3, "a c")]
    data = tw.read(rows)
    queries = tw.Queries.of([{"user": "u", "resource": "3", "tags": ["a"]}], data)
    b, c = chosen_tag_features(History.of(data), queries, tw.from_rows([1.0, 1.0], [1, 2], [2], 3))
    assert b == pytest.approx([1 / 2, 1 / 2 - 1 / 3, 2, 0, 0, 1])
    assert c == pytest.approx([0, -1 / 3, 2, 1, 0, 1])


def test_chosen_tag_features_look_at_the_newest_posts():
    data = tw.read([post("u", n, "a b" if n < 500 else "a c", n) for n in range(1000)])
    queries = tw.Queries.of([{"user": "u", "tags": ["a"]}], data)
    shares = chosen_tag_features(
        History.of(data), queries, tw.from_rows([1.0, 1.0], [1, 2], [2], 3)
    )[:, 0]
    assert shares == pytest.approx([0, 1])


def test_a_chosen_tag_changes_no_other_query_of_its_batch(model, rows):
    plain, begun = rows.drop(columns="tags")[:1].to_dict("records") + rows[1:2].to_dict("records")
    together = model.suggest_many([plain, begun])
    for found, query in zip(together, (plain, begun), strict=True):
        assert dict(found) == pytest.approx(dict(model.suggest(**query)))


def test_chosen_tag_features_do_not_depend_on_the_order_of_the_candidates():
    data = tw.read([post("u", 1, "a b", 1), post("u", 2, "a", 2), post("u", 3, "c", 3)])
    queries = tw.Queries.of([{"user": "u", "tags": ["a"]}], data)
    forwards, backwards = (
        chosen_tag_features(History.of(data), queries, tw.from_rows([1.0, 1.0], tags, [2], 3))
        for tags in ([1, 2], [2, 1])
    )
    assert forwards.tolist() == backwards[::-1].tolist()
