"""Specs: components written in Python's call syntax, parsed and never evaluated."""

import ast
import functools
import itertools
import keyword
import math
import numbers
import re
import types
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import attrs

from tagweave.contracts import KIND_OF, METHODS
from tagweave.errors import SpecError, unknown, with_article
from tagweave.registry.entries import (
    BUILT_IN,
    REGISTERED,
    default_name,
    entry_of,
    names_of,
    registry,
    version,
)

Classes: TypeAlias = Mapping[str, type]

MAX_LENGTH = 20_000
_CONSTANTS = {"true": True, "false": False, "none": None}
_SCALARS = {bool: "true or false", int: "a whole number", float: "a number", str: "a word"}
_NEEDS_QUOTES = re.compile(r"=\s*([A-Za-z]\w*[-.:/][\w.:/-]+)")


def resolve(
    kind: str, spec: Any, extra: Mapping[str, str] | None = None, *, classes: Classes | None = None
) -> Any:
    """The component of this kind that `spec` stands for. A component stands for itself.

    `extra` has more parameters for the outermost component of a spec, written as in a spec.
    `classes` gives names to classes that the registry does not have.
    """
    if isinstance(spec, str):
        return _Parser(spec.strip(), classes or {}).parse(kind, extra)
    if isinstance(spec, type) or not hasattr(spec, METHODS[kind]):
        raise SpecError(f"expected {with_article(kind)}, as a spec or as an instance, not {spec!r}")
    if not attrs.has(type(spec)):
        raise SpecError(f"a {kind} is an attrs class; put @attrs.frozen on {type(spec).__name__}")
    return spec


def nested(kind: str, default: str) -> Any:
    """An attrs field that holds another component, which Python callers may give as a spec."""
    return attrs.field(default=default, converter=functools.partial(resolve, kind))


def members(specs: Sequence[Any]) -> tuple[Any, ...]:
    """The converter of a field for any number of recommenders, which a spec lists without names."""
    if isinstance(specs, str) or not specs:
        raise SpecError("members must be a list of one or more recommenders")
    return tuple(resolve("recommender", spec) for spec in specs)


def spec_of(component: Any, *, defaults: bool = True, classes: Classes | None = None) -> str:
    """The canonical spec of a component, with its defaults filled in unless told otherwise.

    A class that the registry does not have gets its name from `classes`, or else from `unnamed`.
    """
    classes = unnamed(component) if classes is None else classes
    arguments = []
    for field in parameters(type(component)):
        value = getattr(component, field.name)
        if _is_members(field):
            arguments += [spec_of(member, defaults=defaults, classes=classes) for member in value]
        elif defaults or field.default is attrs.NOTHING or value != default_of(field):
            arguments.append(f"{field.alias}={spelled(value, defaults=defaults, classes=classes)}")
    entry = entry_of(component)
    name = entry.name if entry else next(n for n, cls in classes.items() if cls is type(component))
    return f"{name}({', '.join(arguments)})" if arguments else name


def unnamed(value: Any) -> dict[str, type]:
    """The classes in these components that the registry lacks, each under a name that is free."""
    classes: dict[str, type] = {}
    for cls in dict.fromkeys(map(type, components_in(value))):
        if registry().find(cls) is None:
            names = (default_name(cls) + (f"_{n}" if n > 1 else "") for n in itertools.count(1))
            classes[next(n for n in names if n not in classes and n not in names_of())] = cls
    return classes


def spelled(value: Any, *, defaults: bool = True, classes: Classes | None = None) -> str:
    """A parameter's value as a spec has it."""
    match value:
        case str():
            special = keyword.iskeyword(value) or value.lower() in _CONSTANTS
            return (
                value if value.isidentifier() and value.isascii() and not special else repr(value)
            )
        case bool() | None:
            return repr(value)
        case numbers.Integral():
            return repr(int(value))
        case numbers.Real():
            return repr(float(value))
        case tuple() | list():
            items = (spelled(item, defaults=defaults, classes=classes) for item in value)
            return f"[{', '.join(items)}]"
    if attrs.has(type(value)):
        return spec_of(value, defaults=defaults, classes=classes)
    raise SpecError(f"a parameter is a number, text, list or component, not {value!r}")


def components_in(value: Any) -> Iterator[Any]:
    """A component, and all that are nested in its parameters."""
    if isinstance(value, tuple | list):
        for item in value:
            yield from components_in(item)
    elif attrs.has(type(value)):
        yield value
        for field in parameters(type(value)):
            yield from components_in(getattr(value, field.name))


def versions(value: Any) -> dict[str, str | None]:
    """The version of the core and of each package that these components come from.

    A class that is from no installed package has the version None.
    """
    entries = map(entry_of, components_in(value))
    origins = [entry.origin if entry else REGISTERED for entry in entries]
    return {origin: version(origin) for origin in [BUILT_IN, *origins]}


_hints: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


def parameters(cls: type) -> list[Any]:
    """The attrs fields that configure a component, with their types resolved."""
    hints = _hints(cls)
    fields = [field for field in attrs.fields(cls) if field.init]
    return [field.evolve(type=hints.get(field.name, Any)) for field in fields]


