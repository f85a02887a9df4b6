"""How well a prefix is completed on travel. `interfaces.py` times vocabularies and completion.

python tests/benchmarks/vocabulary.py
"""

import os
from pathlib import Path

import numpy as np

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


if __name__ == "__main__":
    completion()
