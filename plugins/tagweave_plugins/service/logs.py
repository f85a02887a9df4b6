"""The service's log, which holds no users' text."""

import traceback
from datetime import UTC, datetime
from pathlib import Path

import tagweave as tw
from tagweave_plugins.service.store.database import StoreError


def log(message: str) -> None:
    tw.notice(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {message}")


def describe(error: BaseException) -> str:
    """An error's type and where it was raised. Its message may quote a post, and is left out."""
    if isinstance(error, StoreError | tw.ModelFileError):
        return str(error)
    frames = reversed(traceback.extract_tb(error.__traceback__)[-4:])
    places = ", from ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    reason = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
    return f"{type(error).__name__}{reason} at {places}"
