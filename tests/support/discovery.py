"""Metrics that discover, and what they find."""

from collections import Counter

from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.question import Question, Sketch
from tests.support.frequencies import RARELY
from tests.support.plans import counters_of, metric_with

# Short strings of few letters make for quick searches.
SHORT = 'alphabet = "a-z"\nmax_length = 6'


def discovering(keys="", epsilon=4):
    return metric_with(f'kind = "text"\ndiscover = true\n{keys}', epsilon)


def sketch_of(metric, raw_counts, seed=0):
    """The reports of devices that recorded these texts; None is idle."""
    counts = Counter()
    for raw, count in raw_counts.items():
        counts[metric.kind.canonical(raw)] += count
    return Sketch(metric.definition, counters_of(metric.definition, counts, seed))


def rows_of(metric, *sketches, **options):
    return {row.value: row for row in estimate(Question(metric, sketches, **options)).estimates}


def assert_found(rows, expected):
    """All are there with the right counts. One false string is no surprise; two would be."""
    for value, count in expected.items():
        assert rows[value].significant, value
        assert abs(rows[value].unbiased - count) < RARELY * rows[value].stderr, value
    assert sum(row.significant for row in rows.values()) <= len(expected) + 1
