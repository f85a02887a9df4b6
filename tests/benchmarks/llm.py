"""The figures of docs/llm.md, with the model at TAGWEAVE_LLM_URL. It sends without asking.

    python tests/benchmarks/llm.py MODEL [--alone | --tag] [--reference] [SPLIT ...]

The splits are under TAGWEAVE_TEST_DATA. Of each, it draws 350 test posts that language-model/ does
not name. `--reference` takes the 150 that it names, on which a bare model's figures are known.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import tagweave as tw
from tagweave_plugins.llm.blend import least_sure
from tagweave_plugins.llm.budget import Budget, spending

DATA = Path(os.environ["TAGWEAVE_TEST_DATA"]) / "benchmarks"


def split(name, reference):
    train, test = (tw.read(DATA / name / f"{part}.jsonl.gz") for part in ("train", "test"))
    lines = (DATA / "language-model" / f"{name}.jsonl").read_text().splitlines()
    named = {(post["user"], post["resource"]) for post in map(json.loads, lines)}
    keys = zip(test.users.names[test.user], test.resources.names[test.resource], strict=True)
    is_named = np.array([key in named for key in keys])
    drawn = np.random.default_rng(0).permutation(np.flatnonzero(~is_named))[:350]
    return tw.Fold(train, test.subset(is_named if reference else np.sort(drawn)))


def report(label, fold, answers):
    result = tw.Result.of([fold], answers, label=label)
    truths = [set(map(tw.tag_key, tags)) for tags in fold.test.to_frame()["tags"]]
    high = [
        (score, tw.tag_key(tag) in truth)
        for answer, truth in zip(answers, truths, strict=True)
        for tag, score in answer
        if score >= 0.5
    ]
    stated, right = np.mean(high, axis=0) if high else (np.nan, np.nan)
    print(
        f"  {label:34} F1@5 {result['f1@5']:.3f}  first tag {result['precision@1']:.2f}  "
        f"{len(high)} scores of .5 or more: mean {stated:.3f}, right {right:.3f}"
    )


def measure(fold, model, alone):
    rows = fold.test.to_frame().drop(columns="tags")
    plain = tw.train(fold.train)
    with spending(budget := Budget(np.inf)):
        advised = plain.refit(f"{'llm(model' if alone else 'auto(llm'}={model!r})")
        for new_tags in False, True:
            before, after = (m.suggest_many(rows, 10, new_tags=new_tags) for m in (plain, advised))
            asked = least_sure([[score for _, score in answer] for answer in before], 0.5)
            half = [(after if place in asked else before)[place] for place in range(len(rows))]
            for label, answers in ("auto", before), ("half asked", half), ("all asked", after):
                report(label + ", with new tags" * new_tags, fold, answers)
    print(f"  {budget}")


def measure_tag(name, fold, model):
    """The test posts lose their tags, and stand in one file with the training posts."""
    train, test = fold
    truths = test.to_frame().set_index("resource")["tags"]
    waiting = test.to_frame().assign(tags=[[]] * len(test))
    folder = Path(tempfile.gettempdir()) / "tagweave-llm"  # A fixed path keeps its answers.
    folder.mkdir(exist_ok=True)
    source, output = folder / f"{name}.jsonl", folder / "tagged.jsonl"
    pd.concat([train.to_frame(), waiting]).to_json(
        source, orient="records", lines=True, date_format="iso"
    )
    asking = ["--llm", model, "--yes"]
    for options in asking, [*asking, "--new-tags"], [*asking, "--llm-share", "0.5"], []:
        output.unlink(missing_ok=True)
        program = Path(sys.executable).with_name("tagweave")
        subprocess.run(
            [program, "tag", source, "-o", output, *options], check=True, stdout=subprocess.DEVNULL
        )
        rows = [json.loads(line) for line in output.read_text().splitlines()[len(train) :]]
        right = [tag in truths[row["resource"]] for row in rows for tag in row["tags"]]
        tagged = sum(bool(row["tags"]) for row in rows)
        print(f"  {options}: {tagged} items tagged, {sum(right)} of {len(right)} tags right")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("splits", nargs="*", default=["one-user", "lobsters"])
    parser.add_argument("--alone", action="store_true", help="measure llm(model=…) instead")
    parser.add_argument("--tag", action="store_true", help="measure `tag --llm` instead")
    parser.add_argument("--reference", action="store_true", help="take the 150 named posts")
    given = parser.parse_intermixed_args()
    for name in given.splits:
        print(name)
        fold = split(name, given.reference)
        if given.tag:
            measure_tag(name, fold, given.model)
        else:
            measure(fold, given.model, given.alone)