def default_of(field: Any) -> Any:
    default = field.default
    if hasattr(default, "factory"):
        return attrs.NOTHING if default.takes_self else default.factory()
    return field.converter(default) if field.converter and default is not attrs.NOTHING else default


def describe(hint: Any) -> str:
    """What a parameter of this type takes, in words."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return ", or ".join(map(describe, arguments))
    if origin is Literal:
        return " or ".join(map(spelled, arguments))
    if origin in (tuple, list, Sequence):
        return f"a list, each item {describe(arguments[0])}"
    if kind := KIND_OF.get(hint):
        return with_article(kind)
    return "None" if hint is type(None) else _SCALARS.get(hint, "a value")


def _is_members(field: Any) -> bool:
    return bool(field.converter is members)


class _MismatchError(Exception):
    """A value is not of the type that was tried."""


@attrs.frozen
class _Parser:
    text: str
    classes: Classes

    def parse(self, kind: str, extra: Mapping[str, str] | None = None) -> Any:
        if len(self.text) > MAX_LENGTH:
            raise SpecError(f"a spec may have at most {MAX_LENGTH:,} characters")
        try:
            node = ast.parse(self.text, mode="eval").body
            if not extra:
                return self.component(node, kind)
            call = _as_call(node)
            call.keywords += [ast.keyword(name, ast.Name(value)) for name, value in extra.items()]
            return _Parser(ast.unparse(call), self.classes).parse(kind)
        except SyntaxError as error:
            message = f"not a valid {kind} spec: {error.msg}"
            raise self.error_at(error.lineno or 1, (error.offset or 1) - 1, message) from None
        except (RecursionError, MemoryError):
            raise SpecError("this spec is nested too deeply") from None

    def error_at(self, line: int, column: int, message: str) -> SpecError:
        shown = self.text.split("\n")[line - 1]
        for value in _NEEDS_QUOTES.finditer(shown):
            if value.start(1) <= column < value.end(1):
                message += f" (text with punctuation needs quotes, as in {value[1]!r})"
        return SpecError(f"{message}\n  {shown}\n  {' ' * column}^")

    def error(self, node: ast.expr | ast.keyword, message: str) -> SpecError:
        return self.error_at(node.lineno, node.col_offset, message)

    def component(self, node: ast.expr, kind: str) -> Any:
        call = _as_call(node)
        if not isinstance(call.func, ast.Name):
            raise self.error(node, f"expected the name of {with_article(kind)}")
        name = call.func.id
        try:
            cls = self.classes.get(name) or registry().load(kind, name)
        except SpecError as error:
            raise self.error(node, str(error)) from None
        values = self.arguments(call, name, parameters(cls))
        try:
            return cls(**values)
        except (ValueError, TypeError) as error:
            # attrs' validators put the field and the value after their message.
            raise self.error(node, f"{name}: {(*error.args, 'bad value')[0]}") from None

    def arguments(self, call: ast.Call, name: str, fields: list[Any]) -> dict[str, Any]:
        named = {field.alias: field for field in fields if not _is_members(field)}
        values: dict[str, Any] = {
            field.alias: [self.component(member, "recommender") for member in call.args]
            for field in fields
            if _is_members(field)
        }
        if call.args and not values:
            raise self.error(call.args[0], f"{name} takes parameters only as name=value")
        for argument in call.keywords:
            key = argument.arg or "**"
            if key not in named:
                raise self.error(argument, f"{name}: {unknown('parameter', key, named)}")
            if key in values:
                raise self.error(argument, f"{name}: {key} is given twice")
            try:
                values[key] = self.value(argument.value, named[key].type)
            except _MismatchError:
                message = f"{name}: {key} must be {describe(named[key].type)}"
                raise self.error(argument.value, message) from None
        return values

    def value(self, node: ast.expr, hint: Any) -> Any:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin in (types.UnionType, typing.Union):
            # A bare word is one of the literal values before it is a component's name.
            for option in sorted(arguments, key=_precedence):
                try:
                    return self.value(node, option)
                except _MismatchError:
                    continue
            raise _MismatchError
        if origin in (tuple, list, Sequence):
            items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
            return (list if origin is list else tuple)(self.value(i, arguments[0]) for i in items)
        if hint in KIND_OF:
            return self.component(node, KIND_OF[hint])
        return _scalar(_literal(node), hint)


def _as_call(node: ast.expr) -> ast.Call:
    return node if isinstance(node, ast.Call) else ast.Call(node, [], [])


def _precedence(hint: Any) -> tuple[bool, bool]:
    return hint in KIND_OF, typing.get_origin(hint) in (tuple, list, Sequence)


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return _CONSTANTS.get(node.id.lower(), node.id)
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise _MismatchError from None


def _scalar(value: Any, hint: Any) -> Any:
    if hint is float and type(value) is int and abs(value) < 1e300:
        value = float(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise _MismatchError
    if hint is Any or type(value) is hint:
        return value
    if typing.get_origin(hint) is Literal and value in typing.get_args(hint):
        return value
    raise _MismatchError
