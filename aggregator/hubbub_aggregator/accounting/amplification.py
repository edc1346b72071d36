"""From a bound to an epsilon, and back from a wanted epsilon to the local one."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import optimize

from hubbub.epsilon import MAX_REPORT_EPSILON, MIN_REPORT_EPSILON
from hubbub.errors import HubbubError
from hubbub_aggregator.accounting import limits
from hubbub_aggregator.accounting.bounds import Bound, clones
from hubbub_aggregator.accounting.composition import composed_profile_epsilon

_TOLERANCE = 2e-7
# A local epsilon is tried as it will be written in a plan: some mechanisms change shape with it.
_LOCAL_DIGITS = 3
# Composition reads the bound at this many epsilons, on a coarser grid; both only add slack, and
# under 1% of it.
_PROFILE_STEPS = 40
_PROFILE_GRID_POINTS = 1024
# The share of delta given up to losses past the end of the profile.
_PROFILE_TAIL = 1e-3


@lru_cache(maxsize=1024)
def shuffled_epsilon(bound: Bound, devices: int, delta: float = 1e-6, *, repeats: int = 1) -> float:
    """The ε against the analyst of `repeats` reports, each mixed among `devices` reports."""
    _check(devices, delta, repeats)
    if repeats == 1:
        return _one_report_epsilon(bound, devices, delta)
    widest = _one_report_epsilon(bound, devices, _PROFILE_TAIL * delta / repeats)
    if widest == 0:
        return 0.0
    step = widest / _PROFILE_STEPS
    log_deltas = [
        bound.log_delta(index * step, devices, _PROFILE_GRID_POINTS)
        for index in range(_PROFILE_STEPS)
    ]
    deltas = np.append(np.exp(np.minimum(log_deltas, 0)), _PROFILE_TAIL * delta / repeats)
    return min(composed_profile_epsilon(step, deltas, repeats, delta), repeats * widest)


def local_epsilon_for(
    target: float,
    devices: int,
    delta: float = 1e-6,
    *,
    repeats: int = 1,
    bound_at: Callable[[float], Bound] = clones,
) -> float:
    """The largest local ε that a plan allows, if `repeats` reports are to cost at most `target`."""
    limits.check_range("the target", target, limits.MIN_EPSILON, limits.MAX_TARGET)
    _check(devices, delta, repeats)

    def excess(local_epsilon: float) -> float:
        bound = bound_at(round(local_epsilon, _LOCAL_DIGITS))
        if repeats == 1:
            return _log_excess(bound.log_delta(target, devices), delta)
        return shuffled_epsilon(bound, devices, delta, repeats=repeats) / target - 1

    local = _last_safe(excess, MIN_REPORT_EPSILON, MAX_REPORT_EPSILON, 10**-_LOCAL_DIGITS)
    if local is None:
        raise HubbubError(
            f"even a local epsilon of {MIN_REPORT_EPSILON:g}, the least that a plan allows, costs "
            f"more than {target:g} here; raise the target or the number of devices"
        )
    return round(local, _LOCAL_DIGITS)


def _check(devices: int, delta: float, repeats: int) -> None:
    limits.check_range("devices", devices, 1, limits.MAX_DEVICES)
    limits.check_delta(delta, repeats)


def _one_report_epsilon(bound: Bound, devices: int, delta: float) -> float:
    def excess(epsilon: float) -> float:
        return _log_excess(bound.log_delta(epsilon, devices), delta)

    epsilon = _last_safe(excess, bound.local_epsilon, 0.0, _TOLERANCE)
    return bound.local_epsilon if epsilon is None else epsilon


def _log_excess(log_delta: float, delta: float) -> float:
    """Positive when delta is missed. The root makes a Gaussian tail a line, quick to search."""
    return math.sqrt(-math.log(delta)) - math.sqrt(min(max(-log_delta, 0), 1e6))


def _last_safe(
    excess: Callable[[float], float], safe: float, unsafe: float, tolerance: float
) -> float | None:
    """Search from `safe` towards `unsafe`, and return only a point that was seen to be safe."""
    passed = []

    @lru_cache
    def remembering(point: float) -> float:
        over = excess(point)
        if over <= 0:
            passed.append(point)
        return over

    if remembering(unsafe) > 0 and remembering(safe) <= 0:
        optimize.brentq(remembering, safe, unsafe, xtol=tolerance)
    return min(passed, key=lambda point: abs(point - unsafe), default=None)
