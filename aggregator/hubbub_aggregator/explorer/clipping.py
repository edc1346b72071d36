"""How many of a person's events to count: the bias of dropping some against the noise of all."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hubbub.entropy import Entropy
from hubbub.kinds.choice import Choice
from hubbub_aggregator.explorer.crowd import Epsilon, People, Pipeline, Seeded
from hubbub_aggregator.results import Result

TOPICS = {"news": 0.32, "sport": 0.24, "music": 0.18, "food": 0.12, "travel": 0.09, "health": 0.05}
LIMITS = (1, 2, 3, 4, 6, 8, 12, 16)
MEAN_EVENTS = 4
# Low, so that each person keeps to a few topics of their own.
_VARIETY = 2.0
_KIND = Choice(values=tuple(TOPICS))


class Setup(Seeded):
    epsilon: Epsilon = 4
    people: People = 20_000
    limit: Annotated[int, Field(ge=1, le=max(LIMITS))] = 4


class TradeOff(Result):
    """Errors of the topics' event counts, as the length of the error over that of the truth."""

    limit: int
    bias: float
    noise: float
    error: float


class Topic(Result):
    topic: str
    share: float
    true_share: float
    person_share: float
    person_true_share: float


class Outcome(Result):
    limit: int
    trade_off: list[TradeOff]
    topics: list[Topic]


def run(setup: Setup) -> Outcome:
    slots, events = _population(setup.people, setup.seed)
    truth = events.sum(axis=0)
    entropy = Entropy.stream(setup.seed)
    pipeline = Pipeline(_KIND, setup.epsilon / setup.limit)
    everyone = pipeline.count(slots[:, : setup.limit].ravel(), entropy).unbiased
    # The first person who fills every slot, so that their profile has the best chance.
    person = np.argmax(np.minimum(events.sum(axis=1), max(LIMITS)))
    alone = pipeline.count(slots[person, : setup.limit], entropy).unbiased
    mixes = zip(TOPICS, *map(_mix, (everyone, truth, alone, events[person])), strict=True)
    return Outcome(
        limit=setup.limit,
        trade_off=[
            _trade_off(slots[:, :limit], truth, setup.epsilon, entropy)
            for limit in sorted({*LIMITS, setup.limit})
        ],
        topics=[
            Topic.model_validate(dict(zip(Topic.model_fields, row, strict=True))) for row in mixes
        ],
    )


@lru_cache(maxsize=2)
def _population(people: int, seed: int) -> tuple[NDArray[np.int8], NDArray[np.int64]]:
    """Each person's first events, padded with "nothing", and their count of each topic."""
    random = np.random.default_rng(seed)
    tastes = random.dirichlet(_VARIETY * np.array([*TOPICS.values()]), people)
    totals = random.geometric(1 / MEAN_EVENTS, people)
    draws = random.random((people, max(LIMITS), 1), np.float32)
    slots = (draws > tastes.cumsum(axis=1)[:, np.newaxis, :-1]).sum(axis=2, dtype=np.int8)
    slots[np.arange(max(LIMITS)) >= totals[:, np.newaxis]] = len(TOPICS)
    first = np.stack([(slots == topic).sum(axis=1) for topic in range(len(TOPICS))], axis=1)
    return slots, first + random.multinomial(totals - first.sum(axis=1), tastes)


def _trade_off(
    slots: NDArray[np.int8], truth: NDArray[np.int64], epsilon: float, entropy: Entropy
) -> TradeOff:
    limit = slots.shape[1]
    kept = np.bincount(slots.ravel(), minlength=len(TOPICS))[: len(TOPICS)]
    # One run's error would make a ragged curve, so this is the decoder's own variance.
    one = Pipeline(_KIND, epsilon / limit).count(np.zeros(1, np.intp), entropy)
    noise = np.sqrt(np.sum(one.noise * slots.size + one.slope * kept)) / np.linalg.norm(truth)
    bias = np.linalg.norm(truth - kept) / np.linalg.norm(truth)
    return TradeOff(limit=limit, bias=float(bias), noise=noise, error=np.hypot(bias, noise))


def _mix(counts: NDArray[np.float64] | NDArray[np.int64]) -> list[float]:
    positive = np.maximum(counts, 0)
    shares: list[float] = (positive / (positive.sum() or 1)).tolist()
    return shares
