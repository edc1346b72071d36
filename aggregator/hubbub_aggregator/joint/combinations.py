"""Unbiased counts of every combination of a joint metric's fields, with their covariance."""

from collections.abc import Mapping, Sequence

import numpy as np

from hubbub.definition import Definition
from hubbub.kinds.joint import Joint
from hubbub.randomizers.projective import ProjectiveRandomizer
from hubbub.randomizers.rr import RrRandomizer
from hubbub_aggregator.counters import Counters
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.decoders.frequency import Floats, FrequencyDecoder
from hubbub_aggregator.numbers.tally import Tally


class Combinations:
    def __init__(self, definition: Definition, counters: Counters) -> None:
        decoder = decoder_for(definition)
        assert isinstance(definition.kind, Joint)
        assert isinstance(decoder, FrequencyDecoder)
        self.kind = definition.kind
        codes = definition.randomizer.encode([None, *self.kind.labels])
        counts = decoder.count(counters, codes).unbiased
        # The counts must add up to the reports. Using that halves a large cell's variance.
        counts = counts + (counters.reports - counts.sum()) / len(counts)
        self._counts = counts[1:]
        self._covariance = covariance(definition, counts)[1:, 1:]
        self._splits = [self.kind.split(label) for label in self.kind.labels]

    def tally(self, fields: Sequence[str], cells: Mapping[tuple[str, ...], int]) -> Tally:
        """`cells` numbers the rows, by the values that they have in `fields`."""
        rows = np.array([cells.get(tuple(split[f] for f in fields), -1) for split in self._splits])
        members = np.equal.outer(np.arange(len(cells)), rows).astype(np.float64)
        return Tally.of(members, self._counts, self._covariance)


def covariance(definition: Definition, counts: Floats) -> Floats:
    """Of the estimates of these true counts ("nothing" first), once made to add up.

    Each value favours `favoured` outputs, of which any two values share `overlap`. How many of
    those a third value favours too is taken at its average.
    """
    randomizer = definition.randomizer
    assert isinstance(randomizer, RrRandomizer | ProjectiveRandomizer)
    boost = randomizer.boost
    overlap = randomizer.geometry.overlap if isinstance(randomizer, ProjectiveRandomizer) else 0
    lift = boost.high - boost.low
    own, other = boost.favoured * boost.high, boost.favoured * boost.low + overlap * lift
    both_for_third = overlap * (boost.low + lift * (boost.favoured - 2) / (boost.outputs - 2))
    both_for_either = overlap * boost.high

    reports, held = counts.sum(), counts.clip(0)
    either = held[:, None] + held
    matrix = (reports - either) * (both_for_third - other**2)
    matrix += either * (both_for_either - own * other)
    np.fill_diagonal(matrix, (reports - held) * other * (1 - other) + held * own * (1 - own))
    matrix -= matrix.mean(axis=0)
    matrix -= matrix.mean(axis=1, keepdims=True)
    scaled: Floats = matrix / (own - other) ** 2
    return scaled
