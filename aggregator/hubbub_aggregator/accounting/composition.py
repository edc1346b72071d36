"""The loss of many reports together, by the privacy loss distributions of `dp-accounting`.

That package takes over a second to import, so it is loaded only when something is composed.
"""

import math
from typing import Any

import numpy as np

from hubbub.errors import HubbubError
from hubbub_aggregator.accounting import limits
from hubbub_aggregator.accounting.positive_part import Floats

# The library raises an FFT to the power of the repeats, and its rounding can hide this much of
# delta for each: ten times the most seen against the exact binomial sum.
_ROUNDING_PER_REPEAT = 5e-16


def composed_epsilon(
    epsilon: float, repeats: int, delta: float = 1e-6, *, report_delta: float = 0.0
) -> float:
    """The least ε, at `delta`, of `repeats` reports, each (epsilon, report_delta)-private."""
    limits.check_epsilon(epsilon)
    limits.check_delta(delta, repeats)
    limits.check_range("a report's delta", report_delta, 0, 0.5)
    if repeats * report_delta >= delta:
        raise HubbubError(
            f"{repeats:,} reports with a delta of {report_delta:g} each use up the total delta "
            f"of {delta:g}; allow more than {repeats * report_delta:g}"
        )
    from dp_accounting.pld import common, privacy_loss_distribution

    # The loss of one report is ±epsilon, so a grid of that step rounds nothing.
    one_report = privacy_loss_distribution.from_privacy_parameters(
        common.DifferentialPrivacyParameters(epsilon, report_delta),
        value_discretization_interval=epsilon,
    )
    return min(_epsilon_of_repeats(one_report, repeats, delta), epsilon * repeats)


def composed_profile_epsilon(step: float, deltas: Floats, repeats: int, delta: float) -> float:
    """Compose a mechanism that is (i·step, deltas[i])-private, in both directions, for each i."""
    from dp_accounting.pld import pld_pmf, privacy_loss_distribution

    deltas = np.minimum.accumulate(deltas)
    last = len(deltas) - 1
    # A symmetric pair has δ(−ε) = 1 − e^(−ε)·(1 − δ(ε)).
    mirrored = 1 - np.exp(-step * np.arange(last, 0, -1)) * (1 - deltas[:0:-1])
    losses = pld_pmf.create_pmf_pessimistic_connect_dots_fixed_gap(
        step, -last, last, np.concatenate([mirrored, deltas])
    )
    one_report = privacy_loss_distribution.PrivacyLossDistribution(losses)
    return _epsilon_of_repeats(one_report, repeats, delta)


def _epsilon_of_repeats(one_report: Any, repeats: int, delta: float) -> float:
    """Infinite where the library cannot tell; callers then fall back on the plain sum."""
    delta -= _ROUNDING_PER_REPEAT * repeats
    if delta <= 0:
        return math.inf
    # Near a loss of 709 the library's e^loss overflows.
    with np.errstate(over="ignore"):
        return float(one_report.self_compose(repeats).get_epsilon_for_delta(delta))
