"""The arguments and options that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from tagweave.errors import SpecError


class _Url(type(Path())):  # type: ignore[misc]
    """A database's URL where a command expects a path, which would lose its double slashes.

    The readers get it whole, from `os.fspath`. As text it shows nothing that could be a password.
    """

    url = ""

    def __fspath__(self) -> str:
        return self.url or str(self)


def _path_or_url(given: str) -> Path:
    if not (scheme := re.match(r"[a-z][a-z0-9+]+(?=://)", given)):
        return Path(given)
    path = _Url(scheme[0])
    path.url = given
    return path


def _data(metavar: str) -> Any:
    help = "A file or folder of tagged posts, or a database's URL."
    return typer.Argument(metavar=metavar, help=help, parser=_path_or_url)


Data = Annotated[Path, _data("DATA")]
OptionalData = Annotated[Path | None, _data("[DATA]")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed for everything random in fitting.")]
Jobs = Annotated[int, typer.Option(min=1, metavar="N", help="Work in this many local processes.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on the Dask cluster at this address.")
]

ReadOptions: TypeAlias = dict[str, Any]


def _option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Reading")


def _reading(
    format: Annotated[
        str | None, _option(metavar="READER", help="The reader, if not the one that is detected.")
    ] = None,
    column: Annotated[
        list[str] | None,
        _option(metavar="FIELD=COLUMN", help="Such as user=owner, or user= for none."),
    ] = None,
    tag_separator: Annotated[
        str | None, _option(metavar="TEXT", help="What stands between tags. Empty for nothing.")
    ] = None,
    day_first: Annotated[
        bool | None, _option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    skip_bad_rows: Annotated[
        bool, _option("--skip-bad-rows", help="Count unreadable rows, and go on.")
    ] = False,
    encoding: Annotated[
        str | None, _option(metavar="NAME", help="Of text that is not UTF-8, such as windows-1252.")
    ] = None,
    folders: Annotated[
        bool, _option("--folders", help="Read the folders that items stand in as tags.")
    ] = False,
    sheet: Annotated[
        str | None, _option(metavar="NAME", help="The sheet to read from a workbook.")
    ] = None,
    sql: Annotated[
        str | None, _option("--sql", metavar="SELECT", help="The query to read a database with.")
    ] = None,
) -> ReadOptions:
    columns: dict[str, str] = {}
    for pair in column or []:
        field, equals, name = pair.partition("=")
        if not (field and equals):
            raise SpecError(f"--column takes FIELD=COLUMN, such as user=owner, not {pair!r}")
        if columns.setdefault(field, name) != name:
            raise SpecError(f"--column gives {field} twice, as {columns[field]!r} and {name!r}")
    return {
        "format": format,
        "columns": columns,
        "tag_separator": "\t" if tag_separator == r"\t" else tag_separator,
        "day_first": day_first,
        "skip_bad_rows": skip_bad_rows,
        "encoding": encoding,
        "folders": folders,
        "sheet": sheet,
        "sql": sql,
    }


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, as `reading`, ready for `read(path, **reading)`."""
    own = inspect.signature(command, eval_str=True).parameters
    added = inspect.signature(_reading).parameters
    parameters = [p for p in (*own.values(), *added.values()) if p.name != "reading"]

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        reading = _reading(**{name: given.pop(name) for name in added})
        command(reading=reading, **given)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    wrapper.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
