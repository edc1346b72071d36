"""The error of a vector's mean, and how well a fleet learns: python -m benchmarks.learning

Mean: 10 seeded fleets of 5,000 devices, each with its own unit vector of 1,000 numbers around a
shared direction. The figure is the number of reports times the squared error, summed over the
coordinates, of the mean that the aggregator publishes.

Training: `hubbub train` as a whole process, over HTTP, on the task of seed 1 (learning rates were
tuned on seed 0). Each device sends one update at epsilon 4. Scores are top-3 accuracy on 20,000
held-out devices. One device a round is a real SDK client, whose noise no seed repeats.
"""

import json

import numpy as np

from benchmarks import harness
from hubbub.entropy import Entropy
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.question import Question, Sketch
from hubbub_sim.learning import gap_closed
from tests.support.plans import metric_with

SIZE, DEVICES, SEEDS = 1000, 5000, 10
PRIVUNIT_THEORY = {2: 1617, 4: 435, 8: 133}
# Devices, rounds, and the share of updates that arrive a round late.
COURSES = (
    (1_000_000, 20, 0.1),
    (100_000, 20, 0.1),
    (100_000, 20, 0.8),
    (10_000, 10, 0.1),
    (1000, 5, 0.1),
    (300, 5, 0.1),
    (100, 5, 0.1),
)


def mean_error(mechanism, epsilon):
    """The squared error times the reports, and the bytes of a report."""
    metric = metric_with(f'kind = "vector"\nsize = {SIZE}\nmechanism = "{mechanism}"', epsilon)
    definition, randomizer = metric.definition, metric.definition.randomizer
    errors = []
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        vectors = rng.standard_normal((DEVICES, SIZE), np.float32) + rng.standard_normal(SIZE)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        codes = randomizer.encode(vectors)
        reports = randomizer.randomize(codes, np.arange(DEVICES), Entropy.stream(seed))
        sketch = Sketch(definition, decoder_for(definition).fold(reports))
        mean = estimate(Question(metric, [sketch])).mean
        errors.append(DEVICES * np.sum((mean - vectors.mean(axis=0)) ** 2))
    return float(np.mean(errors)), randomizer.width


def mean_rows():
    for epsilon, theory in PRIVUNIT_THEORY.items():
        (ours, width), (gaussian, wide) = (mean_error(m, epsilon) for m in ("privunit", "gaussian"))
        met = abs(ours / theory - 1) <= 0.1 and gaussian >= 10 * ours
        yield {
            "ε": epsilon,
            f"`privunit`, {width} bytes": f"{ours:,.0f}",
            "PrivUnitG in theory": f"{theory:,}",
            f"`gaussian`, {wide:,} bytes": f"{gaussian:,.0f}",
            "Ratio": f"{gaussian / ours:.1f}×",
            "Target": f"within 10%, and 10×: {'met' if met else 'MISSED'}" * (epsilon == 4),
        }


def training_rows():
    for devices, rounds, stale in COURSES:
        options = ("--devices", devices, "--rounds", rounds, "--stale-share", stale)
        finished = harness.run_process(harness.HUBBUB, "train", *options, "--format", "json")
        scores = json.loads(finished.output)["rounds"][-1]["scores"]
        closed = gap_closed(scores)
        yield {
            "Devices": f"{devices:,}",
            "Rounds": rounds,
            "Stale": f"{stale:.0%}",
            **{name: f"{score:.1%}" for name, score in scores.items()},
            "Gap closed": "" if closed is None else f"{closed:.0%}",
            "Seconds": f"{finished.seconds:.0f}",
            "Target": f"70%: {'met' if closed >= 0.7 else 'MISSED'}" if devices == 10**6 else "",
        }


if __name__ == "__main__":
    harness.print_table(list(mean_rows()))
    harness.print_table(list(training_rows()))
