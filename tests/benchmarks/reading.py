"""Time and peak memory of `tagweave stats` on generated tables, and the cost of a single row.

    uv run python tests/benchmarks/reading.py [POSTS]

Each table is read by a fresh process, so its figures include starting Python. The target for a
million rows of CSV is 6 s, with or without line breaks in the cells.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np


def write_posts(path, posts, space=" "):
    """Posts with a user, a URL, one to five tags, an ISO time and a title of six words."""
    random = np.random.default_rng(0)

    def skewed(distinct, shape):
        return (distinct * random.random(shape) ** 3).astype(int)

    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["userId", "url", "tags", "created", "title"])
        for done in range(0, posts, 10_000):
            size = min(10_000, posts - done)
            seconds = random.integers(1_200_000_000, 1_700_000_000, size)
            columns = (
                skewed(posts // 20, size),
                random.integers(posts // 2, size=size),
                skewed(posts // 10, (size, 5)),
                random.integers(1, 6, size),
                np.datetime_as_string(seconds.astype("M8[s]"), timezone="UTC"),
                skewed(50_000, (size, 5)),
            )
            for user, page, tags, count, when, words in zip(
                *(column.tolist() for column in columns), strict=True
            ):
                writer.writerow(
                    [
                        f"user{user}",
                        f"https://example.org/pages/{page}",
                        ", ".join(f"tag{tag}" for tag in tags[:count]),
                        when,
                        f"Café{space}" + " ".join(f"word{word}" for word in words),
                    ]
                )


def measure(path):
    """Wall seconds, CPU seconds, peak gigabytes and the number of posts."""
    program = "from tagweave.cli.app import main; main()"
    start = time.perf_counter()
    command = [sys.executable, "-c", program, "stats", path, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    seconds = time.perf_counter() - start
    return seconds, usage.ru_utime + usage.ru_stime, peak, json.loads(printed)["posts"]


def report(name, path):
    wall, cpu, peak, posts = measure(path)
    size = f"{posts:>10,} posts, {path.stat().st_size / 1e6:4.0f} MB"
    print(f"{name:<22}{size}: {wall:5.1f} s ({cpu:.1f} s of CPU), {peak:.2f} GB")


def main(most=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "posts.csv")
        for name, rows, space in (
            ("CSV", most, " "),
            ("CSV with line breaks", most, "\n"),
            ("CSV", most // 10, " "),
        ):
            write_posts(path, rows, space)
            report(name, path)

        # Only now, since a child process starts with its parent's peak memory.
        import tagweave as tw
        from tagweave.data import values
        from tagweave_plugins.formats.writers import write

        posts = tw.read(path).to_frame()
        for suffix in "jsonl", "parquet":
            write(posts, path.with_suffix(f".{suffix}"))
            report(suffix, path.with_suffix(f".{suffix}"))

    one = {"user": "ada", "resource": "https://example.org", "tags": ["a", "b"], "title": "A"}
    columns = {name: [value] for name, value in one.items()}
    for name, call in (
        ("one row, parsed", lambda: values.parse(columns, 1)),
        ("one dict, read", lambda: tw.read([one])),
    ):
        print(f"{name}: {min(timeit.repeat(call, number=1, repeat=100)) * 1e6:,.0f} µs")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
