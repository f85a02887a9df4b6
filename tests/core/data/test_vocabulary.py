import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import post, posts


def listing(**aliases):
    return tw.TagVocabulary.of(
        {"tag": tag, "aliases": names.split()} for tag, names in aliases.items()
    )


def test_names_aliases_and_ids_lead_to_the_listed_spelling():
    rows = [{"tag": "macOS", "aliases": ["OS_X"], "id": "http://x.org/p1"}, {"tag": "Rye  bread"}]
    vocabulary = tw.TagVocabulary.of(rows)
    found = map(vocabulary.canonical, ["MACOS", "os_x", "http://x.org/p1", "rye bread", "Other"])
    assert list(found) == ["macOS", "macOS", "macOS", "Rye bread", "Other"]
    assert tw.TagVocabulary.of(vocabulary.to_frame()) == vocabulary


def test_a_tag_that_is_an_alias_is_merged_with_all_that_it_had():
    rows = [
        {"tag": "b", "aliases": ["c"], "id": "2", "description": "old"},
        {"tag": "A", "aliases": ["b", "a"], "id": "1"},
    ]
    vocabulary = tw.TagVocabulary.of(rows)
    assert list(vocabulary.entries.values()) == [("A", ("b", "c", "2"), "old", "1")]


def test_a_name_outranks_another_tags_id():
    vocabulary = tw.TagVocabulary.of([{"tag": "1984"}, {"tag": "novel", "id": 1984}])
    assert vocabulary.canonical("1984") == "1984"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [{"tag": "a", "aliases": ["b"]}, {"tag": "b", "aliases": ["A"]}],
            "cycle: 'b' → 'a' → 'b'",
        ),
        ([{"tag": "a", "aliases": ["x"]}, {"tag": "b", "aliases": ["X"]}], "two tags, 'a' and 'b'"),
        ([{"tag": "a", "id": 1}, {"tag": "b", "id": 1}], "id of two tags"),
        (["a", " "], "entry 2: tag is empty"),
        ([{"tag": "a", "aliases": "b"}], "aliases must be a list"),
        ([{"tag": "a", "alias": ["b"]}], "did you mean 'aliases'"),
    ],
)
def test_refusals(rows, message):
    with pytest.raises(tw.DataError, match=message):
        tw.TagVocabulary.of(rows)


def test_a_long_chain_of_renamings():
    vocabulary = tw.TagVocabulary.of({"tag": n + 1, "aliases": [n]} for n in range(3000))
    assert (len(vocabulary), vocabulary.canonical("0")) == (1, "3000")


@given(posts())
def test_a_vocabulary_gives_the_posts_that_renaming_by_hand_would(rows):
    vocabulary = listing(B="a c", unused="")
    data = tw.read(rows).with_vocabulary(vocabulary)
    renamed = [{**row, "tags": list(map(vocabulary.canonical, row["tags"]))} for row in rows]
    assert data.to_frame().equals(tw.read(renamed).to_frame())
    for part in data, data.subset(data.user == 0).compact(), data.public(), data.core(2):
        assert part.labels[part.listed].tolist() == ["B", "unused"]


def test_listed_tags_carry_their_aliases_and_descriptions():
    vocabulary = tw.TagVocabulary.of([{"tag": "z", "aliases": ["y"], "description": "last"}], True)
    data = tw.read([post("u", "r", "a")]).with_vocabulary(vocabulary)
    assert (data.tag_aliases, data.tag_descriptions) == ([(), ("y",)], ["", "last"])
    assert data.suggestible.tolist() == [False, True]


@given(st.text("abé", max_size=2))
def test_tags_starting_with_a_prefix(prefix):
    data = tw.read([post("u", "r", "a ab Ba é")]).with_vocabulary(listing(z="aé bb"))
    names = [
        [name, *aliases] for name, aliases in zip(data.tags.names, data.tag_aliases, strict=True)
    ]
    expected = [any(name.startswith(prefix) for name in own) for own in names]
    assert data.tags_starting(prefix.upper()).tolist() == expected


def test_a_dict_is_refused_because_its_values_would_be_lost():
    with pytest.raises(tw.DataError, match="a vocabulary is a list"):
        tw.read_vocabulary({"macOS": ["osx"]})


def test_a_frame_is_read_as_its_file_is(tmp_path):
    (path := tmp_path / "tags.csv").write_text('Tag,aliases,id,note\nrye,"a, b",1,x\njazz,,,\n')
    vocabulary = tw.read_vocabulary(path)
    assert vocabulary.canonical("b") == vocabulary.canonical("1") == "rye"
    assert tw.read_vocabulary(pd.read_csv(path)) == vocabulary
    assert tw.read_vocabulary(vocabulary.to_frame()) == vocabulary
    assert not tw.read_vocabulary(tw.TagVocabulary().to_frame())
