"""`tagweave suggest`."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

import tagweave as tw
from tagweave.cli import (
    Jobs,
    Json,
    ReadOptions,
    Scheduler,
    print_json,
    print_table,
    reads_data,
    say,
)


def _query(*names: str, help: str) -> Any:
    return typer.Option(*names, help=help, metavar="TEXT", rich_help_panel="One query")


def _filter(*names: str, help: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Filters", **more)


@reads_data
def suggest(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `tagweave train`.")],
    reading: ReadOptions,
    user: Annotated[str | None, _query(help="Who is tagging.")] = None,
    resource: Annotated[str | None, _query(help="What is being tagged: an id or a URL.")] = None,
    title: Annotated[str | None, _query(help="Its title.")] = None,
    description: Annotated[str | None, _query(help="Its description.")] = None,
    tag: Annotated[list[str] | None, _query(help="A tag already chosen. Repeatable.")] = None,
    time: Annotated[str | None, _query(help="When. By default, after the newest post.")] = None,
    n: Annotated[int, _filter("-n", help="How many tags at most.", min=1)] = 5,
    min_score: Annotated[float, _filter(help="The lowest score to suggest.", min=0)] = 0.0,
    allow: Annotated[list[str] | None, _filter(help="Suggest only these. Repeatable.")] = None,
    deny: Annotated[list[str] | None, _filter(help="Never suggest these. Repeatable.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show each score's parts.")] = False,
    as_json: Json = False,
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Answer each row with a line of JSON.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Write those lines here.")
    ] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Suggest tags for one query, or for a file of them."""
    query = {"user": user, "resource": resource, "title": title, "description": description}
    query |= {"time": time}
    filters = {"n": n, "min_score": min_score, "allow": allow or None, "deny": deny}
    if queries is None:
        if output or jobs > 1 or scheduler:
            raise tw.SpecError("--output, --jobs and --scheduler go with --queries")
        loaded = tw.load(model)
        ask = loaded.explain if explain else loaded.suggest
        _print_one(ask(**query, tags=tag, **filters), as_json)
    elif explain or tag or any(query.values()):
        raise tw.SpecError("--queries takes its queries from the file alone, and has no --explain")
    else:
        if output is not None:
            tw.check_output(output, model, queries)
        options = {"executor": tw.Executor(jobs=jobs, scheduler=scheduler), **filters}
        _write_many(tw.load(model), tw.read_queries(queries, **reading), options, output)


def _print_one(suggestions: list[Any], as_json: bool) -> None:
    if as_json:
        print_json({"suggestions": [suggestion._asdict() for suggestion in suggestions]})
    elif not suggestions:
        say("No suggestions.")
    elif isinstance(suggestions[0], tw.Explanation):
        rows = [(tag, score, _shares(parts, score)) for tag, score, parts in suggestions]
        print_table(["tag", "score", "from"], rows)
    else:
        print_table(["tag", "score"], suggestions)


def _shares(parts: dict[str, float], score: float) -> str:
    """The five largest parts. `--json` has them all."""
    return ", ".join(f"{name} {value / score:.0%}" for name, value in list(parts.items())[:5])


def _write_many(model: "tw.Model", rows: Any, options: dict[str, Any], output: Path | None) -> None:
    answers = zip(rows["user"], rows["resource"], model.stream(rows, **options), strict=True)
    # A progress bar would run into lines that go to the same terminal.
    quiet = tw.showing_progress(None) if output is None and sys.stdout.isatty() else nullcontext()
    with quiet, tw.atomic_write(output) if output else nullcontext(sys.stdout.buffer) as file:
        for user, resource, suggestions in answers:
            line = {
                "user": user or None,
                "resource": resource or None,
                "tags": [tag for tag, _ in suggestions],
                "scores": [score for _, score in suggestions],
            }
            file.write(f"{json.dumps(line)}\n".encode())
