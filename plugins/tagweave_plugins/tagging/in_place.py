"""Replacing a source's files so that nothing is lost, and putting them back."""

from __future__ import annotations

import hashlib
import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import tagweave as tw
from tagweave_plugins.tagging.record import Entry, Key, Record, Status, holding, record_folder

Stamp: TypeAlias = tuple[int, int, int, int]

KEPT_RUNS = 10
_MANIFEST = "manifest.json"


class Outcome(NamedTuple):
    """The files that were replaced, and those left alone because something else changed them."""

    replaced: list[Path]
    left_alone: list[Path]


class _ChangedError(Exception):
    """Abandons the writing of a file."""


def stamp(path: Path) -> Stamp | None:
    """Numbers that change whenever the file does. None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def stamps(source: Path) -> dict[Path, Stamp | None]:
    """The stamp of a file, or of each file in a folder that is not hidden."""
    if not source.is_dir():
        return {source: stamp(source)}
    found: dict[Path, Stamp | None] = {}
    for parent, folders, names in os.walk(source):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = [Path(parent, name) for name in names if not name.startswith(".")]
        found |= {path: stamp(path) for path in paths}
    return found


def replace(
    source: Path,
    folder: Path,
    contents: Mapping[Path, bytes],
    expected: Mapping[Path, Stamp | None],
    guesses: Mapping[Key, Entry],
) -> Outcome:
    """Give files their new contents, unless their stamps are no longer the `expected` ones.

    The old contents are first saved in the record's `folder`, with the `guesses` that this run
    adds or removes. So whenever the run is killed, each file is whole and can be put back.
    """
    fresh = {path: new for path, new in contents.items() if stamp(path) == expected.get(path, ())}
    if fresh:
        _back_up(source, folder, fresh, guesses)
    replaced = _write(fresh, expected, "Writing")
    for old in _backups(folder)[:-KEPT_RUNS]:
        old.unlink()
    return Outcome(replaced, sorted(contents.keys() - set(replaced)))


def undo(source: Path) -> Outcome:
    """Put back the bytes that the last run replaced, in the files that nobody has edited since."""
    if _backups(folder := record_folder(source)):
        with holding(folder):
            if outcome := _undo(source, folder):
                return outcome
    raise tw.TagweaveError(f"there is nothing to undo in {source}")


def _undo(source: Path, folder: Path) -> Outcome | None:
    while backups := _backups(folder):
        contents, expected, edited, guesses = _restorable(source, backups[-1])
        if contents:
            # A guess that goes with the undo was not rejected, and one that returns is still one.
            record = Record.load(folder)
            for key, touched in guesses.items():
                entry = record.entries.get(key, touched)
                record.entries[key] = entry.marking(touched.tags, Status.WRITING)
            record.save(folder)
        elif edited:
            return Outcome([], edited)
        restored = _write(contents, expected, "Restoring")
        backups[-1].unlink()
        if contents:  # Otherwise that run was killed before it changed anything.
            return Outcome(restored, sorted({*edited, *contents} - set(restored)))
    return None


def _write(
    contents: Mapping[Path, bytes], expected: Mapping[Path, Stamp | None], description: str
) -> list[Path]:
    def written(path: Path) -> bool:
        try:
            with tw.atomic_write(path) as file:
                file.write(contents[path])
                # The slow part comes before the last look, so that the file is replaced just after.
                file.flush()
                os.fsync(file.fileno())
                if stamp(path) != expected[path]:
                    raise _ChangedError
        except _ChangedError:
            return False
        return True

    replaced = []
    with tw.progress(description, len(contents)) as advance:
        for path, done in zip(contents, tw.parallel(written, contents), strict=True):
            replaced += [path] * done
            advance(1)
    return replaced


def _backups(folder: Path) -> list[Path]:
    """The runs that can be undone, oldest first."""
    return sorted(folder.glob("undo-" + "[0-9]" * 6 + ".zip"))


def _back_up(
    source: Path, folder: Path, contents: Mapping[Path, bytes], guesses: Mapping[Key, Entry]
) -> None:
    """Save an ordinary zip of the files as they are, with the digests of what they will be."""
    number = max((int(path.stem[-6:]) for path in _backups(folder)), default=0) + 1
    names = {path: path.relative_to(source).as_posix() for path in contents}
    manifest = {
        "written": {names[path]: _digest(content) for path, content in contents.items()},
        "guesses": [[*key, entry.title, list(entry.tags)] for key, entry in guesses.items()],
    }
    with (
        tw.atomic_write(folder / f"undo-{number:06}.zip", private=True) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_MANIFEST, json.dumps(manifest))
        for place, path in enumerate(contents):
            archive.writestr(str(place), path.read_bytes())


def _restorable(
    source: Path, backup: Path
) -> tuple[dict[Path, bytes], dict[Path, Stamp | None], list[Path], dict[Key, Entry]]:
    """The old contents and stamps of the files to put back, the edited files, and the guesses."""
    contents, expected, edited = {}, {}, []
    try:
        with zipfile.ZipFile(backup) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            for place, (name, digest) in enumerate(manifest["written"].items()):
                if Path(name).is_absolute() or ".." in Path(name).parts:
                    raise ValueError(f"{name} is outside the source")
                path, old = source / name, archive.read(str(place))
                expected[path] = stamp(path)
                now = path.read_bytes() if path.is_file() else None
                if now is not None and _digest(now) == digest:
                    contents[path] = old
                elif now != old:
                    edited.append(path)
        guesses = {
            (user, resource): Entry(title).marking(tags, Status.WRITING)
            for user, resource, title, tags in manifest["guesses"]
        }
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise tw.DataError(f"{backup} is damaged, so nothing was undone: {error}") from error
    return contents, expected, edited, guesses


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
