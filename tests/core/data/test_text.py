import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw

FORMS = ["NFC", "NFD", "NFKC", "NFKD"]


@given(st.sampled_from(FORMS), st.text("ae\u0301\u0315\u0316ｶﾞ한 ﬁ", max_size=30))
def test_normalize_equals_the_standard_librarys(form, text):
    assert tw.normalize(form, text) == unicodedata.normalize(form, text)


@pytest.mark.parametrize("text", ["…—" * 100, "हिन्दी" * 100, "\u1112\u1161\u11ab" * 100])
def test_so_it_does_on_long_runs_of_other_characters(text):
    assert tw.normalize("NFKC", text) == unicodedata.normalize("NFKC", text)


def test_no_long_run_of_any_mark_reaches_the_quadratic_sort(monkeypatch):
    def only_marks(character):
        return all(map(unicodedata.combining, unicodedata.normalize("NFKD", character)))

    marks = "".join(filter(only_marks, map(chr, range(min(sys.maxunicode, 0x20000)))))
    lengths = []
    monkeypatch.setattr(unicodedata, "normalize", lambda _, t: lengths.append(len(t)) or t)
    tw.tag_key("a" + marks)
    for analyzer in "standard", "ngrams":
        tw.resolve("analyzer", analyzer).words("a" + marks)
    tw.parse_id("a" + marks)
    assert len(marks) > 900
    assert max(lengths) < 64


def test_an_id_is_the_same_however_it_is_typed():
    for start in "", "x" * 3000:
        assert tw.parse_id(f" {start}cafe\u0301 ") == f"{start}café"
    assert (tw.parse_id(7.0), tw.parse_id(None)) == ("7", "")


def test_visible():
    assert tw.visible("a\x1b[0m\u202e\n猫") == "a\\x1b[0m\\u202e\n猫"
