"""Writing files whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tagweave.errors import TagweaveError


def check_output(path: Path, *inputs: Path) -> None:
    """Refuse, before long work, an output that cannot be written or that is one of the inputs."""
    if not path.resolve().parent.is_dir():
        raise TagweaveError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise TagweaveError(f"cannot write {path}: it is not a regular file")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise TagweaveError(f"cannot write {path}: it is also the input")


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[IO[bytes]]:
    """A binary file that replaces `path` whole when the block ends, or not at all.

    A file that is replaced keeps its permissions. A new `private` one is its owner's alone.
    """
    target = Path(path).resolve()
    check_output(Path(path))
    mode = target.stat().st_mode & 0o777 if target.exists() else 0o600 if private else 0o666
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise TagweaveError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if draft.exists():
            draft.unlink()
