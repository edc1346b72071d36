"""Finds strings, then counts them and the listed candidates like any other values."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from hubbub.kinds.text import CUT_MARK
from hubbub_aggregator import frequencies
from hubbub_aggregator.decoders.prefix import PrefixDecoder
from hubbub_aggregator.discovery.results import Discoveries, StringEstimate
from hubbub_aggregator.discovery.search import discover
from hubbub_aggregator.discovery.selection import corrected
from hubbub_aggregator.frequencies import FrequencyEstimates
from hubbub_aggregator.frequencies.counting import frequency_decoder, values_of
from hubbub_aggregator.question import Question
from hubbub_aggregator.results import heading


def estimate(question: Question, *, spelling: bool = True) -> Discoveries:
    """The strings found and the candidates, from the largest count down."""
    if not question.enough_data:
        return Discoveries(**heading(question))
    found = discover(question.sketches, spelling=spelling)
    # Reports from before a string was ignored still hold it.
    found = {value: found[value] for value in found if not question.metric.kind.ignores(value)}
    listed = values_of(question)
    room = question.top and question.top + len(found)
    counted = frequencies.estimate(replace(question, candidates=[*listed, *found], top=room))
    fields = {"estimates": _rows(counted, set(listed), found)[: question.top or None]}
    return Discoveries(**dict(counted) | fields | {"noise_floor": _noise_floor(question)})


def _noise_floor(question: Question) -> float:
    """About the least count at which a common word is discovered."""
    variance = 0.0
    for sketch in question.sketches:
        decoder = frequency_decoder(sketch.definition)
        z = getattr(decoder, "discovery_z", PrefixDecoder.discovery_z)
        variance += z**2 * decoder.rare_variance * sketch.counters.reports
    return round(math.sqrt(variance), 2)


def _rows(
    counted: FrequencyEstimates, listed: Collection[str], found: Mapping[str, float]
) -> list[StringEstimate]:
    unlisted = [row for row in counted.estimates if row.value not in listed]
    active = counted.active.count if counted.active else 0
    rows = [row for row in counted.estimates if row.value in listed]
    rows += corrected(unlisted, [found[row.value] for row in unlisted], active)
    rows.sort(key=lambda row: -row.count)
    return [
        StringEstimate(
            **vars(row) | {"significant": row.significant or row.value in found},
            cut=row.value.endswith(CUT_MARK),
            listed=row.value in listed,
        )
        for row in rows
    ]
