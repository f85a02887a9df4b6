import json

import pytest

import tagweave as tw
from tagweave_plugins.formats.markup import Markup

HTML = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<DL><p>
<DT><H3>A folder</H3>
<DD>About the folder
<DT><A HREF="http://a.org/?x=1&copy=2&amp;y" ADD_DATE="1700000000" PRIVATE="1"
  TAGS="R&amp;D,machine learning">The <script> tag &lt;3</A>
<DD>Some <b>bold</b> text <!-- and a <a href="http://inner">link</a>
<DT><A HREF="http://b.org" ADD_DATE="1700000001000000" PRIVATE="0" TAGS="deep learning">B</A>
<DT><A HREF="http://c.org">Untagged</A>
</DL>
"""


def test_netscape(saved, rows, caplog):
    first, second = rows(saved(HTML, "export"))
    assert first["resource"] == "http://a.org/?x=1&copy=2&y"
    assert (first["tags"], first["private"]) == (["machine learning", "R&D"], True)
    assert first["description"] == "Some bold text <!-- and a link"
    assert (second["tags"], second["private"]) == (["deep learning"], False)
    assert (second["time"], second["description"]) == ("2023-11-14T22:13:21", "")
    assert "skipped 1 row without tags" in caplog.text


def test_a_file_cut_short(saved):
    with pytest.raises(tw.DataError, match="line 8: the link is not closed"):
        tw.read(saved(HTML[: HTML.index('PRIVATE="0"')], "a.html"))


@pytest.mark.parametrize(
    ("tags", "expected"), [("machine learning", ["machine learning"]), ("a b c", ["a", "b", "c"])]
)
def test_spaces_separate_only_on_good_evidence(saved, rows, tags, expected):
    (post,) = rows(saved(f'<DL><DT><A HREF="r" TAGS="{tags}" PRIVATE>T</A>', "a.html"))
    assert (post["tags"], post["private"]) == (expected, True)


def test_markup():
    html = "<p>a<b>b</b></p><p>1 < 2 &amp; R&D</p><style>p {}</style><!-- c --><img alt='>'>"
    assert Markup(html).text() == "ab 1 < 2 & R&D"


@pytest.mark.parametrize("piece", ["<!--", "<a ", '<a b="', "<![", "</", "<?", "&#"])
def test_markup_that_never_closes_is_text(piece):
    assert Markup(piece * 20_001).text() == (piece * 20_001).strip()


def test_pinboard(saved, rows):
    pin = {"href": "r", "description": "T", "extended": "D", "shared": "no", "tags": "a,b c"}
    assert rows(saved(json.dumps([pin]), "pinboard_export")) == [
        {"resource": "r", "tags": ["a,b", "c"], "time": "", "private": True}
        | {"title": "T", "description": "D"}
    ]


BIB = r"""% A library
@string{topic = "web"}
@article{key, Title = {Caf\'{e} {DNA}: 50% R\&D}, keywords = {KEYWORDS}, added-at = {2020-01-15}}
@book{other, title = "Two", keywords = topic}
@book{untagged, title = {Three}}
"""


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        (r"machine learning, C\#", ["C#", "machine learning"]),
        ("a, b; c; d", ["a", "b; c; d"]),
        ("a b; c_d", ["a b", "c_d"]),
        (r"M{\"u}nchen} , keywords = {a b, c", ["a b", "c", "München"]),
    ],
)
def test_bibtex(saved, rows, keywords, expected):
    other, post = rows(saved(BIB.replace("KEYWORDS", keywords), "library.txt"))
    assert (post["resource"], post["title"]) == ("key", "Café DNA: 50% R&D")
    assert (post["tags"], post["time"]) == (expected, "2020-01-15T00:00:00")
    assert other["tags"] == ["web"]


def test_bibtex_with_spaces_and_a_repeated_key(saved, rows):
    text = '@misc{k, title={A}, keywords={a b c}}\n@misc{k, title="B", keywords="d e"}'
    assert [p["tags"] for p in rows(saved(text, "a.bib"))] == [["a", "b", "c"], ["d", "e"]]


def test_a_broken_entry(saved, cli):
    path = saved("@misc{a, keywords={x}}\n@misc{b, title={open,\n@misc{c, keywords={y}}", "a.bib")
    assert "line 2: not a valid BibTeX entry" in cli("stats", path, status=2).stderr
    assert len(tw.read(path, skip_bad_rows=True)) == 2
