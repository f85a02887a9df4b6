"""Time and peak memory of `tagweave stats` on a generated CSV, at two sizes.

    uv run python tests/benchmarks/reading.py [POSTS]

Each run is a fresh process, so its figures include starting Python. The target for a million posts
is 10 s and 1.5 GB.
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


def write_posts(path, posts):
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
                        " ".join(["Café", *(f"word{word}" for word in words)]),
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


def main(most=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "posts.csv")
        for rows in most // 10, most:
            write_posts(path, rows)
            wall, cpu, peak, posts = measure(path)
            size = f"{rows:>9,} rows, {path.stat().st_size / 1e6:4.0f} MB"
            print(f"{size}: {wall:5.1f} s ({cpu:.1f} s of CPU), {peak:.2f} GB, {posts:,} posts")

    import tagweave as tw

    one = [{"user": "ada", "resource": "https://example.org", "tags": ["a", "b"], "title": "A"}]
    best = min(timeit.repeat(lambda: tw.read(one), number=1, repeat=200))
    print(f"one dict: {best * 1000:.1f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
