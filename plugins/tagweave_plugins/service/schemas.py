"""What requests and answers look like, and how large they may be."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model

MAX_BATCH = 1_000

_number_as_text = BeforeValidator(lambda value: str(value) if type(value) is int else value)

# Percent-encoded, the longest user and resource still fit in the address of a DELETE.
User = Annotated[str, Field(min_length=1, max_length=500), _number_as_text]
Resource = Annotated[str, Field(max_length=4_000), _number_as_text]
Text = Annotated[str, Field(max_length=100_000)]
Tag = Annotated[str, Field(max_length=1_000)]
Tags = Annotated[list[Tag], Field(max_length=5_000, fail_fast=True)]


class _Request(BaseModel):
    # Were unknown fields ignored, a misspelt `private` would publish a post.
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class _Native(_Request):
    user: User | None = Field(None, description="Absent in a one-person collection.")
    resource: Resource | None = Field(None, description="An id or a URL.")
    title: Text | None = None
    description: Text | None = None
    url: Text | None = Field(None, description="The address, where `resource` is an id.")
    time: Annotated[str, Field(max_length=100)] | float | None = Field(
        None, description="ISO 8601 or epoch time."
    )
    private: bool | None = Field(None, description="A private post serves its own user alone.")


class Post(_Native):
    """What a person has saved. It replaces their earlier post of the same resource."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"user": "ada", "resource": "42", "tags": ["bread"]}]}
    )

    tags: Tags = Field(min_length=1)


class Options(_Request):
    n: int = Field(5, ge=1, le=1_000, description="How many tags at most.")
    min_score: float = Field(0, ge=0)
    allow: Tags | None = Field(None, description="Suggest only these.")
    deny: Tags | None = Field(None, description="Never suggest these.")
    explain: bool = Field(False, description="Add the named parts of each score.")


class Query(Options, _Native):
    """A post in the making, and which suggestions are wanted for it."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"user": "ada", "title": "Baking bread"}]}
    )

    tags: Tags | None = Field(None, description="Those already chosen.")


R = TypeVar("R", bound=_Native)


def with_fields(request: type[R], names: Iterable[str]) -> type[R]:
    """The same request, which may also have the other columns that a model's posts have."""
    added: dict[str, Any] = {
        f"column_{place}": (Text | None, Field(None, alias=name))
        for place, name in enumerate(names)
        if name not in request.model_fields
    }
    return create_model(request.__name__, __base__=request, __doc__=request.__doc__, **added)


class Suggestion(BaseModel):
    tag: str
    score: float
    parts: dict[str, float] | None = Field(None, description="Only with `explain`.")


class Answer(BaseModel):
    suggestions: list[Suggestion]


class Answers(BaseModel):
    results: list[Answer] = Field(description="One for each query, in order.")


class Key(BaseModel):
    user: str | None = None
    resource: str = Field(description="For a post that came without one, the one it was given.")


class Saved(BaseModel):
    saved: list[Key]


class Forgotten(BaseModel):
    forgotten: int = Field(description="How many posts there were.")


class Refit(BaseModel):
    finished: datetime
    seconds: float
    error: str | None


class Health(BaseModel):
    status: Literal["ok", "degraded"] = Field(description="Degraded if the last refit failed.")
    model: str = Field(description="The recommender's spec.")
    one_person: bool
    posts: int
    pending: int = Field(description="Changes that wait in the store for a refit.")
    refitting: bool
    last_refit: Refit | None


class Problem(BaseModel):
    detail: str
