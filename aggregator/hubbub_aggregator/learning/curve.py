"""The history of a model. These are HTTP bodies."""

from collections.abc import Sequence
from itertools import accumulate

from pydantic import Field

from hubbub_aggregator.results import Result
from hubbub_store.models import Step


class Evaluation(Result):
    """How good a version is. The aggregator has no examples, so only a simulation can tell."""

    measure: str | None = None
    scores: dict[str, float] = Field(default_factory=dict)


class Round(Result):
    version: int
    reports: int = Field(description="Applied in this round and all before it.")
    updates: int = Field(description="Applied in this round.")
    stale: int = Field(description="Of `updates`, those made for an older version.")
    step_norm: float
    scores: dict[str, float]


class LearningCurve(Result):
    metric: str
    version: int
    updates_needed: int
    updates_waiting: int = Field(description="For the newest version.")
    stale_waiting: int = Field(description="For older versions. They join the next step.")
    measure: str | None = Field(description="What `scores` are of, if any round has them.")
    rounds: list[Round]


def history(steps: Sequence[Step]) -> tuple[str | None, list[Round]]:
    """The measure of the scores, and the rounds."""
    evaluations = [Evaluation.model_validate_json(step.evaluation) for step in steps]
    totals = accumulate(step.reports for step in steps)
    rounds = [
        Round(
            version=step.version,
            reports=total,
            updates=step.reports,
            stale=step.stale,
            step_norm=step.step_norm,
            scores=evaluation.scores,
        )
        for step, total, evaluation in zip(steps, totals, evaluations, strict=True)
    ]
    return next((each.measure for each in evaluations if each.measure), None), rounds
