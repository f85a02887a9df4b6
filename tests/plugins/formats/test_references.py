import pytest

import tagweave as tw

BIB = r"""% A library
@string{topic = "web"}
@article{key, Title = {Caf\'{e} {DNA}: 50% R\&D}, keywords = {KEYWORDS}, date-added = {2020-01-15}}
@book{other, title = "Two", keywords = topic}
@book{untagged, title = {Three}}
"""


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        (r"machine learning, C\#", ["C#", "machine learning"]),
        ("a, b; c; d", ["a, b", "c", "d"]),
        (r"Bogs \and Soil, wet\and Peat", ["Bogs", "Peat", "Soil, wet"]),
        ("Bogs · Soil, wet ·\n col·lecció", ["Bogs", "col·lecció", "Soil, wet"]),
        ("col·lecció, b", ["b", "col·lecció"]),
        ("things to read", ["things to read"]),
        ("{a; b}", ["a", "b"]),
        ("{a, b}, R&amp;D", ["a, b", "R&D"]),
        (r"a{\textbar}b, \textless{}c{\textgreater}, x\_y", ["<c>", "a|b", "x_y"]),
        (r"$\alpha$-helix, Stra\ss e, \c{c}a, US$", ["Straße", "US$", "ça", "α-helix"]),
        ("a b}, biburl = {https://www.bibsonomy.org/bibtex/2a/ada", ["a", "b"]),
        ("Carbon, organic}, source = {Scopus", ["Carbon, organic"]),
        ("}, author_keywords = {Bogs;  Soil, wet", ["Bogs", "Soil, wet"]),
        ("own}, author_keywords = {Bogs", ["own"]),
        ("a, } # topic # {, b", ["a", "b", "web"]),
        ("a b; c_d", ["a b", "c_d"]),
        (r"M{\"u}nchen} , keywords = {a b, c", ["a b", "c", "München"]),
    ],
)
def test_bibtex(saved, rows, keywords, expected):
    other, post = rows(saved(BIB.replace("KEYWORDS", keywords), "library.txt"))
    assert (post["resource"], post["title"]) == ("key", "Café DNA: 50% R&D")
    assert (post["tags"], post["time"]) == (expected, "2020-01-15T00:00:00")
    assert other["tags"] == ["web"]


def test_a_repeated_key_merges_only_copies(saved, rows):
    saved("@misc{k, title={A}, keywords={a}}\n@misc{k, title={A}, keywords={b}}", "all/a.bib")
    folder = saved('@misc{k, title="B", keywords="c"}', "all/b.bib").parent
    assert [post["tags"] for post in rows(folder)] == [["a", "b"], ["c"]]


def test_spaces_are_split_when_asked(saved, rows, caplog):
    path = saved("@misc{a, keywords={a b c}}\n@misc{b, keywords={d e}}", "a.bib")
    assert [post["tags"] for post in rows(path)] == [["a b c"], ["d e"]]
    assert "--tag-separator ' '" in caplog.text
    assert [post["tags"] for post in rows(path, tag_separator=" ")] == [["a", "b", "c"], ["d", "e"]]


def test_jabrefs_encoding_and_groups(saved, rows):
    path = saved("% Encoding: Cp1252\n@misc{a, keywords={é}, groups={x, y}}", "a.bib", "cp1252")
    assert rows(path)[0]["tags"] == ["é"]
    assert rows(path, columns={"tags": "groups"})[0]["tags"] == ["x", "y"]


def test_a_broken_entry(saved, cli):
    path = saved("@misc{a, keywords={x}}\n@misc{b, title={open,\n@misc{c, keywords={y}}", "a.bib")
    assert "line 2: not a valid BibTeX entry" in cli("stats", path, status=2).stderr
    assert len(tw.read(path, skip_bad_rows=True)) == 2


RIS = """Provider: A database

TY  - JOUR
T1  - Peat
  cores
AU  - Ada, A.
AB  - Carbon in bogs.
KW  - bogs
soil carbon
DO  - 10.1/a
KW  - Soil, wet; peat
ER  - 

TY  - CHAP
TI  - Dunes
DO  - 10.1/a
KW  - sand
ER  -
TY  - BOOK
TI  - Untagged
ER  - 
"""  # noqa: W291


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_ris(saved, rows, line_end):
    path = saved(RIS.replace("\n", line_end), "export.txt", "utf-8-sig")
    peat, dunes = rows(path)
    assert peat["tags"] == ["bogs", "peat", "soil carbon", "Soil, wet"]
    assert (peat["title"], peat["description"]) == ("Peat cores", "Carbon in bogs.")
    assert (dunes["resource"], dunes["tags"]) == ("10.1/a (2)", ["sand"])
    assert len(tw.read_items(path).rows) == 3


def test_ris_records_that_share_a_title(saved):
    records = (f"TY  - JOUR\nTI  - Editorial\nPY  - {y}\nKW  - a\nER  - \n" for y in (2001, 2002))
    assert len(tw.read(saved("\ufeff".join(records), "a.ris"))) == 2


def test_ris_copied_from_a_web_page(saved, rows):
    copied = RIS.replace("KW  -", "KW\xa0 –")
    assert rows(saved(copied, "copied.ris")) == rows(saved(RIS, "a.ris"))


def test_a_ris_record_cut_short(saved):
    path = saved(RIS.replace("ER  -\n", ""), "a.ris")
    with pytest.raises(tw.DataError, match="line 14: the record does not run"):
        tw.read(path)
    assert len(tw.read(path, skip_bad_rows=True)) == 1


@pytest.mark.parametrize("between", [r" \and ", " · "])
def test_springers_separators_are_written_back(saved, between):
    text = "@misc{a, keywords = {%s}}"
    items = tw.read_items(saved(text % between.join(["a, b", "c"]), "a.bib"))
    (content,) = tw.resolve("editor", "bibtex").edit(items.source, {0: ["a, b", "c", "d"]}).values()
    assert content.decode() == text % between.join(["a, b", "c", "d"])


def test_a_separator_that_is_given_is_taken_literally(saved, rows):
    path = saved("@misc{a, keywords={a·b}}", "a.bib")
    assert rows(path, tag_separator="·")[0]["tags"] == ["a", "b"]
