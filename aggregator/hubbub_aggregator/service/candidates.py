"""A metric's candidates file, read again only when it has been edited."""

from collections.abc import Sequence
from contextlib import suppress

from hubbub.errors import FileError
from hubbub.plan import Metric, Plan
from hubbub_store.serving import Refused

Stamp = tuple[int, int] | None


class CandidateLists:
    def __init__(self, plan: Plan) -> None:
        """Reads every file, so that a bad one stops start-up."""
        self._lists = {
            metric.name: (stamp(metric), metric.candidates()) for metric in plan.metrics.values()
        }

    def of(self, metric: Metric) -> Sequence[str]:
        if self._lists[metric.name][0] != (current := stamp(metric)):
            try:
                self._lists[metric.name] = current, metric.candidates()
            except FileError as error:
                detail = f"The candidates of {metric.name} cannot be read. {error}"
                raise Refused(503, "bad_candidates_file", detail, retry_after=60) from None
        return self._lists[metric.name][1]


def stamp(metric: Metric) -> Stamp:
    """Changes when the file is edited or removed."""
    if metric.candidates_file:
        with suppress(OSError):
            status = metric.candidates_file.stat()
            return status.st_mtime_ns, status.st_size
    return None
