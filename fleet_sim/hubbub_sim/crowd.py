"""The vectorised crowd: batches of devices on the very randomizers that the SDK uses."""

import datetime
import hashlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hubbub.definition import Definition
from hubbub.entropy import Entropy
from hubbub.plan import Metric
from hubbub.randomizers import Codes, Reports
from hubbub.wire import Envelope
from hubbub_sim.dishonesty import Attack, forge
from hubbub_sim.fleet import Day, Fleet, participation, tier_shares
from hubbub_sim.population import apportion

# A batch is one task and one envelope. Its size is fixed, so that results do not depend on workers.
BATCH_BYTES = 4 << 20
BATCH_REPORTS = 1 << 20
# Sealing takes thousands of times as long as randomizing.
SHUFFLED_BATCH_REPORTS = 5000


@dataclass(frozen=True, eq=False)
class Batch:
    """All that a worker needs to make one envelope's reports."""

    metric: str
    definition: Definition
    day: datetime.date
    segment: Mapping[str, str]
    seed: str
    # For each distinct value: its index in the population, the code that is reported, and how
    # many devices hold it. One past the last index is "nothing", which dishonest devices hold.
    indices: NDArray[np.int64]
    codes: Codes
    counts: NDArray[np.int64]
    attack: Attack | None = None

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    def reports(self) -> Reports:
        randomizer, entropy = self.definition.randomizer, Entropy.stream(self.seed)
        if self.attack and self.attack.forged:
            return forge(randomizer, self.attack.value, self.size, entropy)
        picks = np.repeat(np.arange(len(self.counts)), self.counts)
        return randomizer.randomize(self.codes, picks, entropy)

    def envelope(self) -> Envelope:
        """Its id follows from its content: a run repeated against one collector counts once."""
        reports = self.reports()
        identity = (
            f"{self.seed} {self.day}".encode() + self.counts.tobytes() + reports[:1000].tobytes()
        )
        return Envelope(
            id=hashlib.sha256(identity).hexdigest()[:32],
            metric=self.metric,
            digest=self.definition.digest,
            day=self.day,
            segment=dict(self.segment),
            reports=reports.tobytes(),
        )


@dataclass(frozen=True, eq=False)
class Group:
    """Reports of one definition, day and segment, whose values are not drawn yet."""

    metric: Metric
    definition: Definition
    day: Day
    segment: Mapping[str, str]
    size: int
    seed: str
    attack: Attack | None = None


class Crowd:
    def __init__(self, fleet: Fleet, seed: int) -> None:
        self._fleet = fleet
        self._seed = seed
        self._codes: dict[tuple[str, Definition], Codes] = {}
        self._segments = {name: fleet.segments_of(m) for name, m in fleet.plan.metrics.items()}

    def groups(self, day: Day, start: float = 0.0, end: float = 1.0) -> list[Group]:
        """The reports about a day from the devices between two points, 0 to 1, of the crowd.

        A device's reports are missing if it stays offline from that day to the end of the run.
        """
        fleet, seed = self._fleet, f"{self._seed} {day.number} {start}"
        rng = generator(seed)
        online = 1 - fleet.offline_share**day.upload_chances

        def arrivals(devices: int) -> int:
            return math.floor(devices * end) - math.floor(devices * start)

        groups = []
        for name, category in fleet.plan.categories.items():
            metrics, tiers = fleet.plan.metrics_of(name), tier_shares(category)
            crowd = arrivals(fleet.devices - fleet.sdk_devices)
            for daily, devices in zip(
                tiers, rng.multinomial(crowd, [*tiers.values()]), strict=True
            ):
                reporting = rng.binomial(devices, online * participation(category, daily))
                chances = [fleet.plan.slot_chance(metric) for metric in metrics]
                slots = rng.multinomial(reporting * category.reports_per_day, chances)
                for metric, size in zip(metrics, slots, strict=True):
                    groups += self._by_segment(metric, metric.definitions[daily], day, size, seed)
        for number, attack in enumerate(fleet.attacks):
            metric, size = fleet.plan.metrics[attack.metric], arrivals(attack.devices)
            own_seed = f"{seed} attack {number}"
            groups += self._by_segment(metric, metric.definition, day, size, own_seed, attack)
        return groups

    def batches(self, group: Group) -> Iterator[Batch]:
        randomizer, rng = group.definition.randomizer, generator(group.seed)
        if group.attack:
            codes, shares = randomizer.encode([group.attack.value]), np.ones(1)
        else:
            active = self._fleet.active_share
            held = self._fleet.value_shares(group.metric, group.segment, group.day)
            codes, shares = self._codes_of(group), np.append(held * active, 1 - active)
        nothing = len(self._fleet.populations[group.metric.name].values)
        most = SHUFFLED_BATCH_REPORTS if group.metric.shuffled else BATCH_REPORTS
        step = min(most, BATCH_BYTES // randomizer.width)
        for start in range(0, group.size, step):
            counts = apportion(min(step, group.size - start), shares, rng)
            indices = np.flatnonzero(counts)
            yield Batch(
                metric=group.metric.name,
                definition=group.definition,
                day=group.day.date,
                segment=group.segment,
                seed=f"{group.seed} {start}",
                indices=np.array([nothing]) if group.attack else indices,
                codes=codes[indices],
                counts=counts[indices],
                attack=group.attack,
            )

    def _by_segment(
        self,
        metric: Metric,
        definition: Definition,
        day: Day,
        size: int,
        seed: str,
        attack: Attack | None = None,
    ) -> list[Group]:
        seed = f"{seed} {metric.name} {definition.digest}"
        segments, shares = zip(*self._segments[metric.name], strict=True)
        sizes = generator(seed).multinomial(size, shares).tolist()
        return [
            Group(metric, definition, day, segments[index], part, f"{seed} {index}", attack)
            for index, part in enumerate(sizes)
            if part
        ]

    def _codes_of(self, group: Group) -> Codes:
        key = (group.metric.name, group.definition)
        if key not in self._codes:
            values = self._fleet.populations[group.metric.name].values
            self._codes[key] = group.definition.randomizer.encode([*values, None])
        return self._codes[key]


def generator(seed: str) -> np.random.Generator:
    """For who holds what. Noise comes from `Entropy`, as on a device."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(seed.encode()).digest()))
