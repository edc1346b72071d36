"""Privacy loss in integer units, and the rounding that always goes against us."""

import math
from decimal import Context, Decimal
from fractions import Fraction

UNITS_PER_EPSILON = 1_000_000

# Below this, no fleet on earth is large enough to learn anything from a report.
MIN_REPORT_EPSILON = 0.01
# Above this, fewer than one report in a million is changed: privacy in name only.
MAX_REPORT_EPSILON = 14.0

_PRECISE = Context(prec=60)


def to_units(epsilon: float) -> int:
    """An allowance in whole units, rounded down. It reads 0.3 as written, not as its float."""
    return int(Decimal(str(epsilon)) * UNITS_PER_EPSILON)


def from_units(units: int) -> float:
    return units / UNITS_PER_EPSILON


def largest_ratio(epsilon: float) -> Fraction:
    """A fraction a hair below e^epsilon, the same on every platform.

    The hair is wide enough that `of_ratio` of anything up to it stays at most `epsilon`.
    """
    return Fraction(_PRECISE.exp(Decimal(epsilon))) * (1 - Fraction(1, 10**13))


def of_ratio(ratio: Fraction) -> float:
    """The epsilon of a worst likelihood ratio, rounded up."""
    logarithm = _PRECISE.ln(_PRECISE.divide(ratio.numerator, ratio.denominator))
    return math.nextafter(float(logarithm), math.inf)
