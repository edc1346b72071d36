"""How often 95% intervals hold the truth, and how often an idle fleet shows something.

python -m benchmarks.intervals [--quick]
"""

import sys

import numpy as np

from benchmarks.frequency_cases import Survey, english
from benchmarks.harness import print_table
from hubbub_aggregator.frequencies import estimate

DEVICES = 100_000
# Noise alone decides what an idle fleet shows, so a small one will do.
IDLE_DEVICES = 10_000
COMMON = 20
CASES = {
    "rr": (100, "rr", "choice"),
    "unary": (500, "unary", "choice"),
    "projective": (1000, "projective", "choice"),
    "projective, text": (1000, "projective", "text"),
    "cms": (1000, "cms", "text"),
    "hcms": (1000, "hcms", "text"),
    "rappor": (500, "rappor", "text"),
}
# The idle runs are many, so they use smaller sketches.
SMALL_SKETCH = "rows = 64, buckets = 256"


def coverage(case, idle, runs):
    """The share of intervals that hold: of common counts, of rare ones, and of common shares."""
    size, mechanism, kind = case
    chances = english("emoji")[:size] / english("emoji")[:size].sum()
    held = []
    for seed in range(runs):
        # Collisions are part of the error, so each run has other hashes.
        hashed = kind == "text" and mechanism != "rappor"
        survey = Survey(*case, f"seed = {seed}" if hashed else "")
        truth, sketch = survey.day(chances, DEVICES, seed + round(1000 * idle), idle)
        found, shares = survey.columns(sketch), truth / truth.sum()
        counts = (found["low"] <= truth) & (truth <= found["high"])
        shares = (found["share_low"] <= shares) & (shares <= found["share_high"])
        held.append([counts[:COMMON].mean(), counts[COMMON:].mean(), shares[:COMMON].mean()])
    return " / ".join(f"{share:.1%}" for share in np.mean(held, axis=0))


def idle_alarms(case, runs):
    size, mechanism, _ = case
    survey = Survey(*case, SMALL_SKETCH if mechanism.endswith("cms") else "")
    alarms = 0
    for seed in range(runs):
        _, sketch = survey.day(np.zeros(size), IDLE_DEVICES, seed, idle=1.0)
        alarms += any(row.significant for row in estimate(survey.question(sketch)).estimates)
    return f"{alarms} of {runs}"


def main():
    runs, idle_runs = (5, 20) if "--quick" in sys.argv else (40, 200)
    print(f"Coverage of the {COMMON} commonest counts / the other counts / the commonest shares\n")
    print_table(
        [
            {
                "Mechanism": name,
                "Values": f"{case[0]:,}",
                "All active": coverage(case, 0.0, runs),
                "80% idle": coverage(case, 0.8, runs),
                "All idle: runs with a finding": idle_alarms(case, idle_runs),
            }
            for name, case in CASES.items()
        ]
    )


if __name__ == "__main__":
    main()
