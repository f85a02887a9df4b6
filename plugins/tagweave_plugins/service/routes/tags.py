"""The list of tags, and a moderator's changes to everyone's posts."""

import heapq
from typing import Annotated

from fastapi import FastAPI, Query

import tagweave as tw
from tagweave_plugins.service import schemas
from tagweave_plugins.service.replica import Replica
from tagweave_plugins.service.routes.parameters import Limit, only, parsed_id
from tagweave_plugins.service.store.posts import Edit


def add_tags(app: FastAPI, replica: Replica) -> None:
    store = replica.store

    @app.get("/v1/tags", dependencies=[only("user", "limit", "after")])
    def list_tags(
        user: Annotated[str | None, Query(min_length=1)] = None,
        limit: Limit = 100,
        after: str = "",
    ) -> schemas.TagCounts:
        """The tags that can be suggested to a user, or to anyone, in the order of their names."""
        counts, start = replica.current().tag_counts(parsed_id("user", user)), tw.tag_key(after)
        later = ((key, tag) for tag in counts if (key := tw.tag_key(tag)) > start)
        tags = [tag for _, tag in heapq.nsmallest(limit + 1, later)]
        return schemas.TagCounts(
            tags=[schemas.TagCount(tag=tag, posts=counts[tag]) for tag in tags[:limit]],
            next=tags[limit - 1] if len(tags) > limit else None,
        )

    @app.post("/v1/tags/rename")
    def rename_tags(renaming: schemas.Renaming) -> schemas.Changed:
        """Rename a tag, or merge several into one, in everyone's posts."""
        old, (new,) = _parsed_tags(renaming.tags), _parsed_tags([renaming.to])
        vocabulary = replica.current().vocabulary
        with store.writing() as transaction:
            return schemas.Changed(changed=Edit(transaction).rename(old, new, vocabulary))

    @app.post("/v1/resources/retag")
    def retag_resource(retagging: schemas.Retagging) -> schemas.Changed:
        """Give these tags to every post of a resource, whoever made it."""
        resource, tags = parsed_id("resource", retagging.resource), _parsed_tags(retagging.tags)
        with store.writing() as transaction:
            return schemas.Changed(changed=Edit(transaction).retag(resource, tags))

    @app.delete("/v1/resources", dependencies=[only("resource")])
    def forget_resource(
        resource: Annotated[str, Query(min_length=1, openapi_examples={"42": {"value": "42"}})],
    ) -> schemas.Forgotten:
        """Forget every post of a resource, whoever made it."""
        named = parsed_id("resource", resource)
        with store.writing() as transaction:
            return schemas.Forgotten(forgotten=Edit(transaction).delete(None, named))


def _parsed_tags(tags: list[str]) -> list[str]:
    if all(map(tw.is_blank, tags)):
        raise tw.DataError("name a tag that is not blank")
    return list(tw.parse_posts([{"resource": "any", "tags": tags}])[0]["tags"])
