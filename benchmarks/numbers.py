"""The error and the intervals of number metrics: python -m benchmarks.numbers

Every fleet has 100,000 seeded devices, whose values are drawn from the LifeSnaps person-days in
$HUBBUB_DATA, or else from a made-up hump of steps. The truth is that of the fleet drawn.

Error: the Wasserstein distance between the true and the estimated steps at epsilon 2, over 30
fleets, beside Square Wave with smoothed EM on the same fleets. It is taken at 1,000 thresholds, and
again at the edges of the published bins. Only our reports also hide whether a device was idle.

Coverage: at epsilon 4, with fleets taking steps, sleep and resting heart rate in turn. The mean is
scored on 600 fleets, and the other figures on 36. A bin is rare below a true share of 2%; empty
bins are left out.
"""

from collections import defaultdict
from datetime import date

import numpy as np

from benchmarks import harness
from benchmarks.peers import square_wave
from hubbub.tables.tallies import read_tally
from hubbub_aggregator.numbers import series
from hubbub_aggregator.question import Question
from tests.support.numbers import (
    MECHANISMS,
    covered,
    estimate_of,
    made_up_steps,
    number_metric,
    sketch_of,
    true_shares,
)

DEVICES = 100_000
ERROR_FLEETS, MEAN_FLEETS, FULL_FLEETS = 30, 600, 36
RARE_BELOW = 0.02
# Each column's range, and some thresholds that people ask about.
COLUMNS = {
    "steps": (0, 30_000, (5000, 7500, 10_000, 15_000)),
    "sleep_minutes": (0, 720, (300, 360, 420, 480)),
    "resting_hr": (30, 120, (55, 60, 70, 80)),
}


def populations():
    path = harness.external("data/health_lifesnaps_2021.csv")
    if path is None:
        return {"steps": made_up_steps(5000)}
    found = {}
    for column, (low, high, _) in COLUMNS.items():
        tally = read_tally(path, number_metric(low=low, high=high).kind, column=column)
        del tally[None]
        found[column] = np.sort(list(tally.elements()))
    return found


def rows():
    """The Wasserstein errors, in the form of `make bench`."""
    steps, metric = populations()["steps"], number_metric(epsilon=2)
    span = metric.kind.max
    points = (np.arange(1000) + 0.5) * span / 1000
    fine, binned = [], []
    for seed in range(ERROR_FLEETS):
        rng = np.random.default_rng(seed)
        values = np.sort(rng.choice(steps, DEVICES))
        ours = estimate_of(metric, values, seed=seed, thresholds=points)
        buckets = square_wave.decode(square_wave.randomize(values / span, 2, rng), 2)
        peer = np.linspace(0, span, len(buckets) + 1), np.append(0, buckets.cumsum())

        curves = [np.interp(points, *peer), [1 - each.share for each in ours.above]]
        truth = np.searchsorted(values, points, "right") / DEVICES
        fine.append(np.abs(curves - truth).mean(axis=1) * span)
        edges = [each.high for each in ours.histogram]
        curves = [np.interp(edges, *peer), np.cumsum([each.share for each in ours.histogram])]
        binned.append(np.abs(curves - true_shares(ours, values).cumsum()).mean(axis=1) * span)
    return [
        harness.comparison(f"Steps at ε = 2: Wasserstein error{of}", *errors, "steps", target=1)
        for of, errors in (("", np.mean(fine, 0)), (" of the published bins", np.mean(binned, 0)))
    ]


def coverage(mechanism, idle_share, values_of):
    metrics = {name: number_metric(mechanism, 4, *COLUMNS[name][:2]) for name in values_of}
    idle, held = round(DEVICES * idle_share), defaultdict(list)
    # Its mean needs the whole fit, which is far slower.
    fleets = FULL_FLEETS if mechanism == "bipartite" else MEAN_FLEETS
    for number in range(fleets):
        name, seed = list(metrics)[number % len(metrics)], f"{mechanism} {idle} {number}"
        values = np.random.default_rng(number).choice(values_of[name], DEVICES - idle)
        if number >= FULL_FLEETS:
            sketch = sketch_of(metrics[name].definition, values, idle, seed, day=date.min)
            (mean,) = series(Question(metrics[name], [sketch])).points
            held["Mean"].append(mean.low <= values.mean() <= mean.high)
            continue
        result = estimate_of(metrics[name], values, idle, seed, COLUMNS[name][2])
        found, shares = covered(result, values), true_shares(result, values)
        held["Mean"] += found["mean"]
        held["Quantiles"] += found["quantiles"]
        held["Common bins"] += [*np.compress(shares >= RARE_BELOW, found["histogram"])]
        held["Rare bins"] += [
            *np.compress((shares > 0) & (shares < RARE_BELOW), found["histogram"])
        ]
        held["Share above"] += found["above"]
    rates = {figure: np.mean(each) for figure, each in held.items()}
    misses = {
        "over": [r > 0.98 for r in rates.values()],
        "UNDER": [r < 0.93 for r in rates.values()],
    }
    verdict = ", ".join(f"{sum(each)} {side}" for side, each in misses.items() if any(each))
    return {
        "Mechanism": f"`{mechanism}`",
        "Idle": f"{idle_share:.0%}",
        **{figure: f"{rate:.1%}" for figure, rate in rates.items()},
        "Target 93–98%": verdict or "met",
    }


if __name__ == "__main__":
    harness.print_table(rows())
    values_of = populations()
    harness.print_table([coverage(m, idle, values_of) for m in MECHANISMS for idle in (0, 0.8)])
