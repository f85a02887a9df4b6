"""How the service is doing: for people, for probes and for Prometheus."""

from datetime import UTC, datetime

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST

from tagweave_plugins.service import schemas
from tagweave_plugins.service.metrics import Metrics
from tagweave_plugins.service.replica import Replica
from tagweave_plugins.service.store.changes import count_pending
from tagweave_plugins.service.store.database import State, StoreError
from tagweave_plugins.shared.web.site import problem


def add_status(app: FastAPI, replica: Replica, metrics: Metrics) -> None:
    @app.get("/healthz")
    def health() -> schemas.Health:
        """The model, the number of posts, and the last refit."""
        state = replica.store.state()
        pending = count_pending(replica.store, state)
        # Once nothing is pending, the next answer must come from the refitted model.
        model = replica.current() if pending or state.holder else replica.refresh()
        return schemas.Health(
            status="degraded" if state.error else "ok",
            model=model.spec,
            one_person=bool(state.one_person),
            only_user=replica.only_user,
            posts=model.post_count,
            pending=pending,
            refitting=state.holder is not None,
            last_refit=_last_refit(state),
        )

    @app.get("/livez")
    async def live() -> schemas.Probe:
        """Whether this server answers at all. It needs no token."""
        return schemas.Probe()

    @app.get("/readyz", response_model=schemas.Probe)
    def ready() -> schemas.Probe | Response:
        """Whether this server can reach its store and is up to date. It needs no token."""
        try:
            replica.current()
        except StoreError:
            return problem(503, "the store cannot be reached")
        return schemas.Probe()

    @app.get("/metrics", response_class=Response)
    def prometheus() -> Response:
        """Figures in Prometheus's text format."""
        return Response(metrics.as_text(), media_type=CONTENT_TYPE_LATEST)


def _last_refit(state: State) -> schemas.Refit | None:
    if state.finished is None:
        return None
    finished = datetime.fromtimestamp(state.finished, UTC)
    return schemas.Refit(finished=finished, seconds=state.seconds, error=state.error)
