import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from tagweave_plugins.formats import delimited
from tagweave_plugins.formats.guessing import separators

CLEAN = """user,url,tags,created,title
zoë,http://a.org,"python,machine learning",2024-01-15T10:30:00Z,Café – don’t
bob,http://b.org,"C++,C#,C",2024-02-03T08:00:00Z,"One, two"
"""


def rewritten(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(CLEAN.splitlines()))
    return text.getvalue()


def test_a_clean_table(saved, rows):
    assert rows(saved(CLEAN))[0] == {
        "user": "zoë",
        "resource": "http://a.org",
        "tags": ["machine learning", "python"],
        "time": "2024-01-15T10:30:00",
        "private": False,
        "title": "Café – don’t",
    }


SAVED = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": rewritten(delimiter=";"),
    "tabs": rewritten(delimiter="\t"),
    "pipes": rewritten(delimiter="|", quoting=csv.QUOTE_ALL),
    "sep line": "sep=;\n" + rewritten(delimiter=";"),
    "title": "My tags,,,,\nUser,zoë\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,\n \n\n"),
    "header words": CLEAN.replace("user,url,tags,created", "User ID, URL ,Tag(s),Date Added"),
    "spaces": CLEAN.replace(',"', ', "').replace("\n", " \n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "decomposed": CLEAN.replace("zoë", "zoe\u0308"),
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it(saved, rows, way):
    assert rows(saved(SAVED[way], "saved.txt")) == rows(saved(CLEAN))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_encodings(saved, rows, encoding):
    assert rows(saved(CLEAN, "saved.csv", encoding)) == rows(saved(CLEAN))


def test_tags_and_ids_are_text(saved):
    words = ["C++", "C#", "C", "2020", "007", "NA", "null", "nan", "7.0", "\x1b[31m"]
    data = tw.read(saved("user,item,tag\n" + "".join(f"{w},{w},{w}\n" for w in words)))
    for names in data.users.names, data.resources.names, data.labels:
        assert sorted(names) == sorted(words)


def test_spellings_of_one_tag(saved):
    data = tw.read(saved('item,tags\na,"Python,café"\nb," PYTHON ,cafe\u0301"\nc,python\n'))
    assert data.tags.names.tolist() == ["café", "python"]


def test_ids_that_pandas_made_floats(saved, tmp_path):
    frame = pd.DataFrame({"userId": [393, None], "item": [1.0, 2.0], "tag": [2020, None]})
    frame.to_parquet(tmp_path / "posts.parquet")
    for data in frame, saved(frame.to_csv()), tmp_path / "posts.parquet":
        assert tw.read(data).to_frame().loc[0, ["user", "resource"]].tolist() == ["393", "1"]
    assert tw.read(frame).labels.tolist() == ["2020"]


def test_ids_that_a_spreadsheet_rounded(saved):
    with pytest.raises(tw.DataError, match=r"line 3: a spreadsheet has rounded"):
        tw.read(saved("item,tags\n1,a\n1.23457E+11,b\n"))


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("tags", ["a, b", "machine learning"], ["a", "b", "machine learning"]),
        ("tags", ["a;b", "c;d", "x, y"], ["a", "b", "c", "d", "x, y"]),
        ("tags", ["a|b c", "d"], ["a", "b c", "d"]),
        ("tags", ["a b", "b c d", "a"], ["a", "b", "c", "d"]),
        ("tags", ["machine learning", "a", "b"], ["a", "b", "machine learning"]),
        ("tags", ['["a, b", "c"]', "[]", "['d', \"it's\"]"], ["a, b", "c", "d", "it's"]),
        ("tags", ["['a b' 'c']"], ["a b", "c"]),
        ("tags", ["<a><b-c>", "<d>"], ["a", "b-c", "d"]),
        ("tags", ["[bold]", "[red]"], ["[bold]", "[red]"]),
        ("tag", ["dark comedy", "good, bad", "so so"], ["dark comedy", "good, bad", "so so"]),
        ("tag", ["a,b", "c,d", "e"], ["a", "b", "c", "d", "e"]),
    ],
)
def test_one_separator_serves_the_file(name, cells, expected):
    frame = pd.DataFrame({"item": range(len(cells)), name: cells})
    assert tw.read(frame).labels.tolist() == expected


def test_a_guess_at_the_separator_is_told_and_can_be_overridden(saved, caplog):
    path = saved("item,tags\n1,deep learning\n2,machine learning\n")
    assert len(tw.read(path).tags) == 3
    assert "--tag-separator" in caplog.text
    assert len(tw.read(path, tag_separator=",").tags) == 2
    assert tw.read(saved('item,tags\n1,"a,b"\n'), tag_separator="").labels.tolist() == ["a,b"]


def test_rows_that_repeat_a_post_hold_one_tag_each(saved, rows):
    (post,) = rows(saved("item,tags\n1,deep learning\n1,machine learning\n"))
    assert post["tags"] == ["deep learning", "machine learning"]


@pytest.mark.parametrize("header", ["tag1,tag2", "Tag,Tag"])
def test_a_column_for_each_tag(saved, rows, header):
    assert [p["tags"] for p in rows(saved(f"item,{header}\n1,a b,c\n2,d,\n"))] == [
        ["a b", "c"],
        ["d"],
    ]


