"""UTC days, as the whole numbers that the device's state is keyed by."""

from datetime import date, timedelta

SECONDS_PER_DAY = 86_400


def day_of(now: float) -> int:
    return int(now // SECONDS_PER_DAY)


def start_of(day: int) -> float:
    return float(day * SECONDS_PER_DAY)


def date_of(day: int) -> date:
    return date(1970, 1, 1) + timedelta(days=day)
