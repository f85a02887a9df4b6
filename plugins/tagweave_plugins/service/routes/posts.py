"""Saving, deleting and listing a person's posts."""

from typing import Annotated, Any

from fastapi import Body, FastAPI, Query
from pydantic import Discriminator, Tag

import tagweave as tw
from tagweave_plugins.service import schemas
from tagweave_plugins.service.replica import Replica
from tagweave_plugins.service.routes.parameters import (
    Limit,
    example_user,
    id_parameter,
    only,
    parsed_id,
)
from tagweave_plugins.service.store import posts, rows


def add_posts(app: FastAPI, replica: Replica) -> None:
    store = replica.store
    someone = example_user(store.state().one_person)
    example = someone | {"resource": "42", "title": "Baking bread", "tags": ["bread"]}
    one: Any = schemas.with_fields(schemas.Post, replica.columns, example)
    one_or_many: Any = Annotated[
        Annotated[one, Tag("post")] | Annotated[schemas.batch_of(one), Tag("posts")],
        Discriminator(lambda body: "posts" if isinstance(body, list) else "post"),
    ]
    user_id: Any = id_parameter(someone.get("user"))
    resource_id: Any = id_parameter("42")
    any_id: Any = id_parameter()

    @app.post("/v1/posts", response_model=schemas.Saved)
    def save_posts(body: Annotated[one_or_many, Body(examples=[example])]) -> dict[str, Any]:
        """Learn one confirmed post, or a list. They are on disk before this answers."""
        listed = body if isinstance(body, list) else [body]
        saved = rows.parse(post.model_dump(by_alias=True, exclude_none=True) for post in listed)
        if saved:
            with store.writing() as transaction:
                posts.Edit(transaction).save(saved)
        return {"saved": saved}

    @app.delete("/v1/posts", dependencies=[only("user", "resource")])
    def forget_posts(user: user_id = None, resource: resource_id = None) -> schemas.Forgotten:
        """Forget one post or, without `resource`, all of a user's."""
        owner, named = parsed_id("user", user), parsed_id("resource", resource)
        with store.writing() as transaction:
            posts.check_users(transaction.state.one_person, named=bool(owner))
            if not (owner or named):
                raise tw.DataError("name the resource to forget")
            return schemas.Forgotten(forgotten=posts.Edit(transaction).delete(owner or "", named))

    @app.get("/v1/posts", dependencies=[only("user", "resource", "limit", "after")])
    def list_posts(
        user: user_id = None,
        resource: any_id = None,
        limit: Limit = 100,
        after: Annotated[str, Query(pattern="^([0-9a-f]{64})?$")] = "",
    ) -> schemas.Posts:
        """A user's posts, private ones included. Without `user`, the public posts."""
        owner, named = parsed_id("user", user), parsed_id("resource", resource)
        if store.state().one_person:
            posts.check_users(True, named=bool(owner))
            owner = ""
        found, cursor = posts.page(store, owner, named, after=after, limit=limit)
        return schemas.Posts(posts=found, next=cursor)
