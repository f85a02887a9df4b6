import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import POSTS, QUERIES, post, posts

DAY = 86_400
ROWS = [
    post("ann", "r1", "haskell fp", 10 * DAY, title="Understanding monads"),
    post("bob", "r2", "haskell fp", 11 * DAY, title="Lazy evaluation"),
    post("bob", "r3", "bread", 12 * DAY, title="Rye sourdough"),
]


def reasons(model, tag, **query):
    return next(one.reasons for one in model.explain(n=9, **query) if one.tag == tag)


@pytest.mark.parametrize(
    ("tag", "query", "expected"),
    [
        ("bread", {"title": "Two Breads"}, ['the title has "Breads"']),
        ("bread", {"description": "A loaf"}, ['the text has "loaf"']),
        ("bread", {"resource": "https://x.org/bread"}, ['the address has "bread"']),
        (
            "haskell",
            {"title": "A monad tutorial"},
            ['a similar post has it: "Understanding monads"'],
        ),
        (
            "haskell",
            {"user": "ann", "title": "Monads", "time": 18 * DAY},
            ['you gave it to "Understanding monads"', "you used it a week ago"],
        ),
        ("bread", {"resource": "r3"}, ["someone else gave it to this"]),
        ("fp", {"tags": ["Haskell"]}, ['it often goes with "Haskell"']),
        ("fp", {}, ["2 posts have it"]),
    ],
)
def test_each_kind_of_evidence(tag, query, expected):
    model = tw.train(ROWS, "popular", vocabulary=[{"tag": "bread", "aliases": ["loaf"]}])
    assert reasons(model, tag, **query) == expected


def test_a_post_is_quoted_to_others_only_while_it_is_public():
    diary = post("ann", "r9", "a", 9, title="my diary")
    public = tw.train([*POSTS, diary], "popular")
    hidden = [
        tw.train([*POSTS, {**diary, "private": True}], "popular"),
        tw.train(POSTS, "popular").learn([{**diary, "private": True}]),
        public.learn([{**diary, "private": True}]),
    ]
    query = {"resource": "r9", "title": "diary"}
    assert 'a similar post has it: "my diary"' in reasons(public, "a", user="bob", **query)
    for model in [*hidden, public.forget("ann", "r9")]:
        assert reasons(model, "a", user="cy", **query) == ["3 posts have it"]
    for model in hidden:
        assert 'you gave it to "my diary"' in reasons(model, "a", user="ann", **query)


@given(posts(), posts(st.just("secretive"), st.just(True)))
def test_private_posts_change_nobody_elses_reasons(rows, private):
    without, with_them = tw.train(rows, "popular"), tw.train(rows + private, "popular")
    for query in QUERIES[::2]:
        seen = [[one.to_dict() for one in m.explain(**query)] for m in (without, with_them)]
        assert seen[0] == seen[1]


def test_a_listed_tag_is_explained_by_the_words_of_its_description():
    model = tw.train(vocabulary=[{"tag": "jazz", "description": "The music of swing and bebop"}])
    assert reasons(model, "jazz", title="The roots of Bebop") == ['its description has "Bebop"']
    assert reasons(model, "jazz", prefix="j") == ["it is in the vocabulary"]


def test_only_a_listed_tag_is_said_to_be_in_the_vocabulary():
    saved_again = tw.train(ROWS, "popular").learn(ROWS[-1:])
    assert reasons(saved_again, "bread", user="ann") == ["a recent post has it"]
