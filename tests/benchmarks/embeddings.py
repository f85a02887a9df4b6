"""The figures of docs/embeddings.md, from the real splits under TAGWEAVE_TEST_DATA.

    python tests/benchmarks/embeddings.py accuracy SPLIT [EMBEDDER]  `auto` on the test posts
    python tests/benchmarks/embeddings.py names [EMBEDDER]           travel's tag names, no posts
    python tests/benchmarks/embeddings.py cost [EMBEDDER ...]        how fast texts are embedded
    python tests/benchmarks/embeddings.py size POSTS [EMBEDDER]      `auto` on generated posts

An embedder is `default`, `mpnet`, `multilingual` or a spec. The last two names need the package
sentence-transformers. `accuracy travel mpnet` takes a quarter of an hour on one core,
and `size 200000` five minutes on two.
"""

import os
import resource
import statistics
import sys
import time
from pathlib import Path

import tagweave as tw
from tagweave_plugins.embedders.files import MULTILINGUAL
from tagweave_plugins.synthetic import generate

EMBEDDERS = {
    "default": "onnx",
    "mpnet": "sentence_transformers(model='sentence-transformers/all-mpnet-base-v2')",
    "multilingual": f"sentence_transformers(model={MULTILINGUAL!r})",
}


def read(split, part):
    return tw.read(Path(os.environ["TAGWEAVE_TEST_DATA"], "benchmarks", split, f"{part}.jsonl.gz"))


def auto(embedder):
    return f"auto(embedder={EMBEDDERS.get(embedder, embedder)})"


def show(label, result):
    print(f"{result['f1@5']:.4f} / {result['ndcg@10']:.4f}  {label}", flush=True)


def accuracy(split, embedder="default"):
    model, rows = tw.train(read(split, "train"), auto(embedder)), read(split, "test")
    fold, queries = tw.Fold(read(split, "train"), rows), rows.to_frame().drop(columns="tags")
    for new_tags in False, True:
        answers = model.suggest_many(queries, 10, new_tags=new_tags)
        show(f"{split} {embedder} {new_tags=}", tw.Result.of([fold], answers, label=embedder))


def names(embedder="default"):
    listed = [{"tag": tag} for tag in read("travel", "train").labels]
    results = tw.evaluate(None, auto(embedder), test=read("travel", "test"), vocabulary=listed)
    show(f"travel from names, {embedder}", results[0])


def cost(*embedders):
    """Peak memory is that of the whole process, so name one embedder at a time to compare it."""
    for name in embedders or ["default"]:
        embedder = tw.resolve("embedder", EMBEDDERS.get(name, name))
        start = time.perf_counter()
        embedder.embed(["Opening the model"])
        print(f"{name}: opens in {time.perf_counter() - start:.1f} s")
        for fields in ["title"], ["title", "description"]:
            texts = read("travel", "train").content.texts(fields)[:100]
            start = time.perf_counter()
            embedder.embed(texts)
            print(f"  {fields}: {len(texts) / (time.perf_counter() - start):.0f} texts a second")
        print(f"  peak memory: {peak_memory()}")


def size(posts, embedder="default"):
    """Each query has a text that training has not seen, so it has to be embedded."""
    rows = generate(int(posts) + 1000)
    data, asked = tw.read(rows[:-1000]), rows[-1000:].drop(columns="tags")
    asked = asked.assign(title=asked["title"] + " again")
    start, cpu = time.perf_counter(), time.process_time()
    model = tw.train(data, auto(embedder))
    print(f"{data}, {embedder}")
    print(f"  training: {time.perf_counter() - start:.1f} s, {time.process_time() - cpu:.1f} s CPU")
    print(f"  peak memory: {peak_memory()}")
    seconds = []
    for query in asked[:300].to_dict("records"):
        start = time.perf_counter()
        model.suggest(**query)
        seconds.append(time.perf_counter() - start)
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"  one query: {median * 1000:.1f} ms, and {slow * 1000:.1f} ms at the 95th percentile")
    start = time.perf_counter()
    answers = list(model.suggest_many(asked))
    print(f"  a batch: {len(answers) / (time.perf_counter() - start):.0f} queries a second")


def peak_memory():
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


if __name__ == "__main__":
    {task.__name__: task for task in (accuracy, names, cost, size)}[sys.argv[1]](*sys.argv[2:])
