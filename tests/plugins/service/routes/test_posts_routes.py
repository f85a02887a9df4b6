from datetime import UTC, datetime

import pytest

import tagweave as tw
from helpers import POSTS, post
from tagweave_plugins.service.store import rows
from tagweave_plugins.service.store.database import StoreError


def test_an_id_is_the_same_however_its_accents_are_typed(service):
    service.save(post("zoe\u0308", "cafe\u0301.pdf", "gone"))
    assert service.delete(user="zoe\u0308", resource="cafe\u0301.pdf") == 1
    service.refit()
    assert "gone" not in service.tags(user="bob")


def test_a_private_post_stays_private_until_it_is_published(service):
    service.save(post("ann", "r9", "secret", private=True))
    for said, is_public in ({}, False), ({"private": None}, False), ({"private": False}, True):
        service.save(post("ann", "r9", "secret", **said))
        service.refit()
        assert ("secret" in service.tags(user="bob")) is is_public


def test_the_later_of_two_posts_in_a_list_replaces_the_earlier(service):
    service.save([post("ann", "r9", "x", private=True, title="old"), post("ann", "r9", "y", 7)])
    (saved,) = service.listed("posts", user="ann", resource="r9")
    assert saved == post("ann", "r9", "y", "1970-01-01T00:00:07+00:00", private=True)


def test_a_post_without_a_time_is_from_now_unless_none_has_one(service, local, tmp_path):
    service.save([post("ann", "r8", "x", 7.25), post("ann", "r9", "x")])
    now = pytest.approx(datetime.now(UTC).timestamp(), abs=60)
    assert service.replica.current().posts.time[-2:].tolist() == [7.25, now]
    tw.train([post("ann", "r1", "a")], "popular").save(tmp_path / "untimed.tw")
    untimed = local(tmp_path / "untimed.tw")
    untimed.save(post("ann", "r9", "x"))
    assert not untimed.replica.current().posts.has_times


def test_what_cannot_be_stored_is_not_learned(service, monkeypatch):
    def put(db, written):
        real(db, written)
        raise StoreError("the disk is full")

    real = rows.put
    monkeypatch.setattr(rows, "put", put)
    assert "full" in service.save(post("ann", "r9", "x"), status=503)["detail"]
    assert service.listed("posts", resource="r9") == []
    assert not service.replica.current().stale


def test_pages_list_each_post_once_though_others_change(local, model_path, new_store):
    service = local(model_path, new_store())
    service.save([post("dee", f"n{n}", "x", private=n % 2 == 0) for n in range(20)])
    first = service.call("GET", "/v1/posts?user=dee&limit=7")
    service.delete(user="dee", resource=first["posts"][-1]["resource"])
    rest = service.listed("posts", user="dee", limit=7, after=first["next"])
    assert sorted(int(row["resource"][1:]) for row in first["posts"] + rest) == list(range(20))
    assert service.listed("posts", resource="n2") == []
    assert not any(row["private"] for row in service.listed("posts"))
    service.save(rest)  # What is listed can be saved again as it is.


@pytest.mark.parametrize("query", ["usr=ann", "user=+", "limit=0", "limit=1001", "after=x"])
def test_an_unclear_listing_is_refused(server, query):
    server.call("GET", f"/v1/posts?{query}", status=422)


@pytest.mark.parametrize("user", [None, "ann"])
def test_the_first_post_says_whether_a_vocabularys_collection_has_users(local, tmp_path, user):
    tw.train(None, "tag_match", vocabulary=["bread"]).save(tmp_path / "model.tw")
    service = local(tmp_path / "model.tw")
    service.save(post(user, "r1", "rye"))
    service.save(post(None if user else "ann", "r2", "x"), status=422)
    service.refit()
    assert service.health()["one_person"] is (user is None)
    assert service.delete(resource="r1", **{"user": user} if user else {}) == 1
    service.refit()
    assert service.listed("tags") == [{"tag": "bread", "posts": 0}]


@pytest.mark.parametrize("user", [None, "ann"])
def test_every_example_in_the_api_description_works(local, tmp_path, user):
    tw.train([{**row, "user": user} for row in POSTS], "popular").save(tmp_path / "model.tw")
    service = local(tmp_path / "model.tw")
    description = service.call("GET", "/openapi.json")

    def example(schema):
        if "$ref" in schema and "examples" not in schema:
            return example(description["components"]["schemas"][schema["$ref"].split("/")[-1]])
        if "examples" in schema:
            return schema["examples"][0]
        return {name: example(part) for name, part in schema["properties"].items()}

    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            given = [p for p in operation.get("parameters", []) if "examples" in p]
            params = {p["name"]: next(iter(p["examples"].values()))["value"] for p in given}
            body = operation.get("requestBody")
            body = body and example(body["content"]["application/json"]["schema"])
            service.call(method, path, body, params=params)
