"""The three places where noise can be added, and whom each asks people to trust."""

import math
from functools import lru_cache

from hubbub.epsilon import MAX_REPORT_EPSILON

SHUFFLE_DELTA = 1e-6

TRUST = {
    "local": "trusts nobody.",
    "shuffled": (
        "trusts that the shuffler does not collude with the analyst, and that the other devices "
        f"in the day's one batch are honest. It uses the clones bound at δ = {SHUFFLE_DELTA:.6f}."
    ),
    "central": "trusts the server with every raw value. Hubbub does not offer it.",
}


@lru_cache(maxsize=1024)
def epsilon_before_shuffling(epsilon: float, devices: int) -> float:
    """What a report may spend if, mixed among `devices`, it is to cost `epsilon`."""
    # Imported here, because advice on a plan needs no solver and should start quickly.
    from hubbub_aggregator.accounting import local_epsilon_for

    local = local_epsilon_for(epsilon, devices, SHUFFLE_DELTA)
    return max(epsilon, min(math.floor(local * 100) / 100, MAX_REPORT_EPSILON))


def central_stderr(epsilon: float, sensitivity: float, dimensions: int = 1) -> float:
    """Of each coordinate of a sum, under noise whose density falls as e^(−ε·length/sensitivity).

    In one dimension that is Laplace noise.
    """
    return math.sqrt(dimensions + 1) * sensitivity / epsilon
