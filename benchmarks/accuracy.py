"""The squared error of counts at epsilon 4, against pure-ldp and multi-freq-ldpy.

    python -m benchmarks.accuracy

Both sides get the same true counts, drawn from wordfreq's English emoji or words, in a shuffled
list. Errors are means over the runs. Hubbub randomizes every report; for the peers, see
benchmarks/peers/frequency_errors.py. The best peer is the one with the least error in that row.
"""

import numpy as np

from benchmarks.frequency_cases import EPSILON, Survey, english
from benchmarks.harness import comparison, print_table, rounded, run_peer

RUNS = 20
APPLE = "cms + simplex"
# Over 20 runs, the ratio of two equal errors on the top 100 strays by about 5%.
MATCHES = 0.9
MECHANISMS = {
    "projective": ("projective", "choice"),
    "projective, text": ("projective", "text"),
    "unary": ("unary", "choice"),
    "cms": ("cms", "choice"),
    "rappor": ("rappor", "choice"),
    "rr": ("rr", "choice"),
    "hcms": ("hcms", "choice"),
}


def our_errors(survey, chances, devices, runs):
    """The true counts, and each field's error over all values and over the true top 100."""
    truths, errors = [], {"count": [], "unbiased": []}
    for seed in range(runs):
        truth, sketch = survey.day(chances, devices, seed)
        truths.append(truth)
        for field, counts in survey.columns(sketch, fields=errors).items():
            squares = (counts - truth) ** 2
            errors[field].append([squares.mean(), squares[np.argsort(-truth)[:100]].mean()])
    return np.array(truths), {field: np.mean(runs, axis=0) for field, runs in errors.items()}


def peer_errors(truths, way="sums"):
    return run_peer("frequency_errors", way, EPSILON, truths=truths)


def best_peer(peers, column=0):
    name = min(peers, key=lambda name: peers[name][column])
    return name, peers[name][column]


def rows(fleets=(100_000,)):
    found = []
    for name in ("emoji", "words"):
        chances = english(name)
        survey = Survey(len(chances))
        for devices in fleets:
            truths, ours = our_errors(survey, chances, devices, RUNS)
            peers, case = peer_errors(truths), f"Squared error, {name}, {devices:,} reports"
            (best, error), (on_top, top_error) = best_peer(peers), best_peer(peers, 1)
            found += [
                comparison(f"{case} ({APPLE})", peers[APPLE][0], ours["count"][0], "", 1 / 0.45),
                comparison(f"{case} ({best})", error, ours["count"][0], "", 1 / 0.85),
                comparison(
                    f"{case}, top 100 unbiased ({on_top})",
                    top_error,
                    ours["unbiased"][1],
                    "",
                    MATCHES,
                ),
            ]
    return found


def mechanisms(devices=100_000, runs=5):
    """Every mechanism on the emoji, beside pure-ldp's own clients and servers."""
    chances, table = english("emoji"), []

    def add(name, denoised, unbiased):
        errors = {"Denoised": denoised, "Unbiased": unbiased}
        shown = {key: " / ".join(map(rounded, pair)) for key, pair in errors.items()}
        table.append({"Mechanism": name, **shown})

    for name, case in MECHANISMS.items():
        truths, ours = our_errors(Survey(len(chances), *case), chances, devices, runs)
        add(name, ours["count"], ours["unbiased"])
    scatter = np.random.default_rng(0).normal(size=len(chances))
    ranked = np.argsort(scatter - np.log(chances + 1e-9))
    _, ours = our_errors(Survey(len(chances)), chances[ranked], devices, runs)
    add("projective, list roughly ranked", ours["count"], ours["unbiased"])
    peers = peer_errors(truths[:2], "reports")
    for name in ("unary", "cms"):
        add(f"pure-ldp {name}, simplex projection", peers[f"{name} + simplex"], peers[name])
    return table


if __name__ == "__main__":
    print_table(rows((100_000, 1_000_000)))
    print("Emoji, 100,000 reports: squared error over all values / over the true top 100\n")
    print_table(mechanisms())
