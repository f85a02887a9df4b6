"""What the LLVM intrinsics in walk/lanes.py are worth: one sweep, beside the same in plain numba.

    uv run python tests/benchmarks/lanes.py

Each time is the least CPU time of 20 sweeps over bibsonomy's graph, for 32 queries. The plain
kernels do less than ours, since they add no preference and do not guard the sums of hubs.
"""

import os
import time
from pathlib import Path

import numba
import numpy as np

import tagweave as tw
from tagweave_plugins.recommenders.graph.walk.kernels import sweep
from tagweave_plugins.recommenders.graph.walk.solver import WIDTH, _no_restart, _zeros

RELAXATION = np.float32(1.1)
plain = numba.njit(fastmath=True, error_model="numpy", nogil=True)
index = np.uint64


def with_loops_over_lanes(edges):
    """numba vectorises a loop whose length it does not know. Each takes several edges at once."""

    @plain
    def plain_sweep(matrix, weights):
        pointers, neighbours, shares = matrix
        width, flat = index(weights.shape[1]), weights.ravel()
        total, moved = np.zeros(width, np.float32), np.zeros(width, np.float32)
        for row in range(len(pointers) - 1):
            first, last = index(pointers[row]), index(pointers[row + 1])
            while edges == 8 and last - first >= index(8):
                at, s = neighbours[first:], shares[first:]
                a, b, c, d = at[0] * width, at[1] * width, at[2] * width, at[3] * width
                e, f, g, h = at[4] * width, at[5] * width, at[6] * width, at[7] * width
                s0, s1, s2, s3, s4, s5, s6, s7 = s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
                for n in range(width):
                    low = s0 * flat[a + n] + s1 * flat[b + n] + s2 * flat[c + n] + s3 * flat[d + n]
                    top = s4 * flat[e + n] + s5 * flat[f + n] + s6 * flat[g + n] + s7 * flat[h + n]
                    total[n] += low + top
                first += index(8)
            while edges >= 4 and last - first >= index(4):
                at, s = neighbours[first:], shares[first:]
                a, b, c, d = at[0] * width, at[1] * width, at[2] * width, at[3] * width
                s0, s1, s2, s3 = s[0], s[1], s[2], s[3]
                for n in range(width):
                    low = s0 * flat[a + n] + s1 * flat[b + n] + s2 * flat[c + n] + s3 * flat[d + n]
                    total[n] += low
                first += index(4)
            for entry in range(first, last):
                a, s0 = neighbours[entry] * width, shares[entry]
                for n in range(width):
                    total[n] += s0 * flat[a + n]
            a = index(row) * width
            for n in range(width):
                step = total[n] - flat[a + n]
                flat[a + n] += RELAXATION * step
                moved[n] += abs(step)
                total[n] = 0
        return moved

    return plain_sweep


def measure(one_sweep, rows, width):
    """Milliseconds for 32 lanes, and the first lane's weights after the sweeps."""
    weights, times = _zeros(rows, width, np.float32), []
    weights[-2:] = 1
    for _ in range(20):
        start = time.process_time()
        one_sweep(weights)
        times.append(time.process_time() - start)
    return min(times) * 1000 * 32 / width, weights[:, 0]


def main():
    folder = Path(os.environ["TAGWEAVE_TEST_DATA"], "benchmarks/bibsonomy")
    walk = tw.train(folder / "train.jsonl.gz", "folkrank").shared.scorer.walk
    matrix, rows, lanes = walk._single[0], walk.steps.shape[0], (0,) * WIDTH
    ours, expected = measure(
        lambda w: sweep(matrix, w, w, float(RELAXATION), _no_restart(w), lanes), rows, WIDTH
    )
    print(f"intrinsics, {WIDTH} lanes: {ours:.2f} ms")
    for edges in 1, 4, 8:
        kernel = with_loops_over_lanes(edges)
        for width in 32, 64, 128, 256:
            taken, found = measure(lambda w, kernel=kernel: kernel(matrix, w), rows, width)
            np.testing.assert_allclose(found, expected, rtol=1e-3)
            print(f"plain, {width} lanes, {edges} at once: {taken:.2f} ms, {taken / ours:.1f}×")


if __name__ == "__main__":
    main()
