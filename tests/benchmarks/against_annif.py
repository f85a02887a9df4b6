"""`auto` against Annif on the real splits under TAGWEAVE_TEST_DATA: accuracy and speed.

    uv run --isolated --no-dev --group annif python tests/benchmarks/against_annif.py [SPLIT ...]

Annif runs in its best configuration here, which is an ensemble of Omikuji Bonsai and MLLM. Both
programs are called in this process with the same number of threads, after a small run that loads
their code. Training goes from a file of posts to a saved model. The goal is to train 8 times as
fast as Annif on lobsters, and to answer 10 times as fast.
"""

import logging
import os
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
from accuracy import read
from width import timed

import tagweave as tw
from tagweave.cli import print_table

ANALYZERS = {
    "lobsters": "snowball(english)",
    "travel": "snowball(english)",
    "one-user": "snowball(english)",
    "jser": "snowball(english)",
    "archaeology": "snowball(finnish)",
}
# Each project is named after its backend, and has these settings beside the defaults.
PROJECTS = {
    "omikuji": "cluster_balanced = False\ncluster_k = 100\nmax_depth = 3\n",
    "mllm": "",
    "ensemble": "sources = omikuji:3,mllm:1\n",
}
# MLLM is slow to train and has few parameters, so it is given only the newest posts.
POSTS_FOR_MLLM = 1000
DEPTH, ASKED_ALONE, WARM_UP = 10, 200, 300

example = runpy.run_path(str(Path(__file__).parents[2] / "examples/annif/answer.py"))


def check_installed():
    """Stop if Annif lacks something. It would download its tokenizer's data without asking."""
    try:
        import nltk.data

        nltk.data.find("tokenizers/punkt_tab")
    except ImportError:
        sys.exit("Annif is not installed. Use `uv run --isolated --no-dev --group annif`.")
    except LookupError:
        sys.exit(
            "Annif needs NLTK's data package punkt_tab. Get it with\n"
            "  uv run --isolated --no-dev --group annif python -m nltk.downloader punkt_tab\n"
            "or set NLTK_DATA to a folder that has tokenizers/punkt_tab."
        )


def annif(posts, work, analyzer):
    """The seconds that training takes, and a function from queries to their tags and scores."""
    from annif.corpus import Document, DocumentList, SubjectSet
    from annif.registry import AnnifRegistry
    from annif.vocab import VocabFileTSV

    logging.getLogger("annif").setLevel(logging.WARNING)
    tags = example["prepare"](posts.to_dict("records"), work)
    projects = [
        example["PROJECT"].format(name=name, backend=name, analyzer=analyzer) + settings
        for name, settings in PROJECTS.items()
    ]
    (work / "projects.cfg").write_text("\n".join(projects))
    registry = AnnifRegistry(str(work / "projects.cfg"), str(work), init_projects=False)
    ensemble = registry.get_project("ensemble")

    def train():
        ensemble.vocab.load_vocabulary(VocabFileTSV(str(work / "tags.tsv"), "en"))
        # Annif's reader of JSON Lines checks its schema anew for each line, which would take most
        # of the time. Its other formats do not, so that is not counted against it.
        code = ensemble.subjects.by_uri
        documents = [
            Document(row["text"], SubjectSet([code(one["uri"]) for one in row["subjects"]]))
            for row in example["read"](work / "train.jsonl")
        ]
        for name, part in ("omikuji", documents), ("mllm", documents[-POSTS_FOR_MLLM:]):
            registry.get_project(name).train(DocumentList(part), jobs=tw.threads())

    def answer(queries):
        documents = DocumentList([Document(example["text"](query)) for query in queries])
        return [
            [(tags[ensemble.subjects[found.subject_id].uri], found.score) for found in result]
            for result in ensemble.suggest_corpus(documents).filter(DEPTH)
        ]

    return timed(train)[0], answer


def auto(posts, work, _analyzer):
    """As `annif`. `auto` works out the language for itself."""
    posts.to_json(work / "train.jsonl", orient="records", lines=True, date_format="iso")
    fitting, model = timed(tw.train, work / "train.jsonl")
    saving, _ = timed(model.save, work / "model.tw")

    def answer(queries):
        if len(queries) == 1:
            return [model.suggest(**queries[0], n=DEPTH)]
        return model.suggest_many(queries, DEPTH)

    return fitting + saving, answer


def measure(program, split):
    """F1@5 and nDCG@10, then seconds to train, and milliseconds a query in a batch and alone."""
    fold = tw.Fold(read(split, "train"), read(split, "test"))
    posts = fold.train.to_frame()
    queries = fold.test.to_frame().drop(columns="tags").to_dict("records")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as work:
        _, warm = program(posts[-WARM_UP:], Path(small), ANALYZERS[split])
        warm(queries[:9])
        training, answer = program(posts, Path(work), ANALYZERS[split])
        answer(queries[-9:])
        batch, rankings = timed(answer, queries)
        alone = np.median([timed(answer, [query])[0] for query in queries[:ASKED_ALONE]])
    result = tw.Result.of([fold], rankings, label=program.__name__)
    times = np.array([training, 1000 * batch / len(queries), 1000 * alone])
    return f"{result['f1@5']:.3f} / {result['ndcg@10']:.3f}", times


def main(splits):
    if not os.environ.get("TAGWEAVE_TEST_DATA") or set(splits) - set(ANALYZERS):
        sys.exit(f"TAGWEAVE_TEST_DATA must name the real data. Splits: {', '.join(ANALYZERS)}.")
    check_installed()
    rows = []
    for split in splits or ANALYZERS:
        found = {"Annif": measure(annif, split), "auto": measure(auto, split)}
        for name, (accuracy, times) in found.items():
            rows.append([split, name, accuracy, *(f"{time:.2f}" for time in times)])
        ratios = found["Annif"][1] / found["auto"][1]
        rows.append([split, "ratio", "", *(f"{ratio:.1f}×" for ratio in ratios)])
    print_table(["split", "", "F1@5 / nDCG@10", "train s", "batch ms", "alone ms"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
