"""A category: the daily budget that its metrics share."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from hubbub.epsilon import MAX_REPORT_EPSILON, MIN_REPORT_EPSILON, to_units
from hubbub.schema import Real, Section, Whole

MAX_REPORTS_PER_DAY = 100
WINDOW_DAYS = 90

Epsilon = Annotated[Real, Field(gt=0)]
# The upper limit only keeps a cap's units inside a 64-bit integer.
Cap = Annotated[Real, Field(gt=0, le=1e9)]
Days = Annotated[Whole, Field(ge=1, le=36_500)]


class Category(Section):
    daily_epsilon: Epsilon
    reports_per_day: Annotated[Whole, Field(ge=1, le=MAX_REPORTS_PER_DAY)] = 1
    # Stricter daily epsilons that a person may choose instead.
    tiers: Annotated[tuple[Epsilon, ...], Field(max_length=8)] = ()
    # Long-run caps. A device meets them by taking part on randomly chosen days.
    epsilon_per_90_days: Cap | None = None
    lifetime_epsilon: Cap | None = None
    # About two thirds of a lifetime cap is spent within this many days of use.
    lifetime_days: Days = 730
    # How long a remembered permanent response serves before a new one is drawn and paid for.
    remember_days: Days = 30

    @model_validator(mode="after")
    def _can_be_spent(self) -> Self:
        if any(tier >= self.daily_epsilon for tier in self.tiers):
            raise ValueError("every one of `tiers` must be below `daily_epsilon`")
        for daily in self.daily_epsilons:
            if not MIN_REPORT_EPSILON <= daily / self.reports_per_day <= MAX_REPORT_EPSILON:
                key = "daily_epsilon" if daily == self.daily_epsilon else "tiers"
                raise ValueError(
                    f"`{key}` gives each report an epsilon of {daily / self.reports_per_day:g}; "
                    f"keep that between {MIN_REPORT_EPSILON:g} and {MAX_REPORT_EPSILON:g}"
                )
        for key in ("epsilon_per_90_days", "lifetime_epsilon"):
            if (getattr(self, key) or self.daily_epsilon) < self.daily_epsilon:
                raise ValueError(f"`{key}` would not pay for one day; raise it to `daily_epsilon`")
        return self

    @property
    def daily_epsilons(self) -> tuple[float, ...]:
        """The default, then the stricter tiers."""
        return (self.daily_epsilon, *self.tiers)

    def report_units(self, daily_epsilon: float) -> int:
        """One report's equal part of a daily epsilon, rounded down."""
        return to_units(daily_epsilon) // self.reports_per_day

    def daily_within(self, limit_units: int | None) -> float | None:
        """The largest daily epsilon on offer within a person's limit, if there is one."""
        if limit_units is None:
            return self.daily_epsilon
        return max((e for e in self.daily_epsilons if to_units(e) <= limit_units), default=None)

    def units_within(self, limit_units: int | None) -> int:
        return to_units(self.daily_within(limit_units) or 0)

    @property
    def window_units(self) -> int | None:
        return None if self.epsilon_per_90_days is None else to_units(self.epsilon_per_90_days)

    @property
    def lifetime_units(self) -> int | None:
        return None if self.lifetime_epsilon is None else to_units(self.lifetime_epsilon)
