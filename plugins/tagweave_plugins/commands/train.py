"""`tagweave train`."""

from pathlib import Path
from typing import Annotated

import typer

import tagweave as tw
from tagweave.cli import Data, ReadOptions, Seed, reads_data, say


@reads_data
def train(
    data: Data,
    reading: ReadOptions,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file.")
    ],
    recommender: Annotated[
        str, typer.Option("--recommender", "-r", metavar="SPEC", help="What to fit.")
    ] = "auto",
    personal: Annotated[
        str, typer.Option(metavar="SPEC", help="What to fit for a user who has private posts.")
    ] = "auto(learn=False)",
    seed: Seed = 0,
) -> None:
    """Fit a recommender and save it as a model file."""
    shared, _ = tw.resolve("recommender", recommender), tw.resolve("recommender", personal)
    tw.check_output(output, data)
    posts = tw.read(data, **reading)
    tw.train(posts, shared, personal=personal, seed=seed).save(output)
    say(f"Saved {output}: {tw.spec_of(shared, defaults=False)} on {len(posts):,} posts")
