"""The accuracy figures of the manual, from the real splits under TAGWEAVE_TEST_DATA.

    python tests/benchmarks/accuracy.py TASK [SPLIT ...]

The tasks `test`, `others`, `names` and `learning` read the test posts. The rest read only the
training files, and choices are made on those: `validation`, `cold_start`, `ablation`, `chosen`
and `unseen`.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import tagweave as tw
from tagweave_plugins.learning.auto import Auto
from tagweave_plugins.learning.learned import Learned
from tagweave_plugins.splitters.cold_start import ColdStart

# How each training file is cut again, like its test posts were, and how many times in a row.
VALIDATION = {
    "bibsonomy": ("leave_last_out", 2),
    "lastfm": ("leave_last_out", 1),
    "lobsters": ("temporal(limit=2000)", 1),
    "travel": ("temporal(share=0.3, limit=300)", 3),
    "one-user": ("temporal(share=0.3, limit=500)", 3),
    "jser": ("temporal(share=0.3, limit=1000)", 1),
    "archaeology": ("shuffled(share=0.2, limit=1000)", 1),
}
SPLITS = tuple(VALIDATION)


def read(split, part):
    return tw.read(Path(os.environ["TAGWEAVE_TEST_DATA"], "benchmarks", split, f"{part}.jsonl.gz"))


def validation_folds(split):
    (spec, times), data, folds = VALIDATION[split], read(split, "train"), []
    for _ in range(times):
        folds += tw.resolve("splitter", spec).split(data)
        data = folds[-1].train
    return folds


def confident(result):
    """How many suggestions scored .5 or more, their mean score, and how often they were right."""
    pairs = [
        (score, tw.tag_key(tag) in map(tw.tag_key, row.tags))
        for row in result.answers.itertuples()
        for tag, score in zip(row.suggested, row.scores, strict=True)
        if score >= 0.5
    ]
    return (len(pairs), *np.mean(pairs or [(np.nan, np.nan)], axis=0))


def show(split, label, result):
    figures = f"{result['f1@5']:.4f} / {result['ndcg@10']:.4f}"
    calibration = "{:5} scored {:.3f}, right {:.3f}".format(*confident(result))
    print(f"{split:11} {figures}  {calibration}  {label}", flush=True)


def test(split):
    (result,) = tw.evaluate(read(split, "train"), "auto", test=read(split, "test"))
    show(split, "auto", result)


def others(split):
    """The recommenders that the manual compares `auto` with."""
    train = read(split, "train")
    specs = ["hybrid(recency, resource_tags)"]
    if train.content.has(["description"]).any() or len(train.resources) > len(train) / 2:
        specs += ["linear", "content_knn", "tag_match"]
    else:
        specs += ["hybrid(recency(association=True), resource_tags)", "pitf"]
    for result in tw.evaluate(train, specs, test=read(split, "test")):
        show(split, result.label, result)


def names(split):
    """The test posts, from the names of the training file's tags and no posts."""
    vocabulary = read(split, "train").labels.tolist()
    (result,) = tw.evaluate(None, "auto", test=read(split, "test"), vocabulary=vocabulary)
    show(split, "names only", result)


def validation(split):
    show(split, "validation", tw.trial(Auto(), validation_folds(split)))


def cold_start(split):
    data = read(split, "train")
    for posts in 10, 30, 100:
        show(split, f"{posts} posts", tw.trial(Auto(), ColdStart(posts=posts).split(data)))


def ablation(split):
    """The members of `auto`, and then without each in turn."""
    folds = validation_folds(split)
    members = Auto().members(folds[0].train)
    for seed in range(3):
        show(split, f"all, seed {seed}", tw.trial(Learned(members), folds, seed))
    for left_out in members:
        rest = [member for member in members if member != left_out]
        show(split, f"without {left_out}", tw.trial(Learned(rest), folds))


def chosen(split):
    """One true tag is revealed, and the others are to be found: with it known, and only barred."""
    fold = validation_folds(split)[0]
    posts = fold.test.subset(fold.test.post_sizes > 1)
    rows = posts.to_frame()
    first = [tags[row % len(tags)] for row, tags in enumerate(rows["tags"])]
    rest = [[t for t in tags if t != one] for tags, one in zip(rows["tags"], first, strict=True)]
    folds = [tw.Fold(fold.train, tw.read(rows.assign(tags=rest)))]
    model = tw.train(fold.train)
    unaware = zip(model.suggest_many(rows.drop(columns="tags"), 11), first, strict=True)
    barred = [[s for s in found if tw.tag_key(s.tag) != tw.tag_key(one)] for found, one in unaware]
    show(split, "barred", tw.Result.of(folds, barred, label="barred"))
    aware = model.suggest_many(rows.assign(tags=[[one] for one in first]), 10)
    show(split, "chosen", tw.Result.of(folds, aware, label="chosen"))


def unseen(split):
    """Posts that the shared model has not seen: private ones, and ones that were learned since."""
    data = read(split, "train")
    rows = data.to_frame()[-5000:]
    past, asked = rows[:-400], rows[-400:]
    models = {
        f"{start} posts, then 300 learned": tw.train(past[-300 - start : -300]).learn(past[-300:])
        for start in (10, 1000)
    }
    if len(data.users) > 1:
        private = np.random.default_rng(0).random(len(past)) < 0.5
        models["half of the posts private"] = tw.train(past.assign(private=private))
    for label, model in models.items():
        answers = model.suggest_many(asked.drop(columns="tags"), 10)
        show(split, label, tw.Result.of([tw.Fold(data, tw.read(asked))], answers, label=label))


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
            show(split, f"{refits=} {learns=}", tw.Result.of(folds, answers, label="replay"))


if __name__ == "__main__":
    tasks = test, others, names, validation, cold_start, ablation, chosen, unseen, learning
    task = {task.__name__: task for task in tasks}[sys.argv[1]]
    for name in sys.argv[2:] or SPLITS:
        task(name)