def test_pocket_and_raindrop(saved, rows):
    pocket = "title,url,time_added,tags,status\nT,http://a,1700000000,machine learning,unread\n"
    assert rows(saved(pocket))[0]["tags"] == ["machine learning"]
    (post,) = rows(saved('id,note,excerpt,url,folder,tags\n7,N,E,http://a,F,"a b, c"\n'))
    assert (post["resource"], post["description"]) == ("http://a", "N\nE")
    assert post["tags"] == ["a b", "c"]


def test_mapped_columns(saved, rows, cli, caplog):
    path = saved("Owner,thing,topics,user\nann,1,a,x\nbob,1,b,x\n")
    mapping = {"user": "owner", "item": "thing", "tags": "topics"}
    assert [(p["user"], p["other_user"]) for p in rows(path, columns=mapping)] == [
        ("ann", "x"),
        ("bob", "x"),
    ]
    assert "--column tags=COLUMN" in cli("stats", path, status=2).stderr
    assert "did you mean 'topics'" in cli("stats", path, "--column", "tags=topic", status=2).stderr
    assert tw.read(saved("owner,item,tags\nann,1,a\n")).one_person
    assert "--column user=owner" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("3,a,b", "3 cells where the header has 2"),
        ("3", "1 cell where"),
        ('3,"open', "a quotation mark is not closed"),
        ("3," + "x" * 1001, "tags has a tag longer than the limit"),
        ('3,"' + "x," * 5001 + '"', "tags has more than the limit"),
        ("x" * 2_000_001 + ",a", "resource is longer than the limit"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_row_gives_its_line_and_spoils_no_other(saved, caplog, line, message):
    path = saved(f'item,tags\n"1\n1",a\n\n{line}\n4,b\n5,"c,d"\n')
    with pytest.raises(tw.DataError, match=f"line 5: {message}"):
        tw.read(path)
    assert tw.read(path, skip_bad_rows=True).labels.tolist() == ["a", "b", "c", "d"]
    assert "skipped 1 row that could not be read" in caplog.text


def test_a_file_cut_short_inside_a_cell(saved):
    with pytest.raises(tw.DataError, match="line 3: a quotation mark is not closed"):
        tw.read(saved('item,tags\n1,a\n2,"b, c'))


def test_skipping_bad_rows_does_not_reread_a_file_without_end(saved):
    with pytest.raises(tw.DataError, match="too many unclosed"):
        tw.read(saved("item,tags\n" + 'a","b\n' * 1000), skip_bad_rows=True)


def test_a_repeated_column(saved):
    with pytest.raises(tw.DataError, match="'private' twice"):
        tw.read(saved("item,tags,private,private\n1,a,no,yes\n"))


def test_a_frame_indexed_by_its_ids(rows):
    frame = pd.DataFrame({"user": ["u"], "item": ["r"], "tags": [["a"]]})
    assert rows(frame.set_index(["user", "item"])) == rows(frame)


def test_every_query_comes_out_in_order(saved):
    queries = tw.read_queries(saved("userId,title\nb,One\n,\n\nb,One\na,\n"))
    assert queries["user"].tolist() == ["b", "", "b", "a"]
    assert len(tw.read_queries(saved("{}\n{}\n", "q.jsonl"))) == 2
    assert len(tw.read_queries(saved("[{}]", "q.json"))) == len(tw.read_queries([{}])) == 1


cells = st.text('ab ,;"\n\r\t', max_size=3)


@given(st.lists(st.tuples(cells, cells), max_size=4), st.booleans(), st.sampled_from(",\t"))
def test_the_quick_way_to_read_agrees_with_the_careful_one(table, quoted, delimiter):
    lines = [["item", "tags"], *([f'"{c}"' if quoted else f"x{c}" for c in row] for row in table)]
    data = "\n".join(map(delimiter.join, lines)).encode()
    if quick := delimited._plain_columns(data, delimiter):
        header, columns, numbers = delimited._columns(tw.Source(), None, data, delimiter, 0)
        assert (quick[0], list(quick[2])) == (header, numbers)
        assert [list(map(str.strip, c)) for c in quick[1]] == [
            list(map(str.strip, c)) for c in columns
        ]


def test_a_large_file_reads_as_a_small_one_does(saved, rows, monkeypatch):
    lines = [
        f'u{n % 7},{n % 1100},"{"a, b,," * (n % 3)}",{1_700_000_000 + n},é {n}\n'
        for n in range(1200)
    ]
    path = saved("user,item,tags,time,title\n" + "".join(lines))
    monkeypatch.setattr(delimited, "_LARGE", 0)
    monkeypatch.setattr(separators, "_SAMPLE", 1000)
    assert delimited._plain_columns(path.read_bytes(), ",")
    quick = rows(path)
    monkeypatch.undo()
    monkeypatch.setattr("tagweave.data.values._MANY", 10_000)
    monkeypatch.setattr("tagweave_plugins.formats.guessing.dates._MANY", 10_000)
    assert quick == rows(path)
