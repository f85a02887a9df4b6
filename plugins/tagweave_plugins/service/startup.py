"""Bringing the store and the model file together, once, before any worker starts."""

from contextlib import suppress
from pathlib import Path
from time import time

import tagweave as tw
from tagweave_plugins.service.store import models, seeding
from tagweave_plugins.service.store.database import Store, Transaction


def default_store(model: Path) -> Path:
    """MODEL.sqlite. A model has one store, whether it is reached through a link or not."""
    if not model.is_symlink():
        return Path(f"{model}.sqlite")
    by_target, by_link = Path(f"{model.resolve()}.sqlite"), Path(f"{model}.sqlite")
    if by_target.exists() and by_link.exists() and not by_target.samefile(by_link):
        raise tw.TagweaveError(
            f"{model} is a link, and both {by_link} and {by_target} are its store. "
            "Name the one to go on with in --store"
        )
    store, other = (by_link, by_target) if by_link.exists() else (by_target, by_link)
    # This second link keeps the store when the first is pointed at a newer model.
    with suppress(FileExistsError):
        other.symlink_to(store.resolve())
    return store


def prepare(
    store: Store, model: Path | None, folder: Path, *, mirrored: bool, accept_model: bool
) -> None:
    """Take the model file in if it is wanted, or else bring a `mirrored` one up to date."""
    with store.opening() as transaction:
        state = transaction.state
        is_needed = accept_model or not state.seeded
        if model is None:
            if is_needed:
                raise tw.TagweaveError(f"name a model file for the store {store.name} to take in")
            return
        digest = models.file_digest(model) if is_needed or model.exists() else None
        # Until the service has rewritten the file, training it again is plainly meant to count.
        is_wanted = is_needed or (mirrored and not state.refits)
        if digest and is_wanted and not models.is_own(transaction, digest):
            seeding.take_in(transaction, model, folder, accepted=accept_model)
        elif digest and not models.is_known(transaction, digest):
            tw.notice(f"{models.replaced_file(model)}.")
            if mirrored:
                transaction.set(error=models.replaced_file(model), finished=time(), seconds=0)
        elif mirrored:
            _bring_up_to_date(transaction, model, digest, folder / "draft")


def _bring_up_to_date(
    transaction: Transaction, model: Path, digest: str | None, draft: Path
) -> None:
    state = transaction.state
    if state.error == models.replaced_file(model):
        transaction.set(error=None)
    # A seed stands for the stored model until the first refit, though their bytes may differ.
    if digest == state.model or (digest == state.file and state.fitted == state.seeded):
        return
    models.download(transaction.db, state.model, draft)
    models.mirror(transaction, draft, model)
    tw.notice(f"{model} was behind the store, and has been brought up to date.")
