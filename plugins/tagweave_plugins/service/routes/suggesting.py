"""Suggestions and completions."""

from typing import Annotated, Any

from fastapi import Body, FastAPI
from fastapi.responses import JSONResponse

from tagweave_plugins.service import schemas
from tagweave_plugins.service.answers import Batcher, answer_all
from tagweave_plugins.service.replica import Replica
from tagweave_plugins.service.routes.parameters import example_user


def add_suggesting(app: FastAPI, replica: Replica, batcher: Batcher) -> None:
    example = example_user(replica.store.state().one_person) | {"title": "Baking bread"}
    one: Any = schemas.with_fields(schemas.Query, replica.columns, example)
    many: Any = schemas.batch_of(one)

    @app.post("/v1/suggest", response_model=schemas.Answer)
    async def suggest(query: one) -> JSONResponse:
        """The best tags for one query, best first."""
        return JSONResponse(await batcher.answer(query))

    @app.post("/v1/suggest-batch", response_model=schemas.Answers)
    def suggest_batch(
        queries: Annotated[many, Body(embed=True, examples=[[example]])],
    ) -> JSONResponse:
        """The best tags for each of many queries."""
        return JSONResponse({"results": answer_all(replica.current(), queries)})
