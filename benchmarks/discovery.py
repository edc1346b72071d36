"""Discovery of unlisted strings, against pure-ldp's prefix extending method.

    python -m benchmarks.discovery [peer | sets | silence | cost]

Epsilon is 4 unless a row says otherwise, and every report comes from the real randomizer. F1
compares the first k strings named with the true top k. Hubbub names only strings that pass its
test, and the peer is asked for 100. A string is real if any device held it. Hubbub's figures are
means over seeded runs; the peer, which takes half a minute for a million reports, runs once.

Search times are CPU seconds from counters to results, with the spelling model loaded. `cost` times
whole processes of `hubbub decode`, with start-up.
"""

import csv
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.discovery_cases import LETTERS, Fleet, emoji_names, english, f1, recorded, words
from benchmarks.harness import (
    HUBBUB,
    comparison,
    cpu_seconds,
    print_table,
    rounded,
    run_peer,
    run_process,
)
from hubbub_aggregator import discovery, frequencies

MILLION = 1_000_000
RUNS = 5
SILENT_RUNS = 40
# By the number of reports: the F1 of the top 100 that Hubbub must reach.
TARGETS = {100_000: 0.45, MILLION: 0.80}
# First and further letters at each step, then the rows and buckets of its sketch. These were
# the most accurate and the quickest of the sizes tried.
ACCURATE_PEER = {100_000: (2, 2, 16, 1024), MILLION: (2, 1, 256, 1024)}
QUICK_PEER = (2, 1, 16, 1024)
SFP = 'mechanism = "sfp"'


def names(result):
    return [row.value for row in result.estimates]


