import json

import pandas as pd
import pytest

import tagweave as tw
from helpers import post


@pytest.mark.parametrize("form", ["frame", "csv", "jsonl", "json", "parquet"])
@pytest.mark.parametrize(
    ("column", "private", "public"),
    [
        ("PRIVATE", "TRUE", "false"),
        ("isPrivate", True, False),
        ("is_private", 1.0, None),
        ("Privé", "oui", "non"),
        ("Keep private?", "x", ""),
        ("hidden", "yes", "no"),
        ("shared", "no", "yes"),
        ("is_public", False, True),
        ("public", None, "1"),
        ("not_private", "no", "yes"),
        ("Visibility", "friends", "Public"),
        ("privacy", "private", "public"),
        ("status", "private", "unread"),
    ],
)
def test_spellings(saved, form, column, private, public):
    records = [post("u", "r1", "a") | {column: private}, post("u", "r2", "a") | {column: public}]
    frame = pd.DataFrame(records)
    content = {
        "csv": frame.to_csv,
        "jsonl": lambda: "\n".join(map(json.dumps, records)),
        "json": lambda: json.dumps(records),
        "parquet": frame.to_parquet,
    }
    data = frame if form == "frame" else saved(content[form](), f"posts.{form}")
    assert tw.read(data).private.tolist() == [True, False]


def test_any_of_several_columns_is_enough():
    records = [post("u", "r1", "a", private=False, Private=True), post("u", "r2", "a", hidden=1)]
    assert tw.read([*records, post("u", "r3", "a")]).private.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("field", "column", "value"),
    [
        ("private", "locked", "yes"),
        ("public", "listed", "no"),
        ("private", "shared", "no"),
        ("public", "private", "yes"),
        ("is_private", "locked", "yes"),
    ],
)
def test_a_mapped_column_is_never_read_backwards(field, column, value):
    assert tw.read([post("u", "r", "a") | {column: value}], columns={field: column}).private.all()


def test_an_unclear_flag_is_refused_by_name():
    with pytest.raises(tw.DataError, match="true or false, not 'shared=12'"):
        tw.read([post("u", "r", "a", shared=12)])
    data = tw.read([post("u", "r", "a", shared=12)], columns={"shares": "shared"})
    assert (data.content.fields, data.private.any()) == (["shares"], False)


def test_a_column_of_private_notes_is_no_flag():
    assert not tw.read([post("u", "r", "a", private_notes="read later")]).private.any()


@pytest.mark.parametrize("row", ["u,r,,,yes", "u,r,b,soon,yes", "u,r,b,,perhaps"])
def test_a_private_row_that_is_skipped_keeps_its_post_private(saved, row):
    path = saved(f"user,item,tag,time,private\nu,r,a,,no\nu,s,a,,no\n{row}\n")
    assert tw.read(path, skip_bad_rows=True).private.tolist() == [True, False]


def test_an_outer_object_speaks_for_its_posts(saved):
    document = {"user": "u", "private": True, "posts": [{"url": "r", "tags": ["a"]}]}
    assert tw.read(saved(json.dumps(document), "posts.json")).private.all()


def test_a_row_that_says_nothing_is_not_said_to_be_public(saved):
    said = [{"private": None}, {}, {"private": ""}, {"private": False}, {"status": "private"}]
    assert tw.read_queries(said)["private"].tolist() == [None, None, None, False, True]
    assert tw.read_items(saved("item,private\n1,\n2,no\n")).rows["private"].tolist() == [
        None,
        False,
    ]


@pytest.mark.parametrize("said", [{"private": True}, {"isPublic": False}, {"access": "friends"}])
def test_privacy_one_level_down(said):
    settings = [said, {"private": False}, None]
    rows = [{"item": n, "tags": ["a"], "settings": s} for n, s in enumerate(settings)]
    assert tw.read(rows).private.tolist() == [True, False, False]
