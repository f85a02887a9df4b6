"""Latency and throughput of `tagweave serve` on lobsters, under wrk on loopback.

    TAGWEAVE_TEST_DATA=... python tests/benchmarks/service.py [-r SPEC] [--seconds 10]

Each request is the next test post without its tags. The refit is measured from the deletion that
starts it until the new model serves. In the last two rows, users who have saved a post are
answered through personal models.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import tagweave as tw
from tagweave.cli import print_table

LONGEST_SECONDS = 300
SCRIPT = """
local requests, turn = {}, 0
function init(args)
  for body in io.lines(args[1]) do
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3, latency.max / 1e3,
    e.connect + e.read + e.write + e.status + e.timeout)
end
"""


@contextmanager
def serving(model):
    program = Path(sys.executable).with_name("tagweave")
    command = [program, "serve", model, "--port", "0", "--refit-after", "3600"]
    environment = os.environ | {"TAGWEAVE_TOKEN": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            while not (line := server.stderr.readline()).startswith("Serving"):
                print(line or sys.exit("The server did not start."), end="", file=sys.stderr)
            yield int(line.rpartition(":")[2])
        finally:
            server.terminate()
            print(server.stderr.read(), end="", file=sys.stderr)


def call(port, method, path, body=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(
            method, path, body and json.dumps(body), {"Content-Type": "application/json"}
        )
        response = connection.getresponse()
        answer = json.load(response)
    return answer if response.status == 200 else sys.exit(f"{method} {path}: {answer}")


def load(port, folder, clients, meanwhile):
    """Requests a second, the median, 99th percentile and longest latency, and the failures."""
    command = ["wrk", "-t1", f"-c{clients}", f"-d{LONGEST_SECONDS}s", "--timeout", "10s"]
    command += ["-s", folder / "script.lua", f"http://127.0.0.1:{port}/v1/suggest"]
    command += ["--", folder / "queries.jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
        try:
            meanwhile()
        finally:
            wrk.send_signal(signal.SIGINT)
        *figures, failed = wrk.stdout.read().splitlines()[-1].split()
    return [round(float(figures[0])), *(f"{float(ms):.1f}" for ms in figures[1:]), int(failed)]


def measure(port, folder, posts, leaver, seconds):
    def wait():
        time.sleep(seconds)

    def refit():
        if not call(port, "DELETE", f"/v1/posts?{urlencode({'user': leaver})}")["forgotten"]:
            sys.exit("nothing was deleted, so nothing would be refitted")
        deadline = time.monotonic() + LONGEST_SECONDS
        while not (last := call(port, "GET", "/healthz")["last_refit"]):
            if time.monotonic() > deadline:
                sys.exit("the refit did not end in time")
            time.sleep(0.2)
        if last["error"]:
            sys.exit(last["error"])
        print(f"The refit took {last['seconds']:.1f} s.")
        time.sleep(1)

    def save():
        for post in posts[: 2 * seconds]:
            call(port, "POST", "/v1/posts", post)
            time.sleep(0.5)

    yield ["1 client", *load(port, folder, 1, wait)]
    yield ["16 clients", *load(port, folder, 16, wait)]
    yield ["16 clients, during a refit", *load(port, folder, 16, refit)]
    yield ["16 clients, 2 posts a second", *load(port, folder, 16, save)]
    call(port, "POST", "/v1/posts", posts[:500])
    yield ["16 clients, just after 500 posts", *load(port, folder, 16, wait)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-r", "--recommender", default="auto")
    parser.add_argument("--seconds", type=int, default=10)
    options = parser.parse_args()
    if not (shutil.which("wrk") and os.environ.get("TAGWEAVE_TEST_DATA")):
        sys.exit("This needs wrk on the PATH, and TAGWEAVE_TEST_DATA to name the real data.")
    data = Path(os.environ["TAGWEAVE_TEST_DATA"], "benchmarks", "lobsters")
    frame = tw.read(data / "test.jsonl.gz").to_frame()
    posts = json.loads(frame.to_json(orient="records", date_format="iso"))
    queries = [json.dumps({**post, "tags": []}) for post in posts]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "script.lua").write_text(SCRIPT)
        (folder / "queries.jsonl").write_text("\n".join(queries))
        model = tw.train(data / "train.jsonl.gz", options.recommender)
        model.save(folder / "model.tw")
        with serving(folder / "model.tw") as port:
            rows = list(measure(port, folder, posts, model.posts.users.names[-1], options.seconds))
    print_table(["load", "requests/s", "median ms", "99% ms", "longest ms", "failed"], rows)


if __name__ == "__main__":
    main()