def rows():
    """The peer and Hubbub on the same English words."""
    fleet, found = Fleet(english(), LETTERS), []
    for devices, target in TARGETS.items():
        days = [fleet.day(devices, seed) for seed in range(RUNS)]
        ours = [(names(discovery.estimate(question)), truth) for truth, question in days]
        truth, question = days[0]
        peer = run_peer(
            "pem", *ACCURATE_PEER[devices], words=list(truth), counts=list(truth.values())
        )
        for top in (32, 100):
            theirs = f1(peer["found"], truth, top)
            work = f"Discovery, {devices:,} reports: F1 of the top {top}"
            score = np.mean([f1(*run, top) for run in ours])
            least = target / theirs if top == 100 else None
            found.append(comparison(work, theirs, score, "", least, higher_is_better=True))
    # The peer's search takes as long whatever the number of reports.
    quick = run_peer(
        "pem", *QUICK_PEER, words=list(truth), counts=[c // 10 for c in truth.values()]
    )
    seconds = cpu_seconds(lambda: discovery.estimate(question))
    for name, run, least in (("most accurate", peer, 10), ("quickest", quick, 1)):
        work = f"Discovery: search, against the peer's {name} sizes"
        found.append(comparison(work, run["seconds"], seconds, "s", least))
    return found


def accuracy(name, fleet, devices, top, target):
    # In alphabetical order, so that the list gives no hint of the ranking.
    dictionary = sorted(filter(None, fleet.values))
    scores, real, covered = [], [], []
    for seed in range(RUNS):
        truth, question = fleet.day(devices, seed)
        result = discovery.estimate(question)
        unaided = discovery.estimate(question, spelling=False)
        listed = frequencies.estimate(replace(question, candidates=dictionary, top=top))
        scores.append([f1(names(each), truth, top) for each in (result, unaided, listed)])
        real += [row.value in truth for row in result.estimates]
        covered += [row.low <= truth[row.value] <= row.high for row in result.estimates]
    default, unaided, listed = np.mean(scores, axis=0)
    return {
        "Strings": name,
        "Reports": f"{devices:,}",
        "Top": top,
        "F1": f"{default:.2f}",
        "Target": f"{target:.2f}: {'met' if default >= target else 'MISSED'}" if target else "",
        "No spelling model": f"{unaided:.2f}",
        "Dictionary known": f"{listed:.2f}",
        "Found": round(len(real) / RUNS),
        "Real": f"{np.mean(real):.1%}",
        "Intervals hold": f"{np.mean(covered):.0%}",
    }


def sets():
    letters, bing = Fleet(english(), LETTERS), recorded("query_bing_covid_2020_01")
    table = [accuracy("English words, a–z", letters, n, 100, f) for n, f in TARGETS.items()]
    for name, weights, top, target, keys, epsilon in [
        ("English words", english(), 100, None, "", 4),
        ("Bing queries", bing, 20, 0.85, "", 4),
        ("Italian Wikipedia titles", recorded("query_itwiki_2024_w20"), 20, None, "", 4),
        ("Japanese words", words("ja"), 100, None, "", 4),
        ("Russian words, not tuned on", words("ru"), 100, None, "", 4),
        ("Emoji names, not tuned on", emoji_names(), 20, None, "", 4),
        ("English words, a–z, ε = 0.5", english(), 100, None, LETTERS, 0.5),
        ("English words, a–z, ε = 8", english(), 100, None, LETTERS, 8),
        ("English words, a–z, `sfp`", english(), 100, None, f"{LETTERS}\n{SFP}", 4),
        ("Bing queries, `sfp`", bing, 20, None, SFP, 4),
    ]:
        if weights:
            table.append(accuracy(name, Fleet(weights, keys, epsilon), MILLION, top, target))
    return table


def silence(devices=100_000):
    """Fleets in which no two devices hold the same string."""
    rng = np.random.default_rng(0)
    pairs = rng.choice(list(english())[:5000], (devices, 2))
    table = []
    for name, held in {
        "All idle": [None] * devices,
        "All unique: two English words": [" ".join(pair) for pair in pairs],
        "All unique: one stem": [f"order {n}" for n in rng.choice(10**8, devices, replace=False)],
    }.items():
        fleet = Fleet(dict.fromkeys(held, 1))
        picks = np.arange(len(fleet.values)) if held[0] else np.zeros(devices, np.intp)
        questions = (fleet.question(picks, seed) for seed in range(SILENT_RUNS))
        silent = sum(not discovery.estimate(question).estimates for question in questions)
        verdict = "met" if silent >= 0.95 * SILENT_RUNS else "MISSED"
        runs = f"{silent} of {SILENT_RUNS}"
        table.append({"Fleet": name, "Runs that find nothing": runs, "Target": f"95%: {verdict}"})
    return table


def cost():
    table = []
    with tempfile.TemporaryDirectory() as folder:
        plan, values, reports = (Path(folder, name) for name in ("p.toml", "v.csv", "r.jsonl"))
        options = ("--plan", plan, "--metric", "m")
        for devices, epsilon, length in [
            (1000, 4, 32),
            (MILLION, 0.5, 32),
            (MILLION, 4, 32),
            (MILLION, 6, 32),
            (MILLION, 8, 32),
            (MILLION, 4, 256),
        ]:
            fleet = Fleet(english(), f"max_length = {length}", epsilon)
            truth, question = fleet.day(devices, 0)
            plan.write_text(fleet.plan_text)
            with values.open("w", newline="") as file:
                csv.writer(file).writerows([("value", "count"), *truth.items()])
            run_process(HUBBUB, "encode", *options, values, "-o", reports)
            decoded = run_process(HUBBUB, "decode", *options, reports)
            reports.unlink()
            seconds = cpu_seconds(lambda question=question: discovery.estimate(question), 2)
            table.append(
                {
                    "Reports": f"{devices:,}",
                    "ε": epsilon,
                    "max_length": length,
                    "Stored": f"{rounded(len(question.sketches[0].counters.to_bytes()) / 1e3)} kB",
                    "Search": f"{rounded(seconds)} s",
                    "`hubbub decode`": f"{rounded(decoded.cpu_seconds)} s",
                    "Peak memory": f"{decoded.peak_megabytes:.0f} MB",
                    "Target": f"2 GB: {'met' if decoded.peak_megabytes < 2000 else 'MISSED'}",
                }
            )
    return table


if __name__ == "__main__":
    parts = {"peer": rows, "sets": sets, "silence": silence, "cost": cost}
    for part in sys.argv[1:] or parts:
        print_table(parts[part]())
