"""`tagweave evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

import tagweave as tw
from tagweave.cli import (
    Data,
    Jobs,
    Json,
    ReadOptions,
    Scheduler,
    Seed,
    print_json,
    print_results,
    reads_data,
    say,
)
from tagweave_plugins.commands.options import (
    Closed,
    NewTags,
    VocabularyFile,
    VocabularyFormat,
    vocabulary_of,
)


@reads_data
def evaluate(
    data: Data,
    reading: ReadOptions,
    recommender: Annotated[
        list[str] | None,
        typer.Option("--recommender", "-r", metavar="SPEC", help="What to evaluate. Repeatable."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="SPEC", help="The protocol, by default the newest tenth.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The test posts, in place of a split.")
    ] = None,
    core: Annotated[int, typer.Option(min=1, metavar="P", help="Prune DATA to its p-core.")] = 1,
    report: Annotated[
        Path | None,
        typer.Option(metavar="OUT.html", help="Write a report. The first SPEC is its baseline."),
    ] = None,
    vocabulary: VocabularyFile = None,
    vocabulary_format: VocabularyFormat = None,
    closed: Closed = False,
    new_tags: NewTags = False,
    seed: Seed = 0,
    as_json: Json = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Compare recommenders on posts that they were not fitted on."""
    if split and test:
        raise tw.SpecError("give --split or --test, not both")
    executor = tw.Executor(jobs=jobs, scheduler=scheduler)
    components = [tw.resolve("recommender", s) for s in recommender or ["auto"]]
    splitter = tw.resolve("splitter", split) if split else None
    if report:
        tw.check_output(report, data, test or data)
    posts = tw.read(data, **reading)
    held_out = tw.read(test, **reading) if test else None
    for component in components if report else []:
        tw.warm_up(component, posts)
    results = tw.evaluate(
        posts,
        components,
        split=splitter,
        test=held_out,
        core=core,
        vocabulary=vocabulary_of(vocabulary, vocabulary_format, closed, reading),
        new_tags=new_tags,
        seed=seed,
        executor=executor,
    )
    name = data.name if core == 1 else f"{data.name} ({core}-core)"
    for result in results:
        tw.observe(result, dataset=name, split=results.split, seed=seed)
    if report:
        private = any(part.private.any() for part in (posts, held_out) if part)
        results.report(report, dataset=name, examples=not private)
        say(f"Wrote {report}")
    if as_json:
        print_json(results.to_dict())
    else:
        print_results(results)
