"""The true delta of a shuffled mechanism, by listing every histogram of reports."""

import itertools
import math
from collections import defaultdict

import numpy as np


def randomized_response_law(values, odds):
    return (np.ones((values, values)) + (odds - 1) * np.eye(values)) / (odds + values - 1)


def exact_delta(law, epsilon, first, second, others):
    """`law[value, report]` is the randomizer; the target holds `first` or `second`."""
    crowd = {(): 1.0}
    for value in others:
        crowd = _with_one_more(crowd, law[value])
    likelier, other = _with_one_more(crowd, law[first]), _with_one_more(crowd, law[second])
    return sum(max(0, p - math.exp(epsilon) * other[seen]) for seen, p in likelier.items())


def worst_exact_delta(law, epsilon, devices):
    values = range(len(law))
    return max(
        exact_delta(law, epsilon, first, second, others)
        for first, second in itertools.permutations(values, 2)
        for others in itertools.combinations_with_replacement(values, devices - 1)
    )


def _with_one_more(histograms, chances):
    grown = defaultdict(float)
    for seen, p in histograms.items():
        for report, chance in enumerate(chances):
            grown[tuple(sorted((*seen, report)))] += p * chance
    return grown
