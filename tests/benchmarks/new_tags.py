"""The prior and the figures of docs/new-tags.md, from the real splits under TAGWEAVE_TEST_DATA.

    python tests/benchmarks/new_tags.py prior       fits the prior, and writes it into the package
    python tests/benchmarks/new_tags.py left-out    judges a prior fitted without each collection
    python tests/benchmarks/new_tags.py cold-start  `auto` on 10, 30 and 100 posts (several minutes)
    python tests/benchmarks/new_tags.py test [SPLIT ...]
    python tests/benchmarks/new_tags.py cost

Only `test` reads the test posts.
"""

import functools
import json
import os
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import prior as auto_prior

import tagweave as tw
from tagweave_plugins.learning import auto
from tagweave_plugins.learning.new_tags import model
from tagweave_plugins.learning.new_tags.lexicon import Lexicon
from tagweave_plugins.learning.new_tags.replay import replay_newest
from tagweave_plugins.learning.regression import most_probable_weights
from tagweave_plugins.splitters.cold_start import ColdStart

# The openly licensed collections: their language, and how many fresh starts are cut from each.
OPEN = {
    "one-user": ("english", 10),
    "travel": ("english", 6),
    "jser": ("japanese", 4),
    "archaeology": ("finnish", 4),
}
POSTS_PER_START = 150
SIZES = (10, 30, 100)


@functools.cache
def read(split, part="train"):
    return tw.read(Path(os.environ["TAGWEAVE_TEST_DATA"], "benchmarks", split, f"{part}.jsonl.gz"))


@functools.cache
def examples(split):
    """Replays of a collection as if it had begun at several points, and of its newest posts."""
    data, (language, starts) = read(split), OPEN[split]
    parts = [fold.train for fold in ColdStart(posts=POSTS_PER_START, windows=starts).split(data)]
    lexicon = Lexicon(language)
    return [replay_newest(part, lexicon)[1] for part in [*parts, data]]


@functools.cache
def fit_prior(without=None):
    runs = [run for split in OPEN if split != without for run in examples(split)]
    features, coined, _ = map(np.concatenate, zip(*runs, strict=True))
    names = replay_newest(read("travel").subset([0]), Lexicon("english"))[0].names
    precision = np.where(np.equal(names, "constant"), 0.01, 3.0)
    weights = most_probable_weights(
        features, coined, mean=np.zeros(len(names)), precision=precision
    )
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def prior_without(split):
    return mock.patch.object(model, "read_prior", return_value=fit_prior(without=split))


def prior():
    Path(model.__file__).with_name("prior.json").write_text(
        json.dumps(fit_prior(), indent=1) + "\n"
    )


def proposals(folds, language):
    """The score of each proposed tag, whether it was right, and how many posts were asked."""
    scores, right, posts = [], [], 0
    for fold in folds:
        rows = fold.test.to_frame()
        queries = tw.Queries.of(rows.drop(columns="tags"), fold.train)
        answers = model.NewTagsModel(fold.train, language).new_tags(queries)
        for tags, answer in zip(rows["tags"], answers, strict=True):
            scores += answer.values()
            right += [tw.tag_key(tag) in map(tw.tag_key, tags) for tag in answer]
        posts += len(rows)
    return np.array(scores), np.array(right, bool), posts


def left_out():
    for split in [*OPEN, "lobsters"]:
        data, language = read(split), OPEN.get(split, ["english"])[0]
        young = [fold for size in SIZES for fold in ColdStart(posts=size).split(data)]
        newest = tw.newest_first(data, 0)[:300]
        for label, folds in ("young", young), ("full", [tw.Fold.holding_out(data, newest)]):
            with prior_without(split):
                scores, right, posts = proposals(folds, language)
            line = f"{split:12}{label:6}"
            for least in 0.01, 0.1, 0.5:
                kept = scores >= least
                count = max(kept.sum(), 1)
                line += (
                    f" | from {least}: {kept.sum() / posts:.2f} a post ({kept.sum()}),"
                    f" scored {scores[kept].sum() / count:.2f},"
                    f" right {right[kept].sum() / count:.2f}"
                )
            print(line, flush=True)


def cold_start():
    def show(split, label, new_tags):
        f1 = [
            tw.evaluate(read(split), "auto", split=ColdStart(posts=n), new_tags=new_tags)[0]["f1@5"]
            for n in SIZES
        ]
        print(f"{split:10}{label:34}", *(f"{x:.3f}" for x in f1), f"mean {np.mean(f1):.3f}")

    of_auto = auto_prior.all_examples()
    for split in "one-user", "travel":
        show(split, "with new tags, priors as shipped", True)
        forest = auto_prior.grow(of_auto, left_out=split)
        with prior_without(split), mock.patch.object(auto, "shipped_forest", return_value=forest):
            show(split, "without new tags, left out", False)
            show(split, "with new tags, left out", True)


def test(*splits):
    for split in splits or ["one-user"]:
        rows = read(split, "test").to_frame()
        trained = tw.train(read(split))
        for new_tags in False, True:
            answers = trained.suggest_many(rows.drop(columns="tags"), new_tags=new_tags)
            print(split, f"{new_tags=}", summary(rows["tags"], answers), flush=True)


def summary(truths, answers):
    hits = np.array(
        [
            len({*map(tw.tag_key, tags)} & {tw.tag_key(found.tag) for found in answer})
            for tags, answer in zip(truths, answers, strict=True)
        ]
    )
    precision, recall = hits.mean() / 5, np.mean(hits / truths.map(len))
    new = np.mean([sum(found.new for found in answer) for answer in answers])
    return f"F1@5 {2 * precision * recall / (precision + recall):.4f}, {new:.3f} new tags a post"


def cost():
    for split in "one-user", "travel":
        data = read(split)
        queries = tw.Queries.of(data.to_frame().drop(columns="tags")[:500], data)
        fitted = model.NewTagsModel(data, "english")
        start = time.perf_counter()
        fitted.new_tags(queries.take([0], data))
        first = time.perf_counter()
        fitted.new_tags(queries)
        each = (time.perf_counter() - first) / len(queries)
        print(f"{split:10} first query {first - start:.2f} s, then {each * 1000:.2f} ms each")


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (prior, left_out, cold_start, test, cost)}
    tasks[sys.argv[1].replace("-", "_")](*sys.argv[2:])
