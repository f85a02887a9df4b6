"""The routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Body, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from pydantic import Discriminator, Field, Tag

import tagweave as tw
from tagweave_plugins.service import schemas
from tagweave_plugins.service.answers import Batcher, answer_all
from tagweave_plugins.service.guards import Guards
from tagweave_plugins.service.live import LiveModel
from tagweave_plugins.service.refits import Refits
from tagweave_plugins.service.store import StoreError

_PAGE = Path(__file__).with_name("page")
_POLICY = {"content-security-policy": "default-src 'self'; img-src data:; form-action 'none'"}
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": schemas.Problem, "description": "Refused. Nothing has changed."},
    503: {"model": schemas.Problem, "description": "The store failed. Send the change again."},
}


def create_app(
    live: LiveModel, *, refit_after: float, loopback: bool, token: str | None
) -> FastAPI:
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
        exception_handlers={tw.TagweaveError: _refused, RequestValidationError: _invalid},
    )
    app.add_middleware(Guards, loopback=loopback, token=token)
    _add_suggesting(app.router, live)
    _add_learning(app.router, live, refits)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html", headers=_POLICY)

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


async def _refused(_: Request, error: tw.TagweaveError) -> JSONResponse:
    if isinstance(error, tw.DataError | tw.SpecError):
        return _problem(422, str(error))
    tw.notice(str(error))
    return _problem(503 if isinstance(error, StoreError) else 500, str(error))


async def _invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    # The usual answer repeats the input, which may be huge, or a NaN that JSON cannot hold.
    reasons = (
        f"{'.'.join(str(step)[:100] for step in found['loc'])}: {found['msg']}"
        for found in error.errors()[:5]
    )
    return _problem(422, "; ".join(reasons))


def _problem(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)
