"""What `auto` costs from the command line and in a running process, beside another installation.

    python tests/benchmarks/cost.py [JOB ...] [--beside OTHER/bin/tagweave]

A job is `lobsters`, `semantic` (the same with embeddings), `long` (5,000 documents of 20 KB), or a
number of generated posts. The two installations take turns, and each time is the median of its
rounds. Both need their bytecode compiled, and should have the same extras.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from width import timed, write_posts

import tagweave as tw

QUERY = "--user", "user1", "--title", "A guide to bread and compilers"


def write_long_documents(folder, count=5_000, length=3_100):
    """Words by Zipf's law, among which stand a few that are typical of the document's tags."""
    import wordfreq

    random, words = np.random.default_rng(0), np.array(wordfreq.top_n_list("en", 60_000))
    typical, rows = random.integers(500, len(words), (400, 60)), []
    for number in range(count + 200):
        tags = np.unique((400 * random.random(3) ** 2).astype(int))
        common = (len(words) ** random.random(length)).astype(int) - 1
        text = words[random.permutation([*common, *random.choice(typical[tags].ravel(), 40)])]
        row = {"title": " ".join(text[:7]), "description": " ".join(text), "time": number}
        rows.append(row | {"tags": words[1000 + tags].tolist()})
    posts = pd.DataFrame(rows)
    posts[:count].to_parquet(folder / "posts.parquet")
    queries = posts[count:].drop(columns="tags")
    queries.to_json(folder / "queries.jsonl", orient="records", lines=True)


def prepare(job, folder):
    """Write the job's queries, and give the arguments that train on its posts."""
    if job in ("lobsters", "semantic"):
        split = Path(os.environ["TAGWEAVE_TEST_DATA"], "benchmarks/lobsters")
        queries = pd.read_json(split / "test.jsonl.gz", lines=True, dtype=False)
        queries.drop(columns="tags").to_json(folder / "queries.jsonl", orient="records", lines=True)
        return [split / "train.jsonl.gz", "-r", f"auto(semantic={job == 'semantic'})"]
    # In another process, since a command's peak memory starts from that of its parent.
    run(sys.executable, __file__, job, "--write", folder)
    return [folder / "posts.parquet"]


def run(*command, **environment):
    """A command's seconds, seconds of CPU, peak GB and output."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    cpu = usage.ru_utime + usage.ru_stime
    return time.perf_counter() - start, cpu, usage.ru_maxrss * 1024 / 1e9, output


def ask(folder):
    """Print the milliseconds of a query alone and in a batch. Either installation may run this."""
    model = tw.load(folder / "model.tw")
    queries = list(map(json.loads, (folder / "queries.jsonl").read_text().splitlines()))
    alone = np.median([timed(model.suggest, **query)[0] for query in queries[:500]])
    batch = min(timed(model.suggest_many, queries)[0] for _ in range(2)) / len(queries)
    print(1000 * alone, 1000 * batch)


def measure(program, training, folder, job):
    model, figures = folder / "model.tw", {}
    train = program, "train", *training, "-o", model
    figures["train, s"], figures["of CPU, s"], figures["peak, GB"], _ = run(*train)
    figures["file, MB"] = model.stat().st_size / 1e6
    if job == "lobsters":
        with tempfile.TemporaryDirectory() as empty:
            first, *_ = run(*train, NUMBA_CACHE_DIR=empty)
        figures["more for the first training, s"] = first - figures["train, s"]
    query = QUERY[2:] if job == "long" else QUERY
    figures["cold suggest, s"] = np.median(
        [run(program, "suggest", model, *query)[0] for _ in range(3)]
    )
    *_, printed = run(program.with_name("python"), __file__, "--ask", folder)
    figures["one query, ms"], figures["in a batch, ms"] = map(float, printed.split())
    return figures


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("jobs", nargs="*", default=["lobsters", "long", "1000000"])
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--ask", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.ask:
        return ask(given.ask)
    if given.write:
        if given.jobs == ["long"]:
            return write_long_documents(given.write)
        return write_posts(given.write, int(given.jobs[0]), text=True, seed=7)
    programs = {"this": Path(sys.executable).with_name("tagweave")}
    programs |= {"beside": given.beside} if given.beside else {}
    for job in given.jobs:
        with tempfile.TemporaryDirectory() as name:
            training = prepare(job, folder := Path(name))
            rounds = [
                {"program": label} | measure(program, training, folder, job)
                for _ in range(3 if job == "lobsters" else 1)
                for label, program in programs.items()
            ]
        table = pd.DataFrame(rounds).groupby("program", sort=False).median().T
        if given.beside:
            table["ratio"] = table["beside"] / table["this"]
        print(table.rename_axis(columns=job).round(2), end="\n\n", flush=True)
    return None


if __name__ == "__main__":
    main()
