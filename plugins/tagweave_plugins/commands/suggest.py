"""`tagweave suggest`."""

import json
import sys
from collections.abc import Iterable, Iterator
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
from tagweave_plugins.commands.options import NewTags, Yes
from tagweave_plugins.shared.outside_ids import described, id_of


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
    prefix: Annotated[
        str | None, _filter(help="Complete this start of a tag.", metavar="TEXT")
    ] = None,
    new_tags: NewTags = False,
    explain: Annotated[bool, typer.Option("--explain", help="Give reasons for each tag.")] = False,
    as_json: Json = False,
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Answer each row with a line of JSON.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .jsonl, .csv, .tsv or .parquet file for the answers.",
        ),
    ] = None,
    yes: Yes = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Suggest tags for one query, or for a file of them."""
    from tagweave_plugins.llm.consent import agreed, plan_of_queries

    query: dict[str, Any] = {
        "user": user,
        "resource": resource,
        "title": title,
        "description": description,
        "time": time,
    }
    filters: dict[str, Any] = {"n": n, "min_score": min_score, "allow": allow or None}
    filters |= {"deny": deny, "prefix": prefix, "new_tags": new_tags}
    if queries is None:
        if output or jobs > 1 or scheduler:
            raise tw.SpecError("--output, --jobs and --scheduler go with --queries")
        loaded = tw.load(model, mapped=True)
        ask = loaded.explain if explain else loaded.suggest
        with agreed(plan_of_queries(loaded, [query]), yes):
            _print_one(ask(**query, tags=tag, **filters), loaded.vocabulary, as_json)
    elif explain or tag or any(query.values()):
        raise tw.SpecError("--queries takes its queries from the file alone, and has no --explain")
    else:
        if output is not None:
            _check_output(output, model, queries)
        executor = tw.Executor(jobs=jobs, scheduler=scheduler)
        loaded, rows = tw.load(model), tw.read_queries(queries, output=output, **reading)
        has_ids = any(entry.id for entry in loaded.vocabulary.entries.values())
        columns = ["user", "resource", "tags", "scores", *["ids"] * has_ids, *["new"] * new_tags]
        answers = loaded.stream(rows, executor=executor, **filters)
        with agreed(plan_of_queries(loaded, rows), yes, executor):
            _write_many(_records(rows, answers, loaded.vocabulary, columns), columns, output)


def _check_output(output: Path, *inputs: Path) -> None:
    from tagweave_plugins.formats.writers import writer_for

    tw.check_output(output, *inputs)
    if not _is_lines(output):
        writer_for(output)


def _print_one(suggestions: list[Any], vocabulary: "tw.TagVocabulary", as_json: bool) -> None:
    found = [described(suggestion, vocabulary) for suggestion in suggestions]
    if as_json:
        print_json({"suggestions": found})
        return
    if not found:
        say("No suggestions.")
        return
    columns = {name: [one.get(name) for one in found] for name in ("tag", "score", "id")}
    if not any(columns["id"]):
        del columns["id"]
    if isinstance(suggestions[0], tw.Explanation):
        columns["why"] = ["; ".join(one.reasons) for one in suggestions]
    elif any(one.new for one in suggestions):
        columns[""] = ["new" * one.new for one in suggestions]
    print_table(list(columns), zip(*columns.values(), strict=True))


def _records(
    rows: Any, answers: Iterable[list[Any]], vocabulary: "tw.TagVocabulary", columns: list[str]
) -> Iterator[dict[str, Any]]:
    for user, resource, suggestions in zip(rows["user"], rows["resource"], answers, strict=True):
        record = {
            "user": user or None,
            "resource": resource or None,
            "tags": [tag for tag, _ in suggestions],
            "scores": [score for _, score in suggestions],
            "new": [one.tag for one in suggestions if one.new],
        }
        if "ids" in columns:
            record["ids"] = [id_of(tag, vocabulary) for tag, _ in suggestions]
        yield {name: record[name] for name in columns}


def _write_many(records: Iterator[dict[str, Any]], columns: list[str], output: Path | None) -> None:
    """The answers may hold users' private tags, so only its owner can read a new file."""
    import pandas as pd

    from tagweave_plugins.formats.writers import write

    if output is None:
        # A progress bar would run into lines that go to the same terminal.
        with tw.showing_progress(None) if sys.stdout.isatty() else nullcontext():
            sys.stdout.writelines(map(_line, records))
    elif _is_lines(output):
        with tw.atomic_write(output, private=True) as file:
            file.writelines(_line(record).encode() for record in records)
    else:
        write(pd.DataFrame(records, columns=columns), output, private=True)


def _is_lines(output: Path) -> bool:
    return output.suffix.lower() in ("", ".jsonl", ".ndjson", ".json", ".txt", ".out")


def _line(record: dict[str, Any]) -> str:
    return f"{json.dumps(record)}\n"
