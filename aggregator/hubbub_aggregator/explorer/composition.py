"""Ask a trusted server for one count again and again, until its budget refuses."""

from typing import Annotated

import numpy as np
from pydantic import Field

from hubbub.epsilon import from_units, to_units
from hubbub_aggregator.explorer import central
from hubbub_aggregator.explorer.crowd import Epsilon, Seeded
from hubbub_aggregator.results import Result

TRUE_COUNT = 120


class Setup(Seeded):
    epsilon: Epsilon = 0.1
    budget: Annotated[float, Field(gt=0, le=1000)] = 4
    asks: Annotated[int, Field(ge=1, le=1000)] = 50


class Outcome(Result):
    truth: int
    answers: list[int]
    averages: list[float]
    refused: int
    spent: float
    budget: float


def run(setup: Setup) -> Outcome:
    cost = to_units(setup.epsilon)
    answered = min(setup.asks, to_units(setup.budget) // cost)
    answers = central.noisy_counts(TRUE_COUNT, from_units(cost), answered, setup.seed)
    return Outcome(
        truth=TRUE_COUNT,
        answers=answers.tolist(),
        averages=(answers.cumsum() / np.arange(1, answered + 1)).tolist(),
        refused=setup.asks - answered,
        spent=from_units(answered * cost),
        budget=setup.budget,
    )
