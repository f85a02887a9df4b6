"""Fitted state as JSON and plain arrays, and back, without pickle.

A stored object names its class, but that name only chooses among the classes that the code's
own annotations allow in that place, and their subclasses. Nothing is imported on a file's word.
"""

import typing
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np
import pandas as pd
from scipy import sparse

from tagweave.context import Context
from tagweave.registry.entries import registry
from tagweave.registry.specs import resolve, spec_of


class UnstorableError(Exception):
    """State that has to be fitted again, because it cannot be stored or rebuilt."""


@attrs.define
class Packer:
    """Gives each object a place in `objects`, once, and hands its arrays to `keep`."""

    context: Context
    keep: Callable[[Any], str]
    objects: list[Any] = attrs.field(factory=list)
    _places: dict[int, tuple[int, Any]] = attrs.field(factory=dict)

    def pack(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return value.item()
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) in (tuple, list):
            return {type(value).__name__: [self.pack(item) for item in value]}
        if type(value) is dict:
            return {"dict": [[self.pack(key), self.pack(item)] for key, item in value.items()]}
        if id(value) not in self._places:
            packed = self._object(value)
            self._places[id(value)] = len(self.objects), value
            self.objects.append(packed)
        return {"ref": self._places[id(value)][0]}

    def _object(self, value: Any) -> Any:
        if value is self.context.data:
            return {"data": None}
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return {"array": self.keep(value)}
        if isinstance(value, sparse.sparray) and value.ndim == 2:
            rows = sparse.csr_array(value)
            parts = [self.keep(part) for part in (rows.data, rows.indices, rows.indptr)]
            return {"sparse": parts, "shape": rows.shape, "layout": value.format}
        if isinstance(value, pd.Index) and value.dtype == "str":
            return {"names": value.tolist()}
        if not attrs.has(type(value)):
            return {"unstorable": type(value).__name__}
        if entry := registry().find(type(value)):
            return {"component": spec_of(value), "kind": entry.kind}
        fields = [field for field in attrs.fields(type(value)) if field.init]
        state = {field.alias: self.pack(getattr(value, field.name)) for field in fields}
        return {"class": type(value).__qualname__, "fields": state}


@attrs.define
class Unpacker:
    """Rebuilds what a `Packer` made, reading its arrays through `array`."""

    context: Context
    array: Callable[[str], Any]
    objects: list[Any]
    _built: dict[int, Any] = attrs.field(factory=dict)

    def unpack(self, packed: Any, hint: Any) -> Any:
        match packed:
            case {"ref": place}:
                if place not in self._built:
                    self._built[place] = self.unpack(self.objects[place], hint)
                return self._built[place]
            case {"tuple": items}:
                return tuple(self.unpack(item, hint) for item in items)
            case {"list": items}:
                return [self.unpack(item, hint) for item in items]
            case {"dict": pairs}:
                return {self.unpack(key, hint): self.unpack(item, hint) for key, item in pairs}
            case {"data": None}:
                return self.context.data
            case {"array": name}:
                return self.array(name)
            case {"sparse": parts, "shape": shape, "layout": layout}:
                return checked_matrix([self.array(name) for name in parts], shape).asformat(layout)
            case {"names": names}:
                return pd.Index(names, dtype="str")
            case {"component": spec, "kind": kind}:
                return resolve(kind, spec)
            case {"class": name, "fields": state}:
                return self._instance(name, state, hint)
            case {"unstorable": name}:
                raise UnstorableError(f"it holds a {name}, which cannot be stored")
        return packed

    def _instance(self, name: str, state: dict[str, Any], hint: Any) -> Any:
        cls = next((cls for cls in _classes(hint) if cls.__qualname__ == name), None)
        if cls is None:
            raise UnstorableError(f"no annotation leads to its class {name}")
        hints = annotations(cls)
        types = {field.alias: hints.get(field.name) for field in attrs.fields(cls) if field.init}
        if types.keys() != state.keys():
            raise UnstorableError(f"the fields of {name} have changed")
        return cls(**{alias: self.unpack(state[alias], types[alias]) for alias in types})


def annotations(annotated: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(annotated)
    except NameError as error:
        raise UnstorableError(f"its annotations cannot be resolved: {error}") from None


def _classes(hint: Any) -> Iterator[type]:
    if isinstance(hint, type) and attrs.has(hint):
        yield hint
        # attrs replaces a class to give it slots, and the discarded draft may linger.
        for subclass in reversed(hint.__subclasses__()):
            yield from _classes(subclass)
    for argument in typing.get_args(hint):
        yield from _classes(argument)


def checked_matrix(parts: list[Any], shape: Any) -> sparse.csr_array:
    """A CSR matrix from untrusted arrays. Compiled code reads them without looking."""
    values, columns, pointers = parts
    matrix = sparse.csr_array((values, columns, pointers), shape=tuple(shape))
    matrix.check_format(full_check=True)
    if (np.diff(matrix.indptr) < 0).any():
        raise ValueError("a matrix has rows of negative length")
    return matrix
