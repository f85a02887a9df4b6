import pytest

import tagweave as tw
from helpers import POSTS, post


def counts(service, **params):
    return {row["tag"]: row["posts"] for row in service.listed("tags", limit=2, **params)}


def rename(service, old, new, **more):
    return service.call("POST", "/v1/tags/rename", {"tags": old, "to": new}, **more)


def test_no_list_or_completion_shows_another_users_private_tags(service):
    service.save(post("ann", "r9", "a secret", private=True))
    for _ in "before a refit", "after one":
        assert counts(service, user="ann") == {"a": 4, "b": 2, "c": 3, "secret": 1}
        assert service.tags(user="ann", prefix="SEC") == ["secret"]
        for other in {"user": "bob"}, {}:
            assert list(counts(service, **other).items()) == [("a", 3), ("b", 2), ("c", 3)]
            assert service.tags(prefix="sec", **other) == []
            assert "secret" not in str(service.listed("posts", **other))
        service.refit()


def test_merging_tags(service):
    service.save(post("dee", "r9", "b", private=True))
    assert rename(service, ["A", "b"], "letters") == {"changed": 5}
    assert set(service.tags(user="cy")) == {"c"}
    assert "letters" in service.tags(user="ann")
    service.refit()
    assert counts(service) == {"c": 3, "letters": 4}
    assert service.listed("posts", user="ann", resource="r1")[0]["tags"] == ["letters"]
    assert service.listed("posts", user="dee")[0]["private"]
    assert rename(service, ["c"], "C") == {"changed": 3}
    service.refit()
    assert counts(service) == {"C": 3, "letters": 4}


@pytest.mark.parametrize(("old", "new"), [([" "], "x"), (["a"], " "), ([], "x")])
def test_a_blank_name_renames_nothing(server, old, new):
    rename(server, old, new, status=422)


def test_renaming_a_listed_tag_keeps_its_entry(local, tmp_path):
    entries = [{"tag": "a", "aliases": ["alpha"], "id": "Q1"}, "b", "c", "unused"]
    tw.train(POSTS, "popular", vocabulary=entries, closed=True).save(tmp_path / "model.tw")
    service = local(tmp_path / "model.tw")
    service.save(post("dee", "r9", "alpha"))
    assert rename(service, ["a"], "first") == {"changed": 4}
    rename(service, ["b", "unused"], "c")
    service.refit()
    assert counts(service) == {"c": 5, "first": 4}
    assert service.tags(prefix="alp") == ["first"]
    assert tw.load(tmp_path / "model.tw").vocabulary.canonical("Q1") == "first"
    rename(service, ["first"], "a")
    service.refit()
    assert counts(service) == {"a": 4, "c": 5}


def test_a_moderator_retags_and_deletes_a_resource_whoever_posted_it(service):
    service.save(post("dee", "r3", "mine", private=True))
    body = {"resource": "r3", "tags": ["bird"]}
    assert service.call("POST", "/v1/resources/retag", body) == {"changed": 3}
    service.refit()
    assert counts(service) == {"a": 3, "b": 2, "bird": 2, "c": 1}
    for query in "", "resource=+", "resource=r3&user=bob":
        service.call("DELETE", f"/v1/resources?{query}", status=422)
    assert service.call("DELETE", "/v1/resources?resource=r3") == {"forgotten": 3}
    assert "bird" not in service.tags(user="dee")
