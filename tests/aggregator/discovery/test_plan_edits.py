"""Reports of several definitions in one question."""

import pytest

from tests.support.discovery import SHORT, assert_found, discovering, rows_of, sketch_of
from tests.support.plans import metric_with


def test_tiers_pool_their_evidence():
    """No tier alone has enough holders."""
    metrics = [discovering(SHORT, 4 - tier / 100) for tier in range(8)]
    sketches = [sketch_of(m, {"qzxkvj": 130, None: 20_000}, seed) for seed, m in enumerate(metrics)]
    assert "qzxkvj" not in rows_of(metrics[0], sketches[0])
    assert_found(rows_of(metrics[0], *sketches), {"qzxkvj": 8 * 130})


def test_an_ignored_string_is_no_event_and_leaves_the_results():
    before, after = discovering(SHORT), discovering(f'{SHORT}\nignore = ["Tea"]')
    counts = {"tea": 9000, "milk": 3000}
    sketches = [sketch_of(before, counts), sketch_of(after, counts, 1)]
    rows = rows_of(after, *sketches)
    assert "tea" not in rows
    assert_found(rows, {"milk": 6000})
    # Once it is off the list again, only the reports that could carry it count.
    assert_found(rows_of(before, *sketches), {"tea": 9000, "milk": 6000})


@pytest.mark.parametrize("today", [0, 1])
def test_reports_of_cut_and_whole_strings_are_never_counted_as_each_other(today):
    metrics = [discovering(f'alphabet = "a-z"\nmax_length = {length}') for length in (4, 12)]
    sketches = [sketch_of(metric, {"weather": 3000}) for metric in metrics]
    assert_found(rows_of(metrics[today], *sketches), {"weat…": 3000, "weather": 3000})


def test_older_strings_outlast_a_narrower_alphabet():
    old, new = discovering("max_length = 8"), discovering(SHORT)
    sketches = sketch_of(old, {"天気予報": 3000, "tea": 3000}), sketch_of(new, {"tea": 3000})
    assert_found(rows_of(new, *sketches), {"天気予報": 3000, "tea": 6000})


def test_days_before_discovery_was_turned_on_count_towards_what_is_found():
    before, after = metric_with(f'kind = "text"\nmechanism = "cms"\n{SHORT}'), discovering(SHORT)
    sketches = [sketch_of(metric, {"tea": 3000}) for metric in (before, after)]
    assert_found(rows_of(after, *sketches), {"tea": 6000})
