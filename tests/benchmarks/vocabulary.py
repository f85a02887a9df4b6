"""How well a prefix is completed on travel, and what a vocabulary of 50,000 entries costs.

python tests/benchmarks/vocabulary.py {completion,cost}
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import wordfreq
from width import command, timed

import tagweave as tw


def completion():
    """Each tag of each test post is begun with three letters, with no other tag chosen."""
    folder = Path(os.environ["TAGWEAVE_TEST_DATA"], "benchmarks", "travel")
    model = tw.train(folder / "train.jsonl.gz")
    known, found = model.tag_counts(), []
    for post in tw.read(folder / "test.jsonl.gz").to_frame().to_dict("records"):
        for tag in post.pop("tags"):
            found.append((tag in dict(model.suggest(**post, prefix=tag[:3])), tag in known))
    right, exists = np.array(found).T
    print(f"among the first five: {right[exists].mean():.1%} of {exists.sum():,} existing tags")
    print(f"with the {(~exists).sum()} tags that no training post has: {right.mean():.1%}")


def cost(size=50_000):
    random, words = np.random.default_rng(0), np.array(wordfreq.top_n_list("en", 60_000)[500:])

    def phrases(count, length):
        return [" ".join(row) for row in random.choice(words, (count, length))]

    names = list(dict.fromkeys(phrases(3 * size, 2)))
    table = {
        "tag": names[:size],
        "aliases": names[size : 2 * size],
        "description": phrases(size, 8),
    }
    titles = [f"{a} {b}" for a, b in zip(names, phrases(2_000, 5), strict=False)]
    posts = [{"title": title, "tags": [name]} for title, name in zip(titles, names, strict=False)]
    with tempfile.TemporaryDirectory() as folder:
        listed, saved = Path(folder, "tags.csv"), Path(folder, "model.tw")
        pd.DataFrame(table).assign(id=range(size)).to_csv(listed, index=False)
        tw.train(posts[:300], vocabulary=names[:9]).suggest(title="warm")
        seconds, vocabulary = timed(tw.read_vocabulary, listed)
        print(f"reading {size:,} entries: {seconds:.2f} s")
        for data in None, posts:
            seconds, model = timed(tw.train, data, vocabulary=vocabulary)
            print(f"with {len(data or []):,} posts: training {seconds:.2f} s", end="")
            for name, more in ("a query", {}), ("with a prefix", {"prefix": "ca"}):
                times = [timed(model.suggest, title=title, **more)[0] for title in titles[:50]]
                print(f", {name} {np.median(times) * 1000:.1f} ms", end="")
            print()
        print(f"tagweave train: {command('train', '--vocabulary', listed, '-o', saved):.2f} s")
        print(f"tagweave suggest: {command('suggest', saved, '--title', titles[0]):.2f} s")


if __name__ == "__main__":
    {"completion": completion, "cost": cost}[sys.argv[1]]()
