"""One yes-or-no question under local, shuffled and central privacy at the same epsilon."""

import math

import numpy as np

from hubbub.entropy import Entropy
from hubbub.kinds.flag import Flag
from hubbub_aggregator.advice.trust import TRUST, epsilon_before_shuffling
from hubbub_aggregator.explorer import central
from hubbub_aggregator.explorer.crowd import Epsilon, People, Pipeline, Seeded
from hubbub_aggregator.results import Result

TRUE_SHARE = 0.3
RUNS = 24
POPULATIONS = [10**power for power in range(2, 7)]


class Setup(Seeded):
    epsilon: Epsilon = 1
    people: People = 10_000


class Model(Result):
    model: str
    local_epsilon: float | None
    # Each run's estimate of the share of yes.
    estimates: list[float]
    stderr: float
    # The standard error at each of POPULATIONS.
    stderr_curve: list[float]


class Outcome(Result):
    people: int
    truth: float
    populations: list[int]
    models: list[Model]
    shuffle_assumptions: str


def run(setup: Setup) -> Outcome:
    yes = round(TRUE_SHARE * setup.people)
    return Outcome(
        people=setup.people,
        truth=yes / setup.people,
        populations=POPULATIONS,
        models=[
            _randomized(setup, yes, "local"),
            _randomized(setup, yes, "shuffled"),
            _central(setup, yes),
        ],
        shuffle_assumptions=TRUST["shuffled"],
    )


def _randomized(setup: Setup, yes: int, model: str) -> Model:
    def epsilon(people: int) -> float:
        if model == "local":
            return setup.epsilon
        return epsilon_before_shuffling(setup.epsilon, people)

    answers = (np.arange(setup.people) < yes).astype(np.intp)
    entropy = Entropy.stream(f"{model} {setup.seed}")
    pipeline = Pipeline(Flag(), epsilon(setup.people))
    return Model(
        model=model,
        local_epsilon=epsilon(setup.people),
        estimates=[
            pipeline.count(answers, entropy).unbiased[1] / setup.people for _ in range(RUNS)
        ],
        stderr=_stderr(epsilon(setup.people), setup.people),
        stderr_curve=[_stderr(epsilon(people), people) for people in POPULATIONS],
    )


def _stderr(epsilon: float, people: int) -> float:
    # The variance of a count is linear in the number of reports, so one report gives it.
    one = Pipeline(Flag(), epsilon).count(np.zeros(1, np.intp), Entropy.stream(0))
    return math.sqrt((one.noise + one.slope * TRUE_SHARE) / people)


def _central(setup: Setup, yes: int) -> Model:
    stderr = central.count_stderr(setup.epsilon)
    answers = central.noisy_counts(yes, setup.epsilon, RUNS, setup.seed)
    return Model(
        model="central",
        local_epsilon=None,
        estimates=(answers / setup.people).tolist(),
        stderr=stderr / setup.people,
        stderr_curve=[stderr / people for people in POPULATIONS],
    )
