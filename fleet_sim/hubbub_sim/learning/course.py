"""Who trains in which round, and under what plan."""

from dataclasses import dataclass
from functools import cached_property

from hubbub.errors import HubbubError
from hubbub.plan import Plan, parse_plan
from hubbub_aggregator.vectors import squared_error
from hubbub_sim.learning.task import MODEL_SIZE

METRIC = "next_emoji"
# Just under the usual length of a device's gradient: a shorter vector wastes part of its report.
CLIP = 0.3

# Both were tuned on the task of seed 0. Beyond the second, steps overshoot even without noise.
_RATE_SCALE = 24.5
_HIGHEST_RATE = 60.0

_PLAN = """
name = "training"

[categories.learning]
daily_epsilon = {course.epsilon}

[metrics.{metric}]
category = "learning"
kind = "vector"
size = {size}
clip = {clip}
mechanism = "{course.mechanism}"
rounds = {{ updates = {course.on_time}, learning_rate = {rate} }}
"""


@dataclass(frozen=True)
class Course:
    """Each device takes part in one round, so `epsilon` is all that it ever spends."""

    devices: int = 1_000_000
    rounds: int = 20
    epsilon: float = 4.0
    mechanism: str = "privunit"
    seed: int = 1
    # Of the updates, those that arrive only after their round has ended.
    stale_share: float = 0.1

    def __post_init__(self) -> None:
        if self.devices < self.rounds:
            raise HubbubError(f"{self.rounds} rounds need at least {self.rounds} devices")
        if not 0 <= self.stale_share < 1:
            raise HubbubError("the share of stale updates must be at least 0, and below 1")

    @property
    def on_time(self) -> int:
        """The devices of each round whose updates its step waits for."""
        late = int(self.devices * self.stale_share) if self.rounds > 1 else 0
        return max(1, (self.devices - late) // self.rounds)

    def late(self, version: int) -> int:
        """The further devices that work on this version. The last round has none."""
        if version >= self.rounds - 1:
            return 0
        each, left = divmod(self.devices - self.on_time * self.rounds, self.rounds - 1)
        return each + (version < left)

    @cached_property
    def plan(self) -> Plan:
        definition = self._plan_with(rate=1).metrics[METRIC].definition
        variance = squared_error(definition) / (MODEL_SIZE * CLIP**2 * self.devices)
        return self._plan_with(self.learning_rate(variance))

    def learning_rate(self, variance: float) -> float:
        """The noisier the mean of all updates, in units of CLIP, the less far it pays to go."""
        return min(_RATE_SCALE / float(variance**0.25) / self.rounds, _HIGHEST_RATE)

    def _plan_with(self, rate: float) -> Plan:
        text = _PLAN.format(course=self, metric=METRIC, size=MODEL_SIZE, clip=CLIP, rate=rate)
        return parse_plan(text)
