"""What the commands that serve a page have in common. The modules here need the extra `serve`."""

from collections.abc import Iterator
from contextlib import contextmanager

import tagweave as tw

_EXTRA = ("fastapi", "fastapi_offline", "prometheus_client", "pydantic", "starlette", "uvicorn")


@contextmanager
def needing_extra(feature: str) -> Iterator[None]:
    """Turn an import that fails for lack of the extra `serve` into a message that says so."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA:
            raise
        raise tw.TagweaveError(
            f"{feature} needs {error.name}, which comes with the extra `serve`: "
            "in tagweave's folder, run pip install '.[serve]'"
        ) from error
