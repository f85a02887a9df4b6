"""`tagweave demo`."""

from typing import Annotated

import typer

import tagweave as tw
from tagweave.cli import Seed, print_results, print_table, print_text

_COMPARED = ("popular", "user_tags", "word_tags", "folkrank", "content_folkrank")


def demo(
    posts: Annotated[int, typer.Option(min=100, help="About how many posts to generate.")] = 5_000,
    seed: Seed = 0,
) -> None:
    """Train, suggest and compare on built-in synthetic data."""
    from tagweave_plugins.synthetic import generate

    data = tw.read(generate(posts, seed=seed))
    print_text(
        "Synthetic data: {posts:,} posts by {users:,} users, with {tags:,} tags.".format(
            **data.stats()
        )
    )
    model = tw.train(data, seed=seed)
    for user, title in (
        ("user1", "Baking bread in a small kitchen"),
        ("user2", "Jazz guitar chords"),
    ):
        print_text(f"\nSuggestions for the synthetic {user}, who is saving {title!r}:\n")
        print_table(["tag", "score"], model.suggest(user=user, title=title))

    print_text("\nA comparison on the synthetic data, which says nothing of real accuracy.")
    print_results(tw.evaluate(data, [*_COMPARED, model.recommender], seed=seed))
    print_text("\nWith your own posts: tagweave train POSTS -o model.tw")
