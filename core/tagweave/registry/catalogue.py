"""What is installed, described from each component's fields and docstring."""

import inspect
import re
from typing import Any

import attrs

from tagweave.errors import PluginError, SpecError, unknown
from tagweave.registry import specs
from tagweave.registry.entries import KINDS, registry

_ARGUMENT = re.compile(r"^ {4}(\w+): (.+(?:\n {8}.+)*)", re.MULTILINE)


def installed(name: str | None = None) -> tuple[list[dict[str, Any]], list[str]]:
    """Load and describe every component, or those of one name, and list what is broken.

    A description has the component's `kind`, `name`, `origin` and `help`, and either its
    `parameters` or the `error` that keeps it from loading.
    """
    everything = [(kind, known) for kind in KINDS for known in registry().names(kind)]
    found = [_describe(kind, known) for kind, known in everything if name in (None, known)]
    if name and not found:
        raise SpecError(unknown("component", name, [known for _, known in everything]))
    errors = [one["error"] for one in found if "error" in one]
    return found, errors + list(map(str, registry().broken_hooks))


def _describe(kind: str, name: str) -> dict[str, Any]:
    described: dict[str, Any] = {"kind": kind, "name": name, "origin": "", "help": "(broken)"}
    try:
        described["origin"] = registry().entry(kind, name).origin
        loaded = registry().load(kind, name)
        parameters = _parameters(loaded) if attrs.has(loaded) else []
    except PluginError as error:
        return described | {"error": str(error)}
    summary = (inspect.getdoc(loaded) or "").partition("\nArgs:\n")[0].strip()
    return described | {"help": summary, "parameters": parameters}


def _parameters(cls: type) -> list[dict[str, Any]]:
    """Each parameter's help is its line under `Args:`, in the class's docstring or a base's."""
    helps = {
        name: " ".join(text.split())
        for base in reversed(cls.__mro__)
        for name, text in _ARGUMENT.findall(inspect.cleandoc(base.__doc__ or ""))
    }
    return [
        {
            "name": field.alias,
            "default": _default(field),
            "takes": specs.describe(field.type),
            "help": helps.get(field.alias, ""),
        }
        for field in specs.parameters(cls)
    ]


def _default(field: Any) -> str | None:
    default = specs.default_of(field)
    return None if default is attrs.NOTHING else specs.spelled(default, defaults=False)
