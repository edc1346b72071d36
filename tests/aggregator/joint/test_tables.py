import numpy as np
import pytest
from scipy.stats import chi2

from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.question import Question, Sketch
from tests.support.plans import counters_of, metric_with

SLEEP, ACTIVITY = 'sleep = ["short", "normal", "long"]', 'activity = ["low", "mid", "high"]'


def joint_metric(*fields, mechanism="auto", epsilon=4):
    keys = f'kind = "joint"\nfields = {{ {", ".join(fields)} }}\nmechanism = "{mechanism}"'
    return metric_with(keys, epsilon)


def sketch_of(metric, counts, seed=0):
    return Sketch(metric.definition, counters_of(metric.definition, counts, seed))


def cells_of(result):
    return {tuple(cell.values): cell for table in result.tables for cell in table.cells}


@pytest.mark.parametrize("mechanism", ["rr", "projective"])
@pytest.mark.parametrize(("epsilon", "idle_share"), [(0.5, 0), (2, 0.8), (8, 0.2)])
def test_errors_are_as_stated_and_intervals_hold(mechanism, epsilon, idle_share):
    """Each bound fails once in a million, even if a run's cells all move as one."""
    metric = joint_metric(SLEEP, ACTIVITY, mechanism=mechanism, epsilon=epsilon)
    shares = np.array([[20, 10, 0], [15, 30, 10], [1, 4, 10]]) / 100
    active, runs = round(20_000 * (1 - idle_share)), 150
    counts = dict(
        zip(metric.kind.labels, (shares.ravel() * active).round().astype(int), strict=True)
    )
    truth = np.concatenate([shares.sum(axis=1), shares.sum(axis=0), shares.ravel()])
    scores, held = [], []
    for seed in range(runs):
        sketch = sketch_of(metric, counts | {None: 20_000 - active}, seed)
        cells = list(cells_of(estimate(Question(metric, [sketch]))).values())
        scores.append(
            [(c.count - t * active) / c.stderr for c, t in zip(cells, truth, strict=True)]
        )
        held.append([c.low <= t <= c.high for c, t in zip(cells, truth, strict=True)])
    low, high = chi2.interval(1 - 1e-6, runs)
    squares = np.square(scores).sum(axis=0)
    assert low < squares.min() <= squares.max() < high
    assert np.mean(held) > 0.85


def test_three_fields_give_every_table_and_the_tables_agree():
    metric = joint_metric(SLEEP, ACTIVITY, 'day = ["work", "rest"]')
    result = estimate(Question(metric, [sketch_of(metric, {"short|low|work": 5000})]))
    assert [len(table.cells) for table in result.tables] == [3, 3, 2, 9, 6, 6, 18]
    totals = [sum(cell.count for cell in table.cells) for table in result.tables]
    assert totals == pytest.approx([totals[0]] * 7)
    assert cells_of(result)["short", "work"].share > 0.9
    assert result.to_csv().count("\n") == 48


def test_a_field_that_the_plan_gained_is_estimated_from_the_reports_that_have_it():
    older, metric = joint_metric(SLEEP, ACTIVITY), joint_metric('os = ["a", "b"]', ACTIVITY, SLEEP)
    sketches = [sketch_of(older, {"short|low": 9000}), sketch_of(metric, {"b|high|long": 3000})]
    cells = cells_of(estimate(Question(metric, sketches)))
    assert cells["low", "short"].share == pytest.approx(0.75, abs=0.04)
    assert cells["b",].share == pytest.approx(1, abs=0.06)


def test_an_idle_fleet_has_no_tables():
    metric = joint_metric(SLEEP, ACTIVITY)
    result = estimate(Question(metric, [sketch_of(metric, {None: 5000})]))
    assert (result.enough_data, result.tables) == (False, [])
