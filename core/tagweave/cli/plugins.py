"""`tagweave plugins`."""

import inspect
from typing import Annotated, Any

import attrs
import typer

from tagweave import specs
from tagweave.cli import Json, print_json, print_table, print_text, say
from tagweave.errors import PluginError, SpecError, unknown
from tagweave.registry import KINDS, registry


def plugins(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show this one's parameters.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Name only what is broken, and fail if anything is.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List what is installed, or describe one component."""
    everything = [(kind, known) for kind in KINDS for known in registry().names(kind)]
    found = [_describe(kind, known) for kind, known in everything if name in (None, known)]
    if name and not found:
        raise SpecError(unknown("component", name, [known for _, known in everything]))
    errors = [one["error"] for one in found if "error" in one]
    if name and errors:
        raise PluginError(errors[0])
    errors += map(str, registry().broken_hooks)

    if as_json:
        print_json({"plugins": found, "errors": errors})
    elif name:
        for one in found:
            _print_one(one)
    elif not check:
        rows = [(p["kind"], p["name"], p["origin"], p["help"].split("\n")[0]) for p in found]
        print_table(["kind", "name", "from", "what it is"], rows)
    elif not errors:
        print_text(f"All {len(found)} components load.")
    for error in errors:
        say(error)
    if check and errors:
        raise typer.Exit(1)


def _describe(kind: str, name: str) -> dict[str, Any]:
    described: dict[str, Any] = {"kind": kind, "name": name, "origin": "", "help": "(broken)"}
    try:
        described["origin"] = registry().entry(kind, name).origin
        loaded = registry().load(kind, name)
        fields = specs.parameters(loaded) if attrs.has(loaded) else []
        parameters = [_parameter(field) for field in fields]
    except PluginError as error:
        return described | {"error": str(error)}
    return described | {"help": inspect.getdoc(loaded) or "", "parameters": parameters}


def _parameter(field: Any) -> dict[str, Any]:
    default = specs.default_of(field)
    shown = None if default is attrs.NOTHING else specs.spelled(default, defaults=False)
    return {"name": field.alias, "default": shown, "takes": specs.describe(field.type)}


def _print_one(plugin: dict[str, Any]) -> None:
    print_text(
        f"{plugin['name']} ({plugin['kind']}, from {plugin['origin']})\n\n{plugin['help']}\n"
    )
    if plugin["parameters"]:
        print_table(
            ["parameter", "default", "takes"], [list(p.values()) for p in plugin["parameters"]]
        )
