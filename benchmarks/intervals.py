"""How often 95% intervals hold the truth, and how often an idle fleet shows something.

    python -m benchmarks.intervals

Coverage is over 40 fleets of 100,000 devices at epsilon 4, whose values follow wordfreq's emoji.
The targets are 93% to 98%, and a finding in at most 5% of the idle fleets.
"""

import numpy as np

from benchmarks.frequency_cases import Survey, english
from benchmarks.harness import print_table
from hubbub_aggregator.frequencies import estimate

DEVICES = 100_000
# Noise alone decides what an idle fleet shows, so a small one will do.
IDLE_DEVICES = 10_000
COMMON = 20
RUNS = 40
IDLE_RUNS = 200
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


def coverage(case, idle):
    """The share of intervals that hold: of common counts, of rare ones, and of common shares."""
    size, mechanism, kind = case
    chances = english("emoji", size)
    common, rare = np.split(np.argsort(-chances), [COMMON])
    held = []
    for seed in range(RUNS):
        # Collisions are part of the error, so each run has other hashes.
        hashed = kind == "text" and mechanism != "rappor"
        survey = Survey(*case, f"seed = {seed}" if hashed else "")
        truth, sketch = survey.day(chances, DEVICES, seed + round(1000 * idle), idle)
        found, shares = survey.columns(sketch), truth / truth.sum()
        counts = (found["low"] <= truth) & (truth <= found["high"])
        shares = (found["share_low"] <= shares) & (shares <= found["share_high"])
        held.append([counts[common].mean(), counts[rare].mean(), shares[common].mean()])
    return " / ".join(f"{share:.1%}" for share in np.mean(held, axis=0))


def idle_alarms(case):
    size, mechanism, _ = case
    survey = Survey(*case, SMALL_SKETCH if mechanism.endswith("cms") else "")
    alarms = 0
    for seed in range(IDLE_RUNS):
        _, sketch = survey.day(np.zeros(size), IDLE_DEVICES, seed, idle=1.0)
        alarms += any(row.significant for row in estimate(survey.question(sketch)).estimates)
    return f"{alarms} of {IDLE_RUNS}"


def main():
    print(f"Coverage of the {COMMON} commonest counts / the other counts / the commonest shares\n")
    print_table(
        [
            {
                "Mechanism": name,
                "Values": f"{case[0]:,}",
                "All active": coverage(case, 0.0),
                "80% idle": coverage(case, 0.8),
                "All idle: runs with a finding": idle_alarms(case),
            }
            for name, case in CASES.items()
        ]
    )


if __name__ == "__main__":
    main()
