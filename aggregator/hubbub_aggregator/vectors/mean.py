"""The mean of the active devices' vectors, and its error."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from hubbub.definition import Definition
from hubbub.kinds.vector import Vector
from hubbub.tables.writing import Row
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.decoders.vector import VectorDecoder
from hubbub_aggregator.numbers.tally import clearly_active
from hubbub_aggregator.question import Question, by_definition
from hubbub_aggregator.results import Z_95, Active, Estimates, heading


class VectorEstimates(Estimates):
    columns = ("index", "mean", "low", "high")

    mean: list[float] = Field(default_factory=list)
    stderr: float | None = Field(None, description="Of each coordinate.")
    squared_error: float | None = Field(None, description="Expected, over all coordinates.")

    def rows(self) -> list[Row]:
        reach = Z_95 * (self.stderr or 0)
        return [
            {"index": index, "mean": mean, "low": mean - reach, "high": mean + reach}
            for index, mean in enumerate(self.mean)
        ]


def estimate(question: Question) -> VectorEstimates:
    """Reports made when the plan gave another `size` are left out: they are of something else."""
    size = size_of(question.metric.definition)
    question = replace(
        question, sketches=[s for s in question.sketches if size_of(s.definition) == size]
    )
    blank = VectorEstimates(**heading(question))
    if not question.enough_data:
        return blank
    total, active, variances = np.zeros(size), 0.0, np.zeros(2)
    for definition, counters in by_definition(question.sketches).items():
        decoder = vector_decoder(definition)
        total += decoder.total(counters)
        active += (count := decoder.active(counters))
        count = min(max(count, 0), counters.reports)
        variances += decoder.variances(count, counters.reports - count)
    variance, active_variance = variances.tolist()
    active_stderr = math.sqrt(active_variance)
    found: dict[str, object] = {"active": Active.around(active, active_stderr, question.reports)}
    if not clearly_active(active, active_stderr):
        return blank.model_copy(update={**found, "enough_data": False})
    active = min(active, question.reports)
    mean = total / active
    error = (size * variance + float(mean @ mean) * active_variance) / active**2
    found |= {"mean": mean.tolist(), "stderr": math.sqrt(error / size), "squared_error": error}
    return blank.model_copy(update=found)


def squared_error(definition: Definition, active_share: float = 1.0) -> float:
    """Reports times the mean's expected squared error, before there is any data."""
    variance, _ = vector_decoder(definition).variances(active_share, 1 - active_share)
    return size_of(definition) * variance / active_share**2


def vector_decoder(definition: Definition) -> VectorDecoder[Any]:
    decoder = decoder_for(definition)
    assert isinstance(decoder, VectorDecoder)
    return decoder


def size_of(definition: Definition) -> int:
    assert isinstance(definition.kind, Vector)
    return definition.kind.size
