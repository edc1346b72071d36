"""Devices that promote one value, to measure what that does to the estimates."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from hubbub.entropy import Entropy
from hubbub.errors import HubbubError
from hubbub.kinds import Value
from hubbub.plan import Plan
from hubbub.randomizers import Randomizer, Reports

# A forger chooses among this many honest reports.
_TRIALS = 1024


@dataclass(frozen=True)
class Attack:
    """`devices` extra devices each send one report a day for `value`.

    A liar gives the value to the real randomizer. A forger skips the noise as well.
    """

    metric: str
    value: Value
    devices: int
    forged: bool = True

    @classmethod
    def parse(cls, plan: Plan, metric: str, text: str, devices: int, forged: bool) -> Self:
        kind = plan.metric(metric).kind
        value = kind.canonical(text)
        if value is None:
            with suppress(ValueError):
                numbers = [float(part) for part in text.split(",")]
                value = kind.canonical(numbers[0] if len(numbers) == 1 else numbers)
        if value is None:
            raise HubbubError(f'--dishonest: "{text}" is not a value of the {kind.name} "{metric}"')
        return cls(metric, value, devices, forged)


def forge(randomizer: Randomizer, value: Value, count: int, entropy: Entropy) -> Reports:
    """Well-formed reports that speak for the value as strongly as one report can."""
    codes = randomizer.encode([value, None])
    trials = randomizer.randomize(codes, np.zeros(_TRIALS, np.intp), entropy)
    for_value, for_nothing = (randomizer.log_probability(codes, pick, trials) for pick in (0, 1))
    evidence = for_value - for_nothing
    strongest: Reports = trials[np.isclose(evidence, evidence.max())]
    return strongest[entropy.below(len(strongest), count)]
