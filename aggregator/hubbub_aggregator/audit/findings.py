"""Puts a randomizer through both checks, and says whether it keeps its epsilon."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hubbub.client import remembered
from hubbub.entropy import Entropy
from hubbub.kinds import Kind, Value
from hubbub.plan import Plan
from hubbub.randomizers import Randomizer, Reports
from hubbub_aggregator.audit.guessing import Mask, Outcome, play
from hubbub_aggregator.audit.law import FEW_INPUTS, Method, log_probability, worst_loss
from hubbub_aggregator.audit.probes import probe_values

# The chance that a sound randomizer fails, and that its lower bound is above its true epsilon.
FALSE_ALARM_RATE = 1e-6
DEFAULT_SAMPLES = 200_000
# Slow or wide samplers get this many of their batches by default, and no fewer reports than next.
_DEFAULT_BATCHES = 64
MIN_SAMPLES = 400
# A game's reports are held in memory together.
_MAX_GAME_BYTES = 1 << 28
# A device makes one report at a time, which takes about as long as this many of a crowd's.
_SINGLE_REPORT_COST = 200
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Finding:
    metric: str
    mechanism: str
    # What the ledger charges for a report.
    declared: float
    delta: float
    # The worst loss of the stated law, over so many inputs.
    exact: float
    method: Method
    inputs: int
    # From the real sampler.
    lower_bound: float
    samples: int
    passed: bool
    problem: str | None


class _Impossible(Exception):
    """The sampler made a report that its law rules out."""


def audit_plan(plan: Plan, entropy: Entropy, samples: int | None = None) -> Iterator[Finding]:
    """A finding for each metric and tier, and for each permanent response that is remembered."""
    for metric in plan.metrics.values():
        for definition in metric.definitions.values():
            steps = {definition.mechanism: definition.randomizer}
            if rappor := remembered.randomizer_of(definition):
                steps[f"{definition.mechanism}, permanent"] = rappor.permanent_step
            for mechanism, randomizer in steps.items():
                yield audit(
                    randomizer,
                    metric.kind,
                    definition.epsilon,
                    entropy,
                    samples,
                    names=(metric.name, mechanism),
                )


def audit(
    randomizer: Randomizer,
    kind: Kind,
    declared: float,
    entropy: Entropy,
    samples: int | None = None,
    names: tuple[str, str] = ("", ""),
) -> Finding:
    """``samples`` is the number of reports for each pair of inputs."""
    samples = samples or min(DEFAULT_SAMPLES, _DEFAULT_BATCHES * randomizer.batch)
    samples = max(min(samples, _MAX_GAME_BYTES // randomizer.width), MIN_SAMPLES)
    worst = worst_loss(randomizer, kind, entropy)
    values = probe_values(kind, max(worst.inputs, FEW_INPUTS))
    neighbours = [(place, place + 1) for place in range(min(len(values) - 1, 3))]
    pairs = dict.fromkeys([tuple(sorted(worst.pair)), *neighbours])
    games = [(pair, samples, False) for pair in pairs]
    games.append((worst.pair, max(samples // _SINGLE_REPORT_COST, MIN_SAMPLES), True))
    outcomes, problems = [], []
    for pair, count, singly in games:
        inputs = [values[place] for place in pair]
        try:
            risk = FALSE_ALARM_RATE / len(games)
            outcomes.append(_game(randomizer, inputs, count, singly, entropy, risk))
        except _Impossible as error:
            problems.append(str(error))
    lower_bound = max((outcome.lower_bound for outcome in outcomes), default=0.0)
    checks = {
        "no value was found to compare": len(values) > 1,
        "its law loses more than the declared epsilon": worst.epsilon <= declared + _ROUNDING,
        "its reports give away more than the declared epsilon": lower_bound <= declared,
        "its reports do not follow its law": all(outcome.follows_law for outcome in outcomes),
        "its probabilities do not add up to 1": worst.mass_error <= _ROUNDING,
    }
    problems += [problem for problem, holds in checks.items() if not holds]
    return Finding(
        *names,
        declared=declared,
        delta=randomizer.delta,
        exact=worst.epsilon,
        method=worst.method,
        inputs=worst.inputs,
        lower_bound=lower_bound,
        samples=sum(count for _, count, _ in games),
        passed=not problems,
        problem="; ".join(dict.fromkeys(problems)) or None,
    )


def _game(
    randomizer: Randomizer,
    inputs: list[Value | None],
    count: int,
    singly: bool,
    entropy: Entropy,
    risk: float,
) -> Outcome:
    picks = entropy.below(2, count)
    codes = randomizer.encode(inputs)
    if singly:
        reports = _one_at_a_time(randomizer, [inputs[pick] for pick in picks], entropy)
    else:
        reports = randomizer.randomize(codes, picks, entropy)
    if not randomizer.well_formed(reports).all():
        raise _Impossible("it makes malformed reports")
    laws = np.array([log_probability(randomizer, codes, pick, reports) for pick in (0, 1)])
    is_first: Mask = picks == 0
    if not np.isfinite(np.where(is_first, *laws)).all():
        raise _Impossible("it makes reports that its law calls impossible")
    return play(reports, is_first, laws, randomizer.delta, risk)


def _one_at_a_time(randomizer: Randomizer, values: list[Value | None], entropy: Entropy) -> Reports:
    reports = [randomizer.report(value, entropy) for value in values]
    if any(len(report) != randomizer.width for report in reports):
        raise _Impossible("its reports differ in length")
    return randomizer.split(b"".join(reports))
