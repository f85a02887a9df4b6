"""Vocabularies, completion and new tags through Python, the command line and HTTP.

    uv run --extra serve python tests/benchmarks/interfaces.py [CASE ...]

The vocabularies and posts are generated. Each entry has an alias, a description and an id. Each
interface starts from a saved model: `first` is the first query of its kind, and `next` the median
of those that follow. A command's time includes starting Python and loading the model.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import wordfreq
from service import call, serving
from width import command, timed

import tagweave as tw

# How many entries the vocabulary has, and how many posts there are.
CASES = {"small": (200, 300), "large-no-posts": (50_000, 0), "large": (50_000, 20_000)}
# What each kind of query adds in Python and over HTTP, and on the command line.
KINDS = {
    "a query": ({}, []),
    "with a prefix": ({"prefix": "ca"}, ["--prefix", "ca"]),
    "with new tags": ({"new_tags": True}, ["--new-tags"]),
}
QUERIES = 50


def generate(folder, entries, posts):
    """Write a vocabulary and any posts. Returns their paths, and titles to ask about."""
    random, words = np.random.default_rng(0), np.array(wordfreq.top_n_list("en", 60_000)[500:])

    def phrases(count, length):
        return [" ".join(row) for row in random.choice(words, (count, length))]

    names = list(dict.fromkeys(phrases(3 * entries, 2)))
    tags, aliases = names[:entries], names[entries : 2 * entries]
    table = pd.DataFrame({"tag": tags, "aliases": aliases, "description": phrases(entries, 8)})
    table.assign(id=range(entries)).to_csv(folder / "tags.csv", index=False)
    used = [tags[int(entries * share**3)] for share in random.random(posts + QUERIES)]
    titles = [f"{tag} {rest}" for tag, rest in zip(used, phrases(len(used), 5), strict=True)]
    rows = pd.DataFrame({"title": titles, "tags": [[tag] for tag in used]})[QUERIES:]
    rows.to_json(folder / "posts.jsonl", orient="records", lines=True)
    return folder / "tags.csv", [folder / "posts.jsonl"] if posts else [], titles[:QUERIES]


def first_and_next(ask, queries):
    first, *later = (1000 * timed(ask, query)[0] for query in queries)
    return f"first {first:7.1f} ms, next {np.median(later):5.1f} ms"


def measure(folder, entries, posts):
    vocabulary, data, titles = generate(folder, entries, posts)
    saved = folder / "model.tw"
    in_python, _ = timed(tw.train, *data, vocabulary=vocabulary)
    by_command = command("train", *data, "--vocabulary", vocabulary, "-o", saved)
    loading, model = timed(tw.load, saved)
    print(f"{entries:,} entries and {posts:,} posts")
    print(f"  training in Python {in_python:.2f} s, by command {by_command:.2f} s", end="")
    print(f"; loading {loading:.2f} s", flush=True)
    with serving(Path(sys.executable).with_name("tagweave"), saved, folder) as (port, _):
        for kind, (fields, options) in KINDS.items():
            queries = [{"title": title, **fields} for title in titles]
            python = first_and_next(lambda query: model.suggest(**query), queries)
            http = first_and_next(partial(call, port, "POST", "/v1/suggest"), queries)
            cold = command("suggest", saved, "--title", titles[0], *options)
            print(f"  {kind:14} Python: {python} | HTTP: {http} | command {cold:.2f} s", flush=True)


def main(cases):
    tw.train([{"title": "to load the code", "tags": ["a"]}]).suggest(title="code")
    for case in cases or CASES:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), *CASES[case])


if __name__ == "__main__":
    main(sys.argv[1:])
