"""What `auto` costs on the lobsters split, and how long commands take from a cold process."""

import os
import tempfile
from pathlib import Path

import numpy as np
from width import command, timed

import tagweave as tw

splits = Path(os.environ["TAGWEAVE_TEST_DATA"], "benchmarks")
data = tw.read(splits / "lobsters/train.jsonl.gz")
test = tw.read(splits / "lobsters/test.jsonl.gz")
queries = test.to_frame().drop(columns="tags").to_dict("records")
tw.train(test).suggest_many(queries[:9])

fit, model = timed(tw.train, data)
batch = np.median([timed(model.suggest_many, queries)[0] for _ in range(3)]) / len(queries)
print(f"train: {fit:.1f} s; in a batch: {batch * 1000:.2f} ms a query")
for name, more in ("one suggest", {}), ("with a chosen tag", {"tags": ["programming"]}):
    one = np.median([timed(model.suggest, **query, **more)[0] for query in queries[:300]])
    print(f"{name}: {one * 1000:.1f} ms")

with tempfile.TemporaryDirectory() as folder:
    model.save(saved := Path(folder, "model.tw"))
    train, held = splits / "bibsonomy/train.jsonl.gz", splits / "bibsonomy/test.jsonl.gz"
    for arguments in (
        ["--help"],
        ["suggest", saved, "--user", "u1", "--title", "A compiler in Rust"],
        ["evaluate", train, "--test", held, "-r", "folkrank"],
    ):
        print(
            f"tagweave {arguments[0]}: {np.median([command(*arguments) for _ in range(7)]):.2f} s"
        )
