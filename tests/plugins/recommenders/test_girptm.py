from math import log

import pytest

from helpers import post, scores


def pattern(first, latest):
    return log(first) * log(latest) ** -log(first)


def test_the_formula(small):
    # bob's posts have the ages 4, 3 and 2, and the tags a c, b and c. r2 has a and b.
    expected = {
        "a": pattern(4, 4) / 4 + 1 / 2,
        "b": pattern(3, 3) / 4 + 1 / 2,
        "c": pattern(4, 2) * 2 / 4,
    }
    assert scores(small, "girptm", user="bob", resource="r2") == pytest.approx(expected)
    assert scores(small, "girptm", user="stranger", resource="r3") == {"c": 1}


def test_a_recent_tag_beats_one_that_was_used_as_often_long_ago():
    data = [post("u", n, tag, n + 1) for n, tag in enumerate(["a_old"] * 5 + ["b_new"] * 5)]
    assert list(scores(data, "girptm", user="u")) == ["b_new", "a_old"]
