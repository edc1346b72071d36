"""Until when a day's reports can still reach the collector."""

from dataclasses import dataclass
from datetime import date, timedelta

from hubbub_store.serving import Clock, utc_today

# A day closes to devices this long before it closes at the collector, so that what a shuffler
# acknowledges has time to be mixed and passed on.
CLOSING_MARGIN_SECONDS = 1800


@dataclass(frozen=True)
class Window:
    late_days: int
    clock: Clock

    def today(self) -> date:
        return utc_today(self.clock)

    def first_open_day(self) -> date:
        return self.today() - timedelta(self.late_days)

    def is_closed(self, day: date) -> bool:
        return day < self.first_open_day()

    def is_closed_to_devices(self, day: date) -> bool:
        soon = Window(self.late_days, lambda: self.clock() + CLOSING_MARGIN_SECONDS)
        return soon.is_closed(day)
