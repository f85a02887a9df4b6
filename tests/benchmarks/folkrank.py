"""FolkRank beside its peers, in one run.

    uv run --group benchmarks python tests/benchmarks/folkrank.py [million] [--cpu]

The baseline is a scipy power iteration per query. The peers' times leave out building their
graph, and ours include fitting. Each time is the median of five rounds, in which all take turns.
The posts are bibsonomy's, or a `million` generated ones, which takes several minutes. With `--cpu`
the times are CPU times, summed over the threads. TagRec takes 3.3 times as long as the baseline.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse

import tagweave as tw
from tagweave_plugins.synthetic import generate

DAMPING = 0.7
clock = time.process_time if "--cpu" in sys.argv else time.perf_counter


class Peers:
    def __init__(self, data, weighting="cooccurrence"):
        self.data = data
        self.graph = tw.build_graph(
            tw.resolve("weighting", weighting).weigh(data, tw.Context(data))
        )
        self.step = self.graph.transitions.T.tocsr()

    def preferences(self, rows, differential=False):
        nodes = self.graph.nodes
        for row in rows:
            query, preference = tw.Queries.of([row], self.data), 0
            for end in nodes.user, nodes.item:
                placed = nodes.place(end, query, 0.5).toarray()[0]
                uniform = nodes.uniform(end.kind).toarray()[0]
                preference = preference + placed - differential * placed.sum() * uniform
            yield preference

    def scipy(self, preference, change=1e-6):
        weights, restart = preference, (1 - DAMPING) * preference
        while True:
            moved = DAMPING * (self.step @ weights) + restart
            if abs(moved - weights).sum() < change:
                return moved
            weights = moved

    def solvers(self):
        import igraph
        from sknetwork.ranking import PageRank

        edges = sparse.triu(self.graph.weights).tocoo()
        network = igraph.Graph(edges.shape[0], np.column_stack(edges.coords))
        weights, matrix = edges.data.tolist(), sparse.csr_matrix(self.graph.weights)
        ranker = PageRank(DAMPING, n_iter=1000, tol=1e-6)
        return {
            "scipy": self.scipy,
            "igraph": lambda p: network.personalized_pagerank(
                damping=DAMPING, reset=p.tolist(), weights=weights
            ),
            "scikit-network": lambda p: ranker.fit_predict(matrix, weights=p),
        }

    def check(self, model, rows):
        """Print the worst error, and how much of the top ten is the exact solution's."""
        scores = model.shared.score(tw.Queries.of(rows, model.shared.data))
        ours, worst, same, total = tw.top(scores, 10), 0, 0, 0
        for row, preference in enumerate(self.preferences(rows, differential=True)):
            exact = np.maximum(self.scipy(preference, 1e-11) @ self.graph.readout, 0)
            if exact.max() > 1e-10:
                worst = max(worst, abs(scores[row] - exact).max() / exact.max())
                best = np.sort(exact[exact > 1e-10])[-10:]
                # Tags that tie exactly with the tenth are equally right.
                same += np.count_nonzero(exact[ours[[row]].indices] >= best[0] * (1 - 1e-9))
                total += len(best)
        print(
            f"  worst error {worst:.1e} of the best score; {same / total:.2%} of the top 10 exact"
        )


def seconds(function, *arguments):
    start = clock()
    function(*arguments)
    return clock() - start


def race(data, batches, sample, checked, weighting="cooccurrence", with_peers=True):
    spec, peers = f"folkrank(weighting={weighting})", Peers(data, weighting)
    first = next(iter(batches.values()))
    model = tw.train(data, spec)
    model.suggest_many(first[:100])
    model.suggest(**first[0])
    preferences = list(peers.preferences(first[:sample]))
    solvers = peers.solvers() if with_peers else {"scipy": peers.scipy}
    times = {}
    for _ in range(5):
        for name, solve in solvers.items():
            some = preferences if name == "scipy" else preferences[: max(sample // 3, 1)]
            times.setdefault(name, []).append(np.mean([seconds(solve, p) for p in some]))
        for name, rows in batches.items():
            taken = seconds(lambda rows=rows: tw.train(data, spec).suggest_many(rows, 10))
            times.setdefault(f"fit and {name}", []).append(taken / len(rows))
        singles = [seconds(lambda q=q: model.suggest(n=10, **q)) for q in first[: 5 * sample]]
        times.setdefault("one suggest", []).append(np.median(singles))
    print(f"{data!r}, {weighting}")
    for name, taken in times.items():
        ratio = np.median(np.divide(times["scipy"], taken))
        print(f"  {name:32} {np.median(taken) * 1000:9.3f} ms a query {ratio:7.1f}×", flush=True)
    peers.check(model, first[:checked])


def pairs(posts):
    return posts.to_frame()[["user", "resource"]].to_dict("records")


def bibsonomy():
    folder = Path(os.environ["TAGWEAVE_TEST_DATA"], "benchmarks/bibsonomy")
    data, test = tw.read(folder / "train.jsonl.gz"), pairs(tw.read(folder / "test.jsonl.gz"))
    race(data, {"788 test queries": test, "40,976 training pairs": pairs(data)}, 60, 788)
    for weighting in "adapted", "post_nodes", "directed":
        race(data, {"788 test queries": test}, 30, 100, weighting, with_peers=False)


def million():
    posts = generate(1_006_000, users=10_000, tags=230_000, fresh=0.8, text=False, seed=11)
    (fold,) = tw.prepare(posts, split="temporal(limit=1000)")[1]
    race(fold.train.compact(), {"1,000 queries": pairs(fold.test)}, 3, 64)


if __name__ == "__main__":
    million() if "million" in sys.argv else bibsonomy()
