"""The peers' squared errors for `truths[run, value]`, over all values and the true top 100.

With "reports", pure-ldp's own clients and servers handle every report. That takes days for a
million reports of 100,000 bits, so with "sums" the servers' sums are drawn from their exact law.
"""

import json
import random
import sys

import numpy as np
from pure_ldp.core.prob_simplex import project_probability_simplex
from pure_ldp.frequency_oracles import CMSClient, CMSServer, UEClient, UEServer

ROWS = BUCKETS = 1024
# The sketch is slow to draw, and far from the best, so it gets fewer runs.
SKETCH_RUNS = 4
# multi-freq-ldpy's iterative Bayesian update holds a square matrix of this side: 3 GB.
MOST_UPDATED_VALUES = 20_000


def on_simplex(counts, reports):
    return project_probability_simplex(counts / reports) * reports


def by_reports(truth, epsilon, run):
    random.seed(run)
    np.random.seed(run)  # noqa: NPY002 - pure-ldp draws from the global generator.
    size, values = len(truth), np.repeat(np.arange(1, len(truth) + 1), truth).tolist()
    sketch = CMSServer(epsilon, ROWS, BUCKETS)
    pairs = {
        "cms": (CMSClient(epsilon, sketch.get_hash_funcs(), BUCKETS), sketch),
        "unary": (UEClient(epsilon, size, use_oue=True), UEServer(epsilon, size, use_oue=True)),
    }
    for name, (client, server) in pairs.items():
        server.aggregate_all(map(client.privatise, values))
        counts = server.estimate_all(range(1, size + 1))
        yield name, counts
        yield f"{name} + simplex", on_simplex(counts, len(values))


def by_sums(truth, epsilon, run):
    draws, reports = np.random.default_rng([1, run]), int(truth.sum())
    server = UEServer(epsilon, len(truth), use_oue=True)
    ones = draws.binomial(truth, server.p) + draws.binomial(reports - truth, server.q)
    server.aggregated_data, server.n = ones, reports
    server.check_and_update_estimates()
    yield "unary", server.get_estimates
    yield "unary + simplex", on_simplex(server.get_estimates, reports)
    if len(truth) <= MOST_UPDATED_VALUES:
        yield "unary + IBU", bayesian_update(ones / ones.sum(), server.p, server.q) * reports
    if run < SKETCH_RUNS:
        yield "cms + simplex", on_simplex(count_mean_sketch(truth, epsilon, draws), reports)


def bayesian_update(observed, own, other, steps=10_000):
    """multi-freq-ldpy's IBU at its defaults. Its matrix has two values, which saves a minute."""
    shares = np.full(len(observed), 1 / len(observed))
    for _ in range(steps):
        ratios = observed / (other * shares.sum() + (own - other) * shares)
        shares *= other * ratios.sum() + (own - other) * ratios
    return shares


def check_bayesian_update():
    from multi_freq_ldpy.estimators.Histogram_estimator import IBU

    observed, matrix = np.random.default_rng(0).dirichlet(np.full(50, 30)), np.eye(50) * 0.48 + 0.02
    theirs = IBU.py_func(50, matrix, observed, 200, 0, "max_abs")
    assert np.allclose(theirs, bayesian_update(observed, 0.5, 0.02, 200))


def count_mean_sketch(truth, epsilon, draws):
    """Apple's estimate, with ideal hashes."""
    reports, flip = truth.sum(), 1 / (1 + np.exp(epsilon / 2))
    values = draws.permutation(np.repeat(np.arange(len(truth)), truth))
    sums = np.zeros(len(truth))
    for row in np.array_split(values, ROWS):
        bucket_of = draws.integers(BUCKETS, size=len(truth), dtype=np.int16)
        held = np.bincount(bucket_of[row], minlength=BUCKETS)
        ones = draws.binomial(held, 1 - flip) + draws.binomial(len(row) - held, flip)
        sums += ((ones - len(row) * flip) / (1 - 2 * flip))[bucket_of]
    return BUCKETS / (BUCKETS - 1) * (sums - reports / BUCKETS)


def main(inputs, way, epsilon):
    check_bayesian_update()
    errors = {}
    for run, truth in enumerate(np.load(inputs)["truths"]):
        top = np.argsort(-truth)[:100]
        for name, counts in {"reports": by_reports, "sums": by_sums}[way](truth, int(epsilon), run):
            squares = (counts - truth) ** 2
            errors.setdefault(name, []).append([squares.mean(), squares[top].mean()])
    print(json.dumps({name: np.mean(runs, axis=0).tolist() for name, runs in errors.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
