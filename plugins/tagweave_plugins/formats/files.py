"""The files behind a path, which may be compressed, an archive or a folder, and their text."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Any

import attrs
import numpy as np
import pandas as pd

import tagweave as tw

_HEAD = 1 << 16
_COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)
_TAR = re.compile(r"\.(tgz|tar(\.gz|\.bz2|\.xz)?)$", re.IGNORECASE)
_NOT_DATA = re.compile(r"(^|/)(\.[^./]|__MACOSX|_SUCCESS|readme|licen[cs]e|copying)", re.IGNORECASE)
_PART = re.compile(r"part[-_]?\d+\b")


def decode(data: bytes) -> str:
    """Text by its byte-order mark, or else as the first of these encodings that fits all of it."""
    from bs4 import UnicodeDammit

    encodings = ["utf-8", "windows-1252", "latin-1"]
    return str(UnicodeDammit(data, user_encodings=encodings).unicode_markup)


def lines_of(utf8: bytes, ends: str = "") -> Iterator[str]:
    """The lines with their ends, which by default are any of LF, CRLF and CR."""
    # StringIO would take four bytes a character, and splitlines breaks at more than line ends.
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline=ends)


@attrs.frozen(eq=False)
class File:
    """One file. `label` is its place in an archive or folder, and empty if the user named it."""

    path: PurePath
    label: str
    _open: Callable[[], AbstractContextManager[IO[bytes]]]

    @property
    def name(self) -> str:
        """The name in lower case, less the suffix of any compression."""
        return (self.path.stem if self._decompress else self.path.name).lower()

    @property
    def _decompress(self) -> Callable[..., Any] | None:
        return _COMPRESSED.get(self.path.suffix.lower())

    def unit(self, word: str = "line") -> str:
        """What a message puts before the number of a row."""
        return f"{self.label} {word}".lstrip()

    def index(self, numbers: Any, word: str = "line") -> pd.Index:
        """The index of rows that stand at these places."""
        return pd.Index(np.array(numbers, np.int64), name=self.unit(word))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with (
            _undamaged(self.path),
            self._open() as raw,
            (self._decompress or nullcontext)(raw) as stream,
        ):
            yield stream

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    @cached_property
    def head(self) -> str:
        """The start of the text, by which a format is recognised."""
        return decode(self.read(_HEAD)).lstrip()

    def text(self) -> str:
        return decode(self.read())

    def numbered(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, without their ends, each after its number."""
        lines = enumerate(lines_of(self.text().encode()), 1)
        return ((number, line.rstrip("\r\n")) for number, line in lines if not line.isspace())


@contextmanager
def _undamaged(path: PurePath) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        reason = "not a whole tar archive" if isinstance(error, tarfile.TarError) else error
        raise tw.DataError(f"{path} is damaged: {reason}") from error


_listed: weakref.WeakKeyDictionary[tw.Source, list[File]] = weakref.WeakKeyDictionary()


def files_of(source: tw.Source) -> list[File]:
    """The file that was named, or the data files inside it. A DataFrame has none."""
    if source.path is None:
        return []
    if source not in _listed:
        with _undamaged(source.path):
            _listed[source] = _data_files(source.path)
    return _listed[source]


def _data_files(path: Path) -> list[File]:
    files = [file for file in _list(path) if not _NOT_DATA.search(file.label)]
    if path.is_dir() and len(files) == 1 and (inside := _data_files(Path(files[0].path))):
        # A folder that holds only an archive stands for that archive.
        return inside if inside[0].label else files
    return files


def _list(path: Path) -> list[File]:
    if path.is_dir():
        inside = sorted([*path.glob("*"), *path.glob("*/*")])
        return [_on_disk(p, p.relative_to(path).as_posix()) for p in inside if p.is_file()]
    if not path.is_file():
        # A pipe gives its bytes once, and several readers will look at them.
        return [File(path, "", partial(io.BytesIO, path.read_bytes()))]
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            names = sorted(name for name in zipped.namelist() if not name.endswith("/"))
        return [File(path / name, name, partial(_in_zip, path, name)) for name in names]
    if _TAR.search(path.name):
        with tarfile.open(path) as tar:
            members = sorted((m for m in tar if m.isfile()), key=lambda member: member.name)
        return [File(path / m.name, m.name, partial(_in_tar, path, m)) for m in members]
    return [_on_disk(path, "")]


def _on_disk(path: Path, label: str) -> File:
    return File(path, label, lambda: path.open("rb"))


def _in_zip(path: Path, name: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as zipped:
        try:
            return zipped.open(name)
        except RuntimeError as error:
            raise tw.DataError(f"cannot read {path}, so unpack it first: {error}") from error


@contextmanager
def _in_tar(path: Path, member: tarfile.TarInfo) -> Iterator[Any]:
    with tarfile.open(path) as tar:
        yield tar.extractfile(member)


def find(source: tw.Source, name: str) -> File | None:
    """The source's file whose whole name matches this pattern, the first if several do."""
    found = [file for file in files_of(source) if re.fullmatch(name, file.name)]
    if len({file.path.parent for file in found}) > 1:
        raise _several(source, found)
    return found[0] if found else None


def beside(source: tw.Source, file: File, name: str) -> File | None:
    """The file of this name that lies next to `file`, in its archive or on disk."""
    others = files_of(source)
    if not file.label:
        others = [_on_disk(path, path.name) for path in sorted(Path(file.path).parent.iterdir())]
    return next((f for f in others if f.name == name and f.path.parent == file.path.parent), None)


def needed(source: tw.Source, file: File | None, name: str) -> File:
    if file is None:
        raise tw.DataError(f"{source} lacks the file {name}")
    return file


def parts_of(source: tw.Source) -> list[File]:
    """The files of a format that needs only one: that one, or its numbered parts, or none."""
    files = files_of(source)
    if len(files) == 1:
        return files
    parts = [file for file in files if _PART.match(file.name)]
    # Pocket keeps the parts of something else in a folder further down.
    top = min((len(file.path.parts) for file in parts), default=0)
    parts = [file for file in parts if len(file.path.parts) == top]
    return parts if len({file.path.parent for file in parts}) == 1 else []


def first_part(source: tw.Source, test: Callable[[File], object]) -> bool:
    """Whether the source is one file, whole or in parts, that passes this test."""
    return any(map(test, parts_of(source)[:1]))


def read_parts(source: tw.Source, read: Callable[[tw.Source, File], pd.DataFrame]) -> pd.DataFrame:
    """The rows of the source's one file, or of all its parts."""
    if source.path is None:
        raise tw.DataError("this format is read from a file, not from a DataFrame")
    frames = [read(source, file) for file in parts_of(source)]
    if not frames:
        raise _several(source, files_of(source))
    if len(frames) == 1:
        return frames[0]
    places = [f"{frame.index.name} {place}" for frame in frames for place in frame.index]
    return pd.concat(frames).set_axis(pd.Index(places, name="part"))


def _several(source: tw.Source, files: list[File]) -> tw.DataError:
    if not files:
        return tw.DataError(f"{source} holds no data files")
    names = ", ".join([file.label for file in files[:5]] + ["…"] * (len(files) > 5))
    return tw.DataError(f"{source} holds {len(files):,} files ({names}); name the one to read")
