"""Whether the first recommender of a new process is timed fairly, as the report needs.

    python tests/benchmarks/first_run.py

Each line has the times of one recommender at three places in one command. They should be alike.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tagweave_plugins.synthetic import generate

with tempfile.TemporaryDirectory() as folder:
    posts = Path(folder, "posts.jsonl")
    generate(20_000).to_json(posts, orient="records", lines=True)
    for spec in "popular", "folkrank":
        command = [Path(sys.executable).with_name("tagweave"), "evaluate", posts, *["-r", spec] * 3]
        options = ["--split", "temporal(limit=500)", "--json", "--report", Path(folder, "r.html")]
        printed = subprocess.run([*command, *options], capture_output=True, check=True).stdout
        results = json.loads(printed)["results"]
        fit = " ".join(f"{1000 * result['fit_seconds']:.0f}" for result in results)
        query = " ".join(f"{1000 * result['query_seconds'] / 500:.3f}" for result in results)
        print(f"{spec:10} ms to fit: {fit}   ms per query: {query}")
