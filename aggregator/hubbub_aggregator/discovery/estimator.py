"""Finds strings, then counts them and the listed candidates like any other values."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from hubbub.kinds.text import CUT_MARK
from hubbub_aggregator import frequencies
from hubbub_aggregator.discovery.results import Discoveries, StringEstimate
from hubbub_aggregator.discovery.search import discover
from hubbub_aggregator.discovery.selection import corrected
from hubbub_aggregator.frequencies import FrequencyEstimates
from hubbub_aggregator.frequencies.counting import values_of
from hubbub_aggregator.question import Question


def estimate(question: Question, *, spelling: bool = True) -> Discoveries:
    """The strings found and the candidates, from the largest count down."""
    found = discover(question.sketches, spelling=spelling) if question.enough_data else {}
    listed = values_of(question)
    room = question.top and question.top + len(found)
    counted = frequencies.estimate(replace(question, candidates=[*listed, *found], top=room))
    return _labelled(counted, set(listed), found, question.top)


def _labelled(
    counted: FrequencyEstimates, listed: Collection[str], found: Mapping[str, float], top: int
) -> Discoveries:
    unlisted = [row for row in counted.estimates if row.value not in listed]
    active = counted.active.count if counted.active else 0
    rows = [row for row in counted.estimates if row.value in listed]
    rows += corrected(unlisted, [found[row.value] for row in unlisted], active)
    rows.sort(key=lambda row: -row.count)
    estimates = [
        StringEstimate(
            **vars(row) | {"significant": row.significant or row.value in found},
            cut=row.value.endswith(CUT_MARK),
            listed=row.value in listed,
        )
        for row in rows[: top or None]
    ]
    return Discoveries(**dict(counted) | {"estimates": estimates})
