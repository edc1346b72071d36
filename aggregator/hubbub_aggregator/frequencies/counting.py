"""Runs each definition's decoder over a question's values."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import compress

import numpy as np

from hubbub.definition import Definition
from hubbub.errors import HubbubError
from hubbub.kinds import Listed
from hubbub.randomizers import Codes, Randomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.decoders.frequency import Counts, Floats, FrequencyDecoder, Indices
from hubbub_aggregator.frequencies.denoising import Noise
from hubbub_aggregator.frequencies.measurement import Measurement
from hubbub_aggregator.question import Question, Sketch, by_definition

# A task's share of the table look-ups: about twice what it takes to start a worker.
LOOK_UPS_PER_TASK = 1 << 28


def values_of(question: Question) -> Sequence[str]:
    """What to count: a text's candidates, or the plan's list and what older lists had besides."""
    metric = question.metric
    if not isinstance(metric.kind, Listed):
        return list(dict.fromkeys(question.candidates)) or metric.candidates()
    definitions = dict.fromkeys(sketch.definition for sketch in question.sketches)
    dropped = dict.fromkeys(
        label
        for definition in definitions
        if definition not in metric.definitions.values() and isinstance(definition.kind, Listed)
        for label in definition.kind.labels
        if metric.kind.canonical(label) is None
    )
    return (*metric.kind.labels, *dropped) if dropped else metric.kind.labels


def frequency_decoder(definition: Definition) -> FrequencyDecoder[Randomizer]:
    decoder = decoder_for(definition)
    if not isinstance(decoder, FrequencyDecoder):
        raise HubbubError(
            f"some of these reports use {definition.mechanism}, which cannot score a list of "
            "values; ask about days without them"
        )
    return decoder


class Counter:
    """Counts `values` in any sketches of the question's metric, encoding them only once."""

    def __init__(self, question: Question, values: Sequence[str]) -> None:
        self.values = values
        self._question = question
        self._plan_is_unchanged = all(
            sketch.definition in question.metric.definitions.values()
            for sketch in question.sketches
        )
        self._encoded: dict[Definition, tuple[Codes, Indices | None]] = {}

    def measure(self, sketches: Sequence[Sketch]) -> Measurement:
        """`sketches` must hold at least one report."""
        return Measurement.total(
            self._measure(definition, counters)
            for definition, counters in by_definition(sketches).items()
            if counters.reports
        )

    def _measure(self, definition: Definition, counters: Counters) -> Measurement:
        if definition not in self._encoded:
            self._encoded[definition] = self._encode(definition)
        codes, places = self._encoded[definition]
        counts = self._count(definition, counters, codes)

        def for_values(array: Floats) -> Floats:
            # Devices sent "nothing" for a value that their plan lacked: its count is exactly 0.
            return array[1:] if places is None else np.where(places > 0, array[places], 0.0)

        idle = float(counts.unbiased[0])
        possible_idle = min(max(idle, 0), counters.reports)
        floors = np.broadcast_to(counts.noise * counts.inflation, len(codes))
        pairs = counts.unbiased.clip(0) + possible_idle
        return Measurement(
            reports=counters.reports,
            unbiased=for_values(counts.unbiased),
            noise=Noise(for_values(floors), counts.slope),
            z=for_values(counts.z),
            active=counters.reports - idle,
            active_variance=max(floors[0] + counts.slope * possible_idle, 0),
            covariance=for_values(-counts.covariance - counts.covariance_slope * pairs),
            groups=_groups(counts, places),
        )

    def _encode(self, definition: Definition) -> tuple[Codes, Indices | None]:
        """Codes that start with "nothing", and each value's place there unless they just follow."""
        kind, metric = definition.kind, self._question.metric
        current = definition in metric.definitions.values()
        if isinstance(kind, Listed):
            if current and self.values is getattr(metric.kind, "labels", None):
                return _whole_list(definition), None
            numbers = [kind.numbering[kind.canonical(value)] for value in self.values]
            return _whole_list(definition), np.array(numbers, np.intp)
        if current and self._plan_is_unchanged:
            return definition.randomizer.encode([None, *self.values]), None
        # Other rules may drop a text, or cut it to a string that many share.
        is_sent = np.array([kind.canonical(value) == value for value in self.values], np.bool_)
        codes = definition.randomizer.encode([None, *compress(self.values, is_sent)])
        return codes, is_sent.cumsum() * is_sent

    def _count(self, definition: Definition, counters: Counters, codes: Codes) -> Counts:
        tasks = len(codes) * frequency_decoder(definition).look_ups // LOOK_UPS_PER_TASK
        count = partial(_count, definition, counters)
        workers = self._question.executor
        if workers is None or tasks < 2:
            return count(codes)
        return Counts.joined(list(workers.map(count, np.array_split(codes, tasks))))


def _groups(counts: Counts, places: Indices | None) -> Indices | None:
    """The groups of the values. One that was never sent is alone in its own."""
    if counts.groups is None:
        return None
    if places is None:
        return counts.groups[1:]
    return np.where(places > 0, counts.groups[places], len(counts.groups) + np.arange(len(places)))


def _count(definition: Definition, counters: Counters, codes: Codes) -> Counts:
    return frequency_decoder(definition).count(counters, codes)


@lru_cache(maxsize=16)
def _whole_list(definition: Definition) -> Codes:
    assert isinstance(definition.kind, Listed)
    return frequency_decoder(definition).list_codes(definition.kind.labels)
