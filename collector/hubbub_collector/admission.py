"""Which envelopes may be counted, and under which labels."""

from collections.abc import Callable, Mapping
from datetime import date

from hubbub.definition import Definition
from hubbub.errors import HubbubError
from hubbub.plan import Plan
from hubbub_store.definitions import KnownDefinitions
from hubbub_store.serving import Refused
from hubbub_store.sketch_key import SketchKey, segment_text

# A device whose clock runs a little fast may close tomorrow before we get there.
DAYS_AHEAD = 1


class Admission:
    """Every refusal speaks of the plan alone: no word of an envelope is repeated."""

    def __init__(self, plan: Plan, known: KnownDefinitions, today: Callable[[], date]) -> None:
        self._plan = plan
        self._known = known
        self._today = today

    def sketch_key(
        self, metric_name: str, digest: str, day: date, segment: Mapping[str, str]
    ) -> SketchKey:
        metric = self._plan.metrics.get(metric_name)
        if metric is None:
            raise Refused(422, "unknown_metric", "The collector's plan has no such metric.")
        check_day(self._plan, day, self._today())
        if not segment.keys() <= self._known.segment_names(metric.name):
            detail = f"{metric.name} is split by {', '.join(metric.by) or 'no segment'}."
            raise Refused(422, "unknown_segment", detail)
        # Only the plan's own words are stored, whatever the labels said.
        labels = segment_text(self._plan.segment_for(metric, segment))
        key = SketchKey(metric.name, digest, day, labels)
        self.definition(key)
        return key

    def definition(self, key: SketchKey) -> Definition:
        try:
            definition = self._known.get(key.metric, key.digest)
        except HubbubError:
            detail = "This collector is older than the release that defined the digest."
            raise Refused(503, "outdated_server", detail, retry_after=60) from None
        if definition is None:
            raise Refused(
                422,
                "unknown_digest",
                f"No plan that the servers have run gives {key.metric} this digest: the reports "
                "were made with another mechanism, epsilon, dictionary or hash seed.",
            )
        return definition

    def count_reports(self, key: SketchKey, payload: bytes) -> int:
        """How many reports the payload holds, provided that a device could have made each."""
        randomizer = self.definition(key).randomizer
        count, left_over = divmod(len(payload), randomizer.width)
        if left_over or not count:
            detail = f"Wrong length: a report of {key.metric} has {randomizer.width} bytes."
            raise Refused(422, "malformed_reports", detail)
        if not randomizer.well_formed(randomizer.split(payload)).all():
            detail = f"A report is out of range for the mechanism of {key.metric}."
            raise Refused(422, "malformed_reports", detail)
        return count


def check_day(plan: Plan, day: date, today: date) -> None:
    age = (today - day).days
    if age < -DAYS_AHEAD:
        raise Refused(422, "day_in_future", f"The day is in the future: today is {today} (UTC).")
    if age > plan.late_days:
        raise day_too_old(plan)


def day_too_old(plan: Plan) -> Refused:
    detail = f"The day is closed: each day takes uploads for {plan.late_days} more days."
    return Refused(422, "day_too_old", detail)
