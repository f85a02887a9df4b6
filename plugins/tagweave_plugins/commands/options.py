"""The options for a vocabulary, for new tags and for a language model, which commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import tagweave as tw
from tagweave.cli import ReadOptions

_PANEL = "Vocabulary"

VocabularyFile = Annotated[
    Path | None,
    typer.Option(
        "--vocabulary",
        metavar="FILE",
        help="Tags that exist even if no post uses them, with their aliases.",
        rich_help_panel=_PANEL,
    ),
]
VocabularyFormat = Annotated[
    str | None,
    typer.Option(
        "--vocabulary-format",
        metavar="READER",
        help="Its reader, if not the one that is detected, such as skos(language=fi).",
        rich_help_panel=_PANEL,
    ),
]
Closed = Annotated[
    bool, typer.Option("--closed", help="Suggest only the listed tags.", rich_help_panel=_PANEL)
]
NewTags = Annotated[
    bool, typer.Option("--new-tags", help="Also propose new tags, from each item's own words.")
]


def _llm(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, **settings, rich_help_panel="Language model")


def _model_name(value: str) -> str:
    """Where the name is left out, the next option would be taken for it."""
    if value.startswith("-") or not value.strip():
        raise tw.SpecError("--llm needs a model's name, as in --llm llama3.2:3b")
    return value


LlmName = Annotated[
    str | None,
    _llm(
        "--llm",
        metavar="MODEL",
        parser=_model_name,
        help="Also ask this model, at TAGWEAVE_LLM_URL.",
    ),
]
LlmShare = Annotated[
    float, _llm(metavar="SHARE", help="Ask only about this share: the items that need it most.")
]
LlmPrivate = Annotated[bool, _llm("--llm-private", help="Send it the private items too.")]
Yes = Annotated[bool, _llm("--yes", "-y", help="Send items to it without asking first.")]


def vocabulary_of(
    path: Path | None, format: str | None, closed: bool, reading: ReadOptions
) -> tw.TagVocabulary | None:
    """The vocabulary that these options name. Of the reading options, only the encoding applies."""
    if path:
        return tw.read_vocabulary(path, closed=closed, format=format, encoding=reading["encoding"])
    if closed or format:
        raise tw.SpecError("--closed and --vocabulary-format go with --vocabulary")
    return None
