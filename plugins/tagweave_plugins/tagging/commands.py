"""`tagweave tag` and `tagweave tags`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

import tagweave as tw
from tagweave.cli import (
    Data,
    Json,
    ReadOptions,
    print_json,
    print_text,
    reads_data,
    say,
)
from tagweave_plugins.commands.options import (
    LlmName,
    LlmPrivate,
    LlmShare,
    NewTags,
    Yes,
    vocabulary_of,
)
from tagweave_plugins.shared.counting import counted

if TYPE_CHECKING:
    from tagweave_plugins.tagging.origin import Origin


_PRECISION = 0.8


def _writing(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Writing")


@reads_data
def tag(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE",
            help="Bookmarks, notes, references, a table, or an address like linkding+https://HOST.",
            parser=get_args(Data)[1].parser,
        ),
    ],
    reading: ReadOptions,
    recommender: Annotated[
        str | None,
        typer.Option("--recommender", "-r", metavar="SPEC", help="What to fit. By default auto."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Use a file from `tagweave train` instead."),
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(
            help="The share of added tags that must be right. 1 guesses nothing.",
            show_default=str(_PRECISION),
        ),
    ] = None,
    best: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=100, help="Add each item's N best tags, unpromised."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also add to items that have tags.")
    ] = False,
    new_tags: NewTags = False,
    review: Annotated[
        bool, typer.Option("--review", help="Go through the proposals in a browser.")
    ] = False,
    vocabulary: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A list of tags. Its aliases are renamed in the source."),
    ] = None,
    llm: LlmName = None,
    llm_share: LlmShare = 1.0,
    llm_private: LlmPrivate = False,
    yes: Yes = False,
    output: Annotated[
        Path | None, _writing("--output", "-o", metavar="OUT", help="Write a tagged copy here.")
    ] = None,
    in_place: Annotated[bool, _writing("--in-place", help="Change the source's files.")] = False,
    undo: Annotated[bool, _writing("--undo", help="Take back the last --in-place.")] = False,
    watch: Annotated[
        float | None, _writing(metavar="SECONDS", help="Keep tagging an application's new items.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Tag a collection's untagged items where they are. Without -o or --in-place, only show."""
    from tagweave_plugins.tagging.application import Application, origin_of
    from tagweave_plugins.tagging.consulting import Consultant
    from tagweave_plugins.tagging.run import Run
    from tagweave_plugins.tagging.watching import Watch

    origin = origin_of(source)
    if watch is not None:
        if review or undo or not (in_place and isinstance(origin, Application)):
            raise tw.SpecError(
                "--watch needs an application and --in-place, and no --review or --undo"
            )
        if not 0 < watch <= 86_400:
            raise tw.SpecError(f"--watch takes seconds above 0 and up to a day, not {watch:g}")
    if undo:
        if any([recommender, model, best, everything, new_tags, review, vocabulary, llm, output]):
            raise tw.SpecError("--undo only takes back the last --in-place; give it by itself")
        _undo(origin, as_json)
        return
    if recommender and model:
        raise tw.SpecError("give --recommender or --model, not both")
    if output and in_place:
        raise tw.SpecError("give --output or --in-place, not both")
    if best and (review or precision is not None):
        raise tw.SpecError(
            "--best promises and asks nothing; give it without --precision or --review"
        )
    precision = _PRECISION if precision is None else precision
    if not 0 < precision <= 1:
        raise tw.SpecError(f"--precision is a share above 0, such as 0.8, not {precision:g}")
    consultant = None
    if llm:
        consultant = Consultant(model=llm, share=llm_share, private=llm_private, yes=yes)
    elif llm_private or llm_share != 1:
        raise tw.SpecError("--llm-share and --llm-private go with --llm")
    for given in model, vocabulary:
        if output and given and not output.is_dir():
            tw.check_output(output, given)
    run = (Watch if watch else Run)(
        source=origin,
        reading=reading | {"output": output},
        basis=tw.load(model) if model else tw.resolve("recommender", recommender or "auto"),
        vocabulary=vocabulary_of(vocabulary, None, False, reading) or tw.TagVocabulary(),
        precision=precision,
        best=best,
        consultant=consultant,
        everything=everything,
        new_tags=new_tags,
        output=output,
        in_place=in_place,
    )
    if watch and isinstance(run, Watch):
        summaries = run.rounds(watch)
    else:
        summaries = iter([run.review() if review else run.tag()])
    for summary in summaries:
        if as_json:
            print_json(summary.to_dict())
        else:
            summary.print()
        sys.stdout.flush()
    if summary.outcome.left_alone and (output or in_place):
        raise typer.Exit(1)


def _undo(origin: "Origin", as_json: bool) -> None:
    from tagweave_plugins.tagging.summary import left_alone

    restored, reasons = origin.undo()
    if as_json:
        print_json({"restored": list(map(str, restored)), "left_alone": sorted(reasons)})
        return
    for line in f"Restored {counted(len(restored), origin.unit)}.", *left_alone(reasons):
        print_text(line)


@reads_data
def tags(
    data: Data,
    reading: ReadOptions,
    duplicates: Annotated[
        bool, typer.Option("--duplicates", help="List the groups that are probably one tag.")
    ] = False,
    propose: Annotated[
        int | None,
        typer.Option(metavar="N", help="Draft N tags from the items' words and folders."),
    ] = None,
    private: Annotated[
        bool, typer.Option("--private", help="With --propose, read the private items too.")
    ] = False,
    llm: LlmName = None,
    llm_private: LlmPrivate = False,
    yes: Yes = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the list as a vocabulary."),
    ] = None,
    as_json: Json = False,
) -> None:
    """List the tags with their counts, find the duplicates among them, or draft new ones."""
    from tagweave_plugins.formats.writers import write, writer_for
    from tagweave_plugins.tagging.duplicates import duplicate_groups, vocabulary_table

    if duplicates and propose is not None:
        raise tw.SpecError("give --duplicates or --propose, not both")
    if (private or llm) and propose is None:
        raise tw.SpecError(f"{'--private' if private else '--llm'} goes with --propose")
    if bool(private and llm) != llm_private:
        raise tw.SpecError(
            "to send private items, give --private, --llm and --llm-private together"
        )
    if output:
        writer_for(output)
        tw.check_output(output, data)
    if propose is not None:
        from tagweave_plugins.drafting import command

        command.propose(
            data, reading, propose, output, with_private=private, llm=llm, yes=yes, as_json=as_json
        )
        return
    posts = tw.read(data, output=output, **reading)
    labels, use = posts.labels.tolist(), posts.tag_use.astype(int).tolist()
    by_use = posts.tag_precedence.argsort().tolist()
    groups = duplicate_groups(posts) if duplicates else [[code] for code in by_use]
    if output:
        table = vocabulary_table(posts, groups, smallest=2 if duplicates else 1)
        write(table, output, private=bool(posts.private.any()))
        say(f"Saved {output}: {counted(len(table), 'group' if duplicates else 'tag')}")
    if as_json and duplicates:
        print_json({"groups": [[labels[code] for code in group] for group in groups]})
    elif as_json:
        print_json({"tags": [{"tag": labels[code], "posts": use[code]} for code in by_use]})
    elif not groups:
        say("No duplicates were found.")
    elif not output:
        # A line each, since a table of many thousand rows takes long to lay out.
        width = len(f"{max(use):,}")
        for first, *others in groups:
            copies = ", ".join(f"{labels[code]} ({use[code]:,})" for code in others)
            print_text(f"{use[first]:>{width},}  {labels[first]}{f'  ←  {copies}' * bool(others)}")
