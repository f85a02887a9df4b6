"""The stored model, and the model file that mirrors it."""

import hashlib
import os
import shutil
from pathlib import Path

import sqlalchemy as sa

import tagweave as tw
from tagweave_plugins.service.store.database import Transaction
from tagweave_plugins.service.store.tables import files, pieces

_PIECE_BYTES = 4 * 2**20


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise tw.ModelFileError(f"cannot open {path}: {error.strerror}") from error


def upload(transaction: Transaction, path: Path) -> str:
    """Make the model in this file the stored one, and give its digest."""
    digest = file_digest(path)
    if digest != transaction.state.model:
        transaction.db.execute(pieces.delete())
        with path.open("rb") as file:
            for place, data in enumerate(iter(lambda: file.read(_PIECE_BYTES), b"")):
                piece = {"place": place, "digest": digest, "data": data}
                transaction.db.execute(pieces.insert(), piece)
        transaction.set(model=digest)
    remember(transaction, digest, seed=False)
    return digest


def download(db: sa.Connection, digest: str, path: Path) -> None:
    """Write the stored model to `path`. If another has taken its place, write nothing."""
    query = sa.select(pieces.c.data).where(pieces.c.digest == digest).order_by(pieces.c.place)
    with db.execute(query.execution_options(yield_per=1)) as found:
        if first := found.fetchone():
            with tw.atomic_write(path, private=True) as file:
                file.write(first.data)
                file.writelines(piece.data for piece in found)


def remember(transaction: Transaction, digest: str, *, seed: bool) -> None:
    if seed not in _roles(transaction, digest):
        transaction.db.execute(files.insert().values(digest=digest, seed=seed))


def is_known(transaction: Transaction, digest: str) -> bool:
    """Whether the store has seen all that this model file holds."""
    return bool(_roles(transaction, digest))


def is_own(transaction: Transaction, digest: str) -> bool:
    """Whether this file is the current one, or only an older one that a refit made."""
    return digest == transaction.state.file or _roles(transaction, digest) == {False}


def _roles(transaction: Transaction, digest: str) -> set[bool]:
    return set(transaction.db.scalars(sa.select(files.c.seed).where(files.c.digest == digest)))


def mirror(transaction: Transaction, draft: Path, path: Path) -> bool:
    """Move `draft`, a copy of the stored model, to `path`, unless an unknown file is there.

    The transaction keeps another worker from putting an older model there at the same time.
    """
    if path.exists():
        if not is_known(transaction, file_digest(path)):
            return False
        shutil.copymode(path, draft)
    digest = file_digest(draft)
    draft.replace(path)
    _sync(path.parent)
    transaction.db.execute(files.delete().where(~files.c.seed, files.c.digest != digest))
    transaction.set(file=digest)
    return True


def replaced_file(path: Path) -> str:
    return (
        f"{path} was replaced by a model that the store does not know, so the service leaves it "
        "alone and goes on with the stored one. Start once with --accept-model to take it in"
    )


def _sync(folder: Path) -> None:
    """Make a renaming outlast a power cut. Only POSIX can open a folder for that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
