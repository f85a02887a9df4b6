import pytest

import tagweave as tw

WHEN = "2009-04-01T12:30:05"
POSTS = f"""<?xml version="1.0" encoding="utf-8"?>
<posts>
  <row Id="1" PostTypeId="1" CreationDate="{WHEN}" OwnerUserId="7" Title="a &lt;b&gt; c"
    Tags="&lt;c++&gt;&lt;c#&gt;" Body="&lt;p&gt;R&amp;amp;D&lt;/p&gt;&lt;p&gt;x&lt;/p&gt;" />
  <row Id="2" PostTypeId="2" OwnerUserId="8" Body="An answer" />
  <row Id="3" PostTypeId="1" CreationDate="{WHEN}" Tags="|c|" />
  <row Id="4" PostTypeId="1" CreationDate="{WHEN}" Tags="|c|d|" />
</posts>
"""


def test_stack_exchange(saved, rows):
    saved("<users/>", "site/Users.xml")
    posts = rows(saved(POSTS, "site/Posts.xml").parent)
    assert (posts[0]["tags"], posts[0]["title"]) == (["c#", "c++"], "a <b> c")
    assert posts[0]["description"] == "R&D x"
    assert len({post["user"] for post in posts}) == len(posts) == 3
    assert rows(saved(POSTS, "renamed.xml")) == posts


def test_broken_xml(saved):
    with pytest.raises(tw.DataError, match="line 5: not valid XML"):
        tw.read(saved(POSTS.replace("An answer", "<"), "Posts.xml"))


@pytest.mark.parametrize("entity", ['"laugh"', 'SYSTEM "other.txt"'])
def test_entities_are_not_expanded(saved, entity):
    text = POSTS.replace("<posts>", f"<!DOCTYPE posts [<!ENTITY e {entity}>]><posts>&e;")
    with pytest.raises(tw.DataError, match="declares XML entities"):
        tw.read(saved(text, "Posts.xml"))


@pytest.mark.parametrize("character", ["&#x0E;", "&#x0;", "&#27;", "\x08", "&#xD83D;", "&#xFFFF;"])
def test_characters_that_xml_forbids(saved, rows, character):
    posts = rows(saved(POSTS.replace("a &lt;b", f"a{character}&lt;b"), "Posts.xml"))
    assert [post["title"] for post in posts] == ["a <b> c", "", ""]


def test_a_dump_in_utf_16(saved, rows):
    path = saved(POSTS.replace("utf-8", "utf-16"), "wide.xml", "utf-16")
    assert rows(path) == rows(saved(POSTS, "Posts.xml"))


def test_deleted_and_planted_questions(saved, rows):
    text = POSTS.replace('Id="3"', 'Id="1000000001"')
    text = text.replace('Id="4"', f'Id="4" DeletionDate="{WHEN}"')
    assert [post["resource"] for post in rows(saved(text, "Posts.xml"))] == ["1"]


def test_other_attributes_may_be_mapped(saved, rows):
    path = saved(POSTS, "Posts.xml")
    assert rows(path, columns={"kind": "PostTypeId"})[0]["kind"] == "1"
    with pytest.raises(tw.DataError, match="--column cannot change"):
        tw.read(path, columns={"tags": "Title"})
