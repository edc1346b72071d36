"""`hubbub rappor decode` against Google's decoder, on two of its own test cases.

    HUBBUB_DATA=FOLDER python -m benchmarks.rappor

Each case has a million reports. Google's accuracy is that of its results file. Its decoder is in R,
so the time is that of its method on scikit-learn and SciPy, from counts and map in memory to
estimates, as is ours. Total variation is half the summed absolute error over the reports, values
missing from the list included. The lists are ranked, which Hubbub uses, so shuffled ones are
scored too, as a mean over 10 orders.
"""

import csv

import numpy as np

from benchmarks.harness import comparison, cpu_seconds, external, print_table, rounded, run_peer
from hubbub_aggregator.rappor.decoding import decode
from hubbub_aggregator.rappor.files import read_counts, read_map
from hubbub_aggregator.rappor.params import read_params

CASES = ("demo3", "zipf1_k128_2000cand")
ORDERS = 10


class Case:
    def __init__(self, folder):
        self.name = folder.name
        self.params = read_params(folder / "params.csv")
        self.counts = read_counts(folder / "counts.csv", self.params)
        self.values, self.cells = read_map(folder / "map.csv", self.params)
        truth, self.google = (
            list(csv.DictReader((folder / name).read_text("utf-8").splitlines()))
            for name in ("true_counts.csv", "results.csv")
        )
        self.truth = {row["string"]: int(row["count"]) for row in truth}
        self.reports = sum(self.truth.values())

    def ours(self, order=slice(None)):
        values = np.array(self.values)[order].tolist()
        return decode(self.params, self.counts, values, self.cells[order]).estimates

    def peer(self):
        support = self.params.support
        arrays = {"counts": self.counts, "cells": self.cells}
        return run_peer("rappor_method", **arrays, one=support.own, zero=support.other)

    def distance(self, counts):
        errors = (counts.get(value, 0) - self.truth.get(value, 0) for value in counts | self.truth)
        return sum(map(abs, errors)) / 2 / self.reports

    def our_distance(self, rows):
        return self.distance({row.value: row.count for row in rows})

    def google_distance(self):
        return self.distance({row["string"]: int(row["estimate"]) for row in self.google})

    def positives(self, values):
        true = sum(value in self.truth for value in values)
        return f"{true} / {len(values) - true}"

    def coverage(self, intervals):
        shares = {value: count / self.reports for value, count in self.truth.items()}
        return f"{np.mean([low <= shares.get(v, 0) <= high for v, low, high in intervals]):.0%}"


def cases():
    folders = (external(f"reference/rappor/{name}") for name in CASES)
    return [Case(folder) for folder in folders if folder]


def rows():
    found = []
    for case in cases():
        work, google = f"RAPPOR {case.name}", case.google_distance()
        orders = [np.random.default_rng(n).permutation(len(case.values)) for n in range(ORDERS)]
        shuffled = np.mean([case.our_distance(case.ours(order)) for order in orders])
        ours = case.our_distance(case.ours())
        found += [
            comparison(f"{work}, total variation", google, ours, "", 1 / 0.9),
            comparison(f"{work}, total variation, list shuffled", google, shuffled, ""),
            comparison(f"{work}, decoding", case.peer()["seconds"], cpu_seconds(case.ours), "s", 1),
        ]
    return found


def findings(case):
    ours = case.ours()
    significant = [row for row in ours if row.significant]
    timed = zip(case.values, case.peer()["counts"], strict=True)
    method = {value: count for value, count in timed if count}
    ends = ("prop_low_95", "prop_high_95")
    google = [(row["string"], *(float(row[end]) for end in ends)) for row in case.google]

    def row(decoder, distance, values, intervals):
        return {
            "Case": case.name,
            "Decoder": decoder,
            "Total variation": rounded(distance),
            "True / false positives": case.positives(values),
            "Coverage (target 90%)": case.coverage(intervals) if intervals else "",
        }

    def our_row(name, listed):
        intervals = [(each.value, each.share_low, each.share_high) for each in listed]
        return row(name, case.our_distance(listed), [each.value for each in significant], intervals)

    return [
        row("Google's", case.google_distance(), [value for value, *_ in google], google),
        row("Its method, as timed", case.distance(method), method, ()),
        our_row("Hubbub", ours),
        our_row("Hubbub, significant rows alone", significant),
    ]


if __name__ == "__main__":
    if table := rows():
        print_table(table)
        print_table([row for case in cases() for row in findings(case)])
