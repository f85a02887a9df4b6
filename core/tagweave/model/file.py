"""Model files: one zip of JSON and arrays. The posts are inside, so fitted state is a cache."""

import json
import os
import zipfile
import zlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tagweave.context import Context
from tagweave.contracts import Recommender
from tagweave.data.content import Content
from tagweave.data.folksonomy import Folksonomy
from tagweave.data.names import Vocabulary
from tagweave.errors import ModelFileError, SpecError, TagweaveError
from tagweave.model.state import Packer, Unpacker, UnstorableError, annotations, checked_matrix
from tagweave.registry.entries import REGISTERED, registry
from tagweave.registry.specs import components_in, entry_of, resolve, spec_of, versions
from tagweave.runtime.files import atomic_write
from tagweave.runtime.progress import notice

FORMAT = 1

_VOCABULARIES = ("users", "resources", "tags", "spellings")
_PER_POST = {"user": np.int32, "resource": np.int32, "time": float, "private": bool}
_WRITTEN = ("data", "indices", "indptr")
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, AttributeError,
    RuntimeError, OSError, MemoryError,
)  # fmt: skip


class Contents(NamedTuple):
    """What a model file holds. The context remembers the fitted state."""

    posts: Folksonomy
    recommender: Recommender
    personal: Recommender
    context: Context


class _Archive(zipfile.ZipFile):
    def put_json(self, name: str, value: Any) -> None:
        self.writestr(zipfile.ZipInfo(name), json.dumps(value), zipfile.ZIP_DEFLATED, 1)

    def put_array(self, name: str, array: Any) -> str:
        with self.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
            np.save(member, array, allow_pickle=False)
        return name

    def json(self, name: str) -> Any:
        return json.loads(self.read(name))

    def array(self, name: str) -> Any:
        with self.open(name) as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # The checksum is compared at the end of a member.
        return array


def write(path: str | os.PathLike[str], contents: Contents) -> None:
    posts, recommender, personal, context = contents
    manifest = {
        "format": FORMAT,
        "spec": spec_of(recommender),
        "personal": spec_of(personal),
        "seed": int(context.seed),
        "origins": _origins([recommender, personal]),
    }
    with atomic_write(path, private=True) as file, _Archive(file, "w") as archive:
        archive.put_json("manifest.json", manifest)
        _write_posts(archive, posts)
        _write_state(archive, context)


def read(path: str | os.PathLike[str]) -> Contents:
    try:
        file = open(path, "rb")  # noqa: PTH123, SIM115
    except OSError as error:
        raise ModelFileError(f"cannot open {path}: {error.strerror}") from error
    try:
        with file, _Archive(file) as archive:
            manifest = archive.json("manifest.json")
            if manifest["format"] > FORMAT:
                raise ModelFileError(
                    f"{path} has format {manifest['format']}, and this version reads up to "
                    f"{FORMAT}; upgrade tagweave"
                )
            recommender, personal = _recommenders(manifest, path)
            posts = _read_posts(archive)
            context = Context(posts.public(), int(manifest["seed"]))
            if reason := _restore_state(archive, context):
                notice(f"{path}: fitting again, because {reason}")
            return Contents(posts, recommender, personal, context)
    except TagweaveError:
        raise
    except _DAMAGE as error:
        raise ModelFileError(f"{path} is damaged, cut short or not a model file") from error


def _origins(components: list[Any]) -> dict[str, str]:
    entries = map(entry_of, components_in(components))
    return {f"{entry.kind} {entry.name}": entry.origin for entry in entries}


def _recommenders(manifest: dict[str, Any], path: Any) -> list[Recommender]:
    for component, origin in manifest["origins"].items():
        kind, name = component.split()
        if name in registry().names(kind):
            continue
        if origin == REGISTERED:
            cure = (
                "which was defined in the notebook or script that saved it. Define that class "
                "here and pass it to tagweave.register, or install it as a plugin"
            )
        else:
            cure = f"which came from the package {origin} and is not installed"
        raise ModelFileError(f"{path} needs the {kind} {name!r}, {cure}")
    try:
        return [resolve("recommender", manifest[key]) for key in ("spec", "personal")]
    except SpecError as error:
        raise ModelFileError(f"{path}: {error}") from error


def _write_posts(archive: _Archive, posts: Folksonomy) -> None:
    names = {kind: getattr(posts, kind).names.tolist() for kind in _VOCABULARIES}
    fields = {name: posts.content.column(name) for name in posts.content.fields}
    archive.put_json("posts/text.json", {**names, "fields": fields})
    for name in _PER_POST:
        archive.put_array(f"posts/{name}.npy", getattr(posts, name))
    for name in _WRITTEN:
        archive.put_array(f"posts/written_{name}.npy", getattr(posts.written, name))


def _read_posts(archive: _Archive) -> Folksonomy:
    text = archive.json("posts/text.json")
    names: dict[str, Any] = {
        kind: Vocabulary(pd.Index(text[kind], dtype="str")) for kind in _VOCABULARIES
    }
    arrays = {name: archive.array(f"posts/{name}.npy").astype(t) for name, t in _PER_POST.items()}
    if len({array.shape for array in arrays.values()}) > 1:
        raise ValueError("the posts' arrays differ in length")
    parts = [archive.array(f"posts/written_{name}.npy") for name in _WRITTEN]
    written = checked_matrix(parts, (len(arrays["user"]), len(names["tags"])))
    for kind, codes in ("users", arrays["user"]), ("resources", arrays["resource"]):
        if ((codes < 0) | (codes >= len(names[kind]))).any():
            raise ValueError(f"a post's code is not among the {kind}")
    resources = names["resources"].names[arrays["resource"]]
    table = pd.DataFrame({"resource": resources, **text["fields"]}, dtype="str")
    return Folksonomy(**names, **arrays, written=written, content=Content.of(table))


def _write_state(archive: _Archive, context: Context) -> None:
    packer = Packer(context, lambda a: archive.put_array(f"state/{len(archive.filelist)}.npy", a))
    models = [
        {"spec": spec_of(component), "versions": versions(component), "state": packer.pack(model)}
        for component, model in context.fitted
        if hasattr(model, "score")
    ]
    archive.put_json("state.json", {"models": models, "objects": packer.objects})


def _restore_state(archive: _Archive, context: Context) -> str | None:
    """Put the stored models into the context's memory, inner ones first.

    Stop at the first that cannot be trusted or rebuilt, since later ones may hold it, and say why.
    """
    stored = archive.json("state.json")
    unpacker = Unpacker(context, archive.array, stored["objects"])
    for model in stored["models"]:
        try:
            component = resolve("recommender", model["spec"])
        except SpecError:
            return f"its part {model['spec']} is no longer what it was"
        label = spec_of(component, defaults=False)
        for origin, current in versions(component).items():
            if current is None:
                return f"{label} is not from an installed package, so its code may have changed"
            if current != model["versions"].get(origin):
                return f"{label} was fitted with another version of {origin}"
        try:
            hint = annotations(type(component).fit).get("return")
            context.fitted.append((component, unpacker.unpack(model["state"], hint)))
        except UnstorableError as error:
            return f"{label} cannot be restored: {error}"
    return None
