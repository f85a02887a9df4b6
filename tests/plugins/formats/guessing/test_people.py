import pandas as pd
import pytest

import tagweave as tw

TABLE = "{},url,tags,private\nada,http://a,health,{}\nbo,http://b,bread,no\n"


@pytest.mark.parametrize("name", ["OwnerUserId", "user_email", "Benutzer"])
def test_a_column_that_can_only_be_the_user(saved, name):
    assert len(tw.read(saved(TABLE.format(name, "yes"))).users) == 2


@pytest.mark.parametrize(
    "name", ["owner", "E-Mail", "author_id", "member", "Created By", "accountName", "uploader"]
)
def test_a_likely_owner_is_asked_about(saved, cli, name):
    path = saved(TABLE.format(name, "no"))
    assert f"--column user={name};" in cli("stats", path, status=2).stderr
    assert len(tw.read(path, columns={"user": name}).users) == 2
    cli("stats", path, "--column", "user=")
    assert tw.read(path, columns={"user": ""}).one_person
    assert tw.read_queries(path)["user"].tolist() == ["", ""]


@pytest.mark.parametrize("name", ["author", "team_id", "Assignee", "profile"])
def test_a_possible_owner_is_asked_about_where_a_post_is_private(saved, name):
    assert tw.read(saved(TABLE.format(name, "no"))).one_person
    with pytest.raises(tw.DataError, match="--column user="):
        tw.read(saved(TABLE.format(name, "yes")))


def test_addresses_are_people_under_any_name(saved):
    with pytest.raises(tw.DataError, match="--column user=kontakt"):
        tw.read(saved("kontakt,url,tags\na@example.org,x,t\nb@example.org,y,t\n"))


def test_one_owner_is_one_person(saved):
    assert tw.read(saved("owner,url,tags,private\nada,x,t,yes\nada,y,t,no\n")).one_person


@pytest.mark.parametrize(
    "extra",
    [
        {"owner": ["ada", "bo"]},
        {"author": ["ada", "bo"], "private": True},
        {"category_id": [1, 2], "private": True},
        {"date": ["spring", "summer"]},
        {"thumbnail": [b"\xff", b"\xfe"]},
        {"deleted": [True, False]},
        {"vector": [[0.5, 1], [1, {"a": 2}]]},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_native_rows_may_have_a_harmless_column(extra):
    frame = pd.DataFrame({"resource": ["x", "y"], "tags": [["a"], ["b"]]} | extra)
    assert len(tw.read(frame)) == len(tw.read(frame.to_dict("records"))) == 2


def test_native_rows_with_owners_and_a_private_post_are_not_harmless():
    rows = [{"resource": n, "tags": ["t"], "email": n, "private": True} for n in "ab"]
    with pytest.raises(tw.DataError, match="several people"):
        tw.read(rows)


def test_the_joined_exports_of_a_known_producer(saved):
    with pytest.raises(tw.DataError, match="--column user=owner"):
        tw.read(saved("owner,url,excerpt,folder,tags\nada,x,,,a\nbo,y,,,b\n"))


BOOKMARK = '<!DOCTYPE NETSCAPE-Bookmark-file-1><DT><A HREF="{0}" PRIVATE="1" TAGS="{0}">A</A>'


@pytest.mark.parametrize(
    ("suffix", "text", "column"),
    [
        ("html", BOOKMARK, "@source_file"),
        ("xml", '<posts><post href="{0}" tag="{0}" shared="no"/></posts>', "@source_file"),
        ("md", "---\nauthor: {0}\nvisibility: private\ntags: [{0}]\n---\n", "author"),
    ],
)
def test_private_documents_of_several_people(saved, tmp_path, suffix, text, column):
    for name in "ada", "bo":
        saved(text.format(name), f"{name}.{suffix}")
    with pytest.raises(tw.DataError, match=f"--column user={column};"):
        tw.read(tmp_path)
    apart = tw.read(tmp_path, columns={"user": column})
    assert (len(apart.users), apart.private.tolist()) == (2, [True, True])
    assert tw.read(tmp_path, columns={"user": ""}).one_person
