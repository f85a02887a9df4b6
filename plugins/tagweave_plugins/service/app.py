"""The routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Body, Depends, FastAPI, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import Discriminator, Field, Tag

import tagweave as tw
from tagweave_plugins.service import schemas
from tagweave_plugins.service.answers import Batcher, answer_all
from tagweave_plugins.service.live import LiveModel
from tagweave_plugins.service.refits import Refits
from tagweave_plugins.service.store import StoreError
from tagweave_plugins.shared.web.site import problem, set_up

_PAGE = Path(__file__).with_name("page")
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": schemas.Problem, "description": "Refused. Nothing has changed."},
    503: {"model": schemas.Problem, "description": "The store failed. Send the change again."},
}


def create_app(live: LiveModel, *, refit_after: float, token: str | None) -> FastAPI:
    """The application, which refits `live` while it runs and closes it afterwards."""
    refits = Refits(live, refit_after)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        refits.start()
        yield
        refits.stop()
        live.close()

    app = FastAPIOffline(
        title="tagweave",
        version=version("tagweave"),
        summary="Tag suggestions that learn from each post. The caller vouches for `user`.",
        lifespan=lifespan,
        redoc_url=None,
        static_url="/docs",
        # The guards check the token. This only tells the OpenAPI page to ask for it.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],
        responses=_PROBLEMS,
        exception_handlers={StoreError: _unavailable},
    )
    set_up(app, _PAGE, token=token)
    _add_suggesting(app.router, live)
    _add_learning(app.router, live, refits)

    @app.get("/healthz")
    async def health() -> schemas.Health:
        """The model, the number of posts, and the last refit."""
        running, last, model = refits.running, refits.last, live.model
        return schemas.Health(
            status="degraded" if last and last.error else "ok",
            model=model.spec,
            one_person=live.one_person,
            posts=model.post_count,
            pending=live.pending,
            refitting=running,
            last_refit=last,
        )

    return app


def _add_suggesting(router: APIRouter, live: LiveModel) -> None:
    batcher = Batcher(lambda: live.model)
    one: Any = schemas.with_fields(schemas.Query, live.fields)

    @router.post("/v1/suggest", response_model=schemas.Answer)
    async def suggest(query: one) -> JSONResponse:
        """The best tags for one query, best first."""
        return JSONResponse(await batcher.answer(query))

    many: Any = _batch_of(one)

    @router.post("/v1/suggest-batch", response_model=schemas.Answers)
    def suggest_batch(queries: Annotated[many, Body(embed=True)]) -> JSONResponse:
        """The best tags for each of many queries."""
        return JSONResponse({"results": answer_all(live.model, queries)})


def _add_learning(router: APIRouter, live: LiveModel, refits: Refits) -> None:
    one: Any = schemas.with_fields(schemas.Post, live.fields)
    one_or_many: Any = Annotated[
        Annotated[one, Tag("post")] | Annotated[_batch_of(one), Tag("posts")],
        Discriminator(lambda body: "posts" if isinstance(body, list) else "post"),
    ]

    @router.post("/v1/posts", response_model=schemas.Saved)
    def save_posts(posts: Annotated[one_or_many, Body()]) -> dict[str, Any]:
        """Learn one confirmed post, or a list. They are on disk before this answers."""
        listed = posts if isinstance(posts, list) else [posts]
        rows = [post.model_dump(by_alias=True, exclude_none=True) for post in listed]
        saved = live.learn(rows) if rows else []
        refits.schedule(urgent=live.model.overdue)
        return {"saved": saved}

    @router.delete("/v1/posts", dependencies=[Depends(_check_unambiguous)])
    def forget_posts(
        user: Annotated[str | None, fastapi.Query(min_length=1)] = None,
        resource: Annotated[str | None, fastapi.Query(min_length=1)] = None,
    ) -> schemas.Forgotten:
        """Forget one post or, without `resource`, all of a user's."""
        count = live.forget(user, resource)
        refits.schedule(urgent=count > 0)
        return schemas.Forgotten(forgotten=count)


def _batch_of(item: Any) -> Any:
    return Annotated[list[item], Field(max_length=schemas.MAX_BATCH, fail_fast=True)]


async def _check_unambiguous(request: Request) -> None:
    """A `resource` that went unnoticed would have all of the user's posts forgotten."""
    for name in request.query_params:
        if name not in ("user", "resource"):
            raise tw.DataError(tw.unknown("parameter", name[:100], ["user", "resource"]))
        if len(request.query_params.getlist(name)) > 1:
            raise tw.DataError(f"{name} is given more than once")
    if await request.body():
        raise tw.DataError("user and resource go in the address, and a DELETE has no body")


async def _unavailable(_: Request, error: StoreError) -> JSONResponse:
    return problem(503, str(error))
