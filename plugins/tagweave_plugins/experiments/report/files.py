"""The report's figures and tables as files, which the page embeds and which stand beside it."""

import base64
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import attrs

import tagweave as tw
from tagweave_plugins.experiments.report.text import file_stem

_WRITTEN = ".written"
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf"}


class Download(NamedTuple):
    name: str
    content: bytes

    @property
    def address(self) -> str:
        kind = _MEDIA_TYPES.get(self.name.rpartition(".")[2], "text/plain;charset=utf-8")
        return f"data:{kind};base64,{base64.b64encode(self.content).decode()}"


@attrs.define
class Files:
    """Files under names that are safe and distinct."""

    contents: dict[str, bytes] = attrs.field(factory=dict)

    def add(self, title: str, suffix: str, content: bytes) -> Download:
        name = f"{file_stem(title)}.{suffix}"
        if name in self.contents:
            name = f"{file_stem(title)}.{len(self.contents)}.{suffix}"
        self.contents[name] = content
        return Download(name, content)

    def write(self, folder: Path) -> None:
        """Write the files, and remove those of an earlier report, which would now mislead.

        No file is replaced or removed unless an earlier report wrote it.
        """
        try:
            folder.mkdir(exist_ok=True)
            listed = folder / _WRITTEN
            earlier = listed.read_text("utf-8").split() if listed.exists() else []
            present = list(folder.iterdir())
            for file in present:
                if file.name in self.contents and (file.name not in earlier or file.is_symlink()):
                    raise tw.TagweaveError(f"cannot write {file}: it is not from an earlier report")
            for file in present:
                if file.name in earlier and file.name not in self.contents:
                    file.unlink()
        except OSError as error:
            raise tw.TagweaveError(f"cannot write in {folder}: {error.strerror}") from error
        for name, content in {_WRITTEN: "\n".join(self.contents).encode(), **self.contents}.items():
            with tw.atomic_write(folder / name) as written:
                written.write(content)


def files_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}-files")


def check_apart(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder of outputs that holds an input, or that a later read would take for one."""
    for path in inputs:
        if path.resolve().is_relative_to(folder.resolve()):
            raise tw.TagweaveError(f"cannot write in {folder}: it holds the input {path}")
        if folder.resolve().is_relative_to(path.resolve()):
            raise tw.TagweaveError(f"cannot write in {folder}: it is inside the input {path}")
