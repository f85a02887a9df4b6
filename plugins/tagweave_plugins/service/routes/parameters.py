"""Parameters in the address."""

from typing import Annotated, Any, overload

from fastapi import Depends, Query, Request

import tagweave as tw
from tagweave_plugins.service.schemas import MAX_BATCH

Limit = Annotated[int, Query(ge=1, le=MAX_BATCH, description="How many at most.")]


def example_user(one_person: bool | None) -> dict[str, str]:
    """The user in the examples on /docs, which have to work when they are tried."""
    return {} if one_person else {"user": "ada"}


def id_parameter(example: str | None = None) -> Any:
    examples: Any = {example: {"value": example}} if example else None
    return Annotated[str | None, Query(min_length=1, openapi_examples=examples)]


@overload
def parsed_id(name: str, value: str) -> str: ...
@overload
def parsed_id(name: str, value: None) -> None: ...
def parsed_id(name: str, value: str | None) -> str | None:
    """An id that is given must not be blank, or it would widen the request."""
    if value is not None and not tw.parse_id(value):
        raise tw.DataError(f"{name} is empty")
    return None if value is None else tw.parse_id(value)


def only(*names: str) -> Any:
    """A dependency that refuses any other parameter, a repeated one, and a body.

    A misspelt `resource` that went unnoticed would have all of a user's posts deleted.
    """

    async def check(request: Request) -> None:
        for name in request.query_params:
            if name not in names:
                raise tw.DataError(tw.unknown("parameter", name[:100], names))
            if len(request.query_params.getlist(name)) > 1:
                raise tw.DataError(f"{name} is given more than once")
        if await request.body():
            raise tw.DataError(f"parameters go in the address, and a {request.method} has no body")

    return Depends(check)
