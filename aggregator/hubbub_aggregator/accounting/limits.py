"""What the accountants accept. The limits are far past real use, and keep every answer quick."""

from hubbub.errors import HubbubError

MAX_EPSILON = 30.0
MIN_EPSILON = 1e-6
MIN_DELTA = 1e-30
# Composition convolves without tilting, so rounding noise would swamp a smaller one.
MIN_COMPOSED_DELTA = 1e-12
MAX_DEVICES = 10**10
MAX_REPEATS = 100_000
MAX_TARGET = MAX_EPSILON * MAX_REPEATS


def check_epsilon(epsilon: float) -> None:
    check_range("epsilon", epsilon, MIN_EPSILON, MAX_EPSILON)


def check_delta(delta: float, repeats: int) -> None:
    check_range("the number of reports (slots × days)", repeats, 1, MAX_REPEATS)
    check_range("delta", delta, MIN_DELTA if repeats == 1 else MIN_COMPOSED_DELTA, 0.5)


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise HubbubError(f"{name} must be between {low:,} and {high:,}, not {value:,}")
