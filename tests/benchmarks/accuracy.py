"""The accuracy figures of the manual, from the real splits under TAGWEAVE_TEST_DATA.

    python tests/benchmarks/accuracy.py {test,ablation,chosen,learning} [SPLIT ...]

Only `test` and `learning` read the test posts. Choices are made on `ablation`.
"""

import os
import sys
from pathlib import Path

import pandas as pd

import tagweave as tw
from tagweave_plugins.learning.auto import Auto
from tagweave_plugins.learning.learned import Learned

# How each training file is cut again, like its test posts were, and how many times in a row.
VALIDATION = {
    "bibsonomy": ("leave_last_out", 2),
    "lastfm": ("leave_last_out", 1),
    "lobsters": ("temporal(limit=2000)", 1),
    "travel": ("temporal(share=0.3, limit=300)", 3),
    "one-user": ("temporal(share=0.3, limit=500)", 3),
}


def read(split, part):
    return tw.read(Path(os.environ["TAGWEAVE_TEST_DATA"], "benchmarks", split, f"{part}.jsonl.gz"))


def validation(split):
    (spec, times), data, folds = VALIDATION[split], read(split, "train"), []
    for _ in range(times):
        folds += tw.resolve("splitter", spec).split(data)
        data = folds[-1].train
    return folds


def show(split, label, result):
    print(f"{split:10} {result['f1@5']:.4f} / {result['ndcg@10']:.4f}  {label}", flush=True)


def judged(truths, answers):
    table = {"tags": list(truths), "suggested": [[tag for tag, _ in found] for found in answers]}
    timings = {"fit_seconds": 0, "query_seconds": 0}
    return tw.Result(recommender="", label="", answers=pd.DataFrame(table), **timings)


def test(split):
    train = read(split, "train")
    specs = ["auto", "hybrid(recency, resource_tags)"]
    if train.content.has(["description"]).any() or len(train.resources) > len(train) / 2:
        specs += ["auto(semantic=True)", "linear", "content_knn", "tag_match", "semantic"]
    else:
        specs += ["hybrid(recency(association=True), resource_tags)", "pitf"]
    for result in tw.evaluate(train, specs, test=read(split, "test")):
        show(split, result.label, result)


def ablation(split):
    """The members of `auto`, and then without each in turn."""
    folds = validation(split)
    members = Auto().members(folds[0].train)
    for seed in range(3):
        show(split, f"all, seed {seed}", tw.trial(Learned(members), folds, seed))
    for left_out in members:
        rest = [member for member in members if member != left_out]
        show(split, f"without {left_out}", tw.trial(Learned(rest), folds))


def chosen(split):
    """One true tag is revealed, and the others are to be found: with it known, and only barred."""
    fold = validation(split)[0]
    rows = fold.test.to_frame()
    rows = rows[rows["tags"].map(len) > 1].reset_index(drop=True)
    first = [tags[row % len(tags)] for row, tags in enumerate(rows["tags"])]
    rest = [[t for t in tags if t != one] for tags, one in zip(rows["tags"], first, strict=True)]
    for spec in "cooccurring", "auto":
        model = tw.train(fold.train, spec)
        unaware = zip(model.suggest_many(rows.drop(columns="tags"), 11), first, strict=True)
        barred = [
            [s for s in found if tw.tag_key(s.tag) != tw.tag_key(one)] for found, one in unaware
        ]
        show(split, f"{spec}, barred", judged(rest, [found[:10] for found in barred]))
        aware = model.suggest_many(rows.assign(tags=[[one] for one in first]), 10)
        show(split, f"{spec}, chosen", judged(rest, aware))


def learning(split):
    """Replay the test posts: with a model left as trained, one that learns, and refits."""
    train, test = read(split, "train"), read(split, "test").to_frame()
    posts = tw.read(pd.concat([train.to_frame(), test]))
    replay = f"replay(share={len(test) / len(posts)}, folds=5)"
    folds = list(tw.resolve("splitter", replay).split(posts))
    models = [tw.train(fold.train) for fold in folds]
    steps = [fold.test.to_frame().to_dict("records") for fold in folds]
    for refits in False, True:
        for learns in False, True:
            model, answers = models[0], []
            for refitted, step in zip(models, steps, strict=True):
                model = refitted if refits else model
                for post in step:
                    answers.append(model.suggest(**post | {"tags": None}, n=10))
                    model = model.learn([post]) if learns else model
            truths = [post["tags"] for step in steps for post in step]
            show(split, f"{refits=} {learns=}", judged(truths, answers))


if __name__ == "__main__":
    task = {task.__name__: task for task in (test, ablation, chosen, learning)}[sys.argv[1]]
    for name in sys.argv[2:] or VALIDATION:
        task(name)
