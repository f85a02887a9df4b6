import pandas as pd
import pytest

import tagweave as tw


def resources(saved, text, **options):
    return tw.read_items(saved(text), **options).rows["resource"].tolist()


@pytest.mark.parametrize(
    ("header", "first", "second", "expected"),
    [
        ("isbn,uuid", "9.78006E+12,u1", "9.78055E+12,u2", ["u1", "u2"]),
        ("isbn,id", "n/a,1", "n/a,2", ["1", "2"]),
        ("isbn,id", '="01",1', '="02",2', ["01", "02"]),
        ("doi,Key", "10.1/a,K1", ",K2", ["K1", "K2"]),
        (
            "image_url,story_url",
            "http://i/1,http://a",
            "http://i/2,http://b",
            ["http://a", "http://b"],
        ),
        ("site_url,post_id", "http://s,1", "http://s,2", ["1", "2"]),
        ("id", "1.0", "2.0", ["1", "2"]),
        ("url,id", "http://a,1", ",2", ["http://a", "2"]),
    ],
)
def test_the_column_that_tells_rows_apart_is_the_resource(saved, header, first, second, expected):
    assert resources(saved, f"title,tags,{header}\nSame,a,{first}\nSame,b,{second}\n") == expected


@pytest.mark.parametrize(
    "text",
    [
        "title,tags\nHome,a\nHome,b\n",
        "title,tags\nCafé,a\nCafe\u0301 ,b\n",
        "title,tags,isbn\nOne,a,9.78006E+12\nTwo,b,9.78006E+12\n",
        "title,tags,id\nOne,a,1234567890123450000\nTwo,b,1234567890123450000\n",
        "title,tags,book_id\nOne,a,1234567890123450000\nTwo,b,1234567890123450000\n",
        "title,tag1,tag2\nHome,a,b\nHome,c,d\n",
        "title,tags,url,id\nHome,a,http://a,1\nHome,b,http://a,2\n",
        "title,tag,site_url\nOne,a,http://s\nTwo,b,http://s\n",
    ],
)
def test_different_things_stay_apart(saved, text):
    assert len(tw.read(saved(text))) == 2


@pytest.mark.parametrize(
    "text",
    [
        "title,tag\nHome,a\nHome,b\n",
        "id,url,tag\n1,http://a,a\n2,http://a,b\n",
        "id,post_id,tag\n1,7,a\n2,7,b\n",
        "url,title,tags\nhttp://a,Old title,a\nhttp://a,New title,b\n",
        "id,title,tags\n1,Home,a\n1,Home,b\n",
    ],
)
def test_rows_about_one_thing_are_merged(saved, text):
    assert len(tw.read(saved(text))) == 1


def test_one_repeated_url_does_not_part_users_from_their_shared_resources():
    frame = pd.DataFrame({"id": range(4), "user": list("aabb"), "url": list("xxxy"), "tags": "t"})
    first, again, *others = tw.read_items(frame).rows["resource"]
    assert (first, others) == ("x", ["x", "y"])
    assert again.startswith("x#")
    assert tw.read_queries(frame)["resource"].tolist() == list("xxxy")


def test_an_item_keeps_its_resource_when_it_gets_tags(saved):
    text = "title,tags\nHome,{}\nHome,b\nHome,{}\n"
    assert resources(saved, text.format("", "")) == resources(saved, text.format("a", "b"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "title,url,tags\nA,N/A,a\nB,N/A,b\n"),
        ("a.csv", "PMID,title,url,tags\n1,A,http://j,a\n2,A,http://j,b\n"),
        ("a.csv", "DOI,title,url,tags\n10.1/a,A,http://j,a\n10.1/b,A,http://j,b\n"),
        ("a.csv", "Handle,Title,Body (HTML),Tags\nhat,Hat,,a\nhat,,,\nhat-2,Hat,,b\n"),
        ("a.ris", "".join(f"TY  - JOUR\nTI  - Editorial\nKW  - {t}\nER  - \n" for t in "ab")),
    ],
)
def test_two_things_with_a_poor_key_in_common(saved, rows, name, text):
    assert sorted(post["tags"] for post in rows(saved(text, name))) == [["a"], ["b"]]
