"""The worst privacy loss of a randomizer's stated law, found without the help of its proof."""

import math
from dataclasses import dataclass
from itertools import permutations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.kinds import Kind
from hubbub.randomizers import Codes, Randomizer, Reports
from hubbub.randomizers.integers import IntegerRandomizer
from hubbub.randomizers.vector_gaussian import VectorGaussianRandomizer
from hubbub_aggregator.audit.probes import probe_values

Floats = NDArray[np.float64]
Method = Literal["enumerated", "searched", "one axis"]

MAX_OUTPUTS = 1 << 22
# Pairs of an input and an output to work through: about a second's worth.
MAX_PROBABILITIES = 1 << 24
MAX_INPUTS = 4096
# Where inputs are compared two at a time, or there are many outputs.
FEW_INPUTS = 6
_SEARCH_REPORTS = 1024
# Trying every bit of a wider report costs more than it finds: few of its bits matter.
_MAX_CLIMBED_BYTES = 64


@dataclass(frozen=True)
class WorstLoss:
    epsilon: float
    method: Method
    inputs: int
    # The two inputs, as places among the probes.
    pair: tuple[int, int]
    # How far the probabilities of some input are from adding up to 1. Known by enumeration only.
    mass_error: float = 0.0


def worst_loss(randomizer: Randomizer, kind: Kind, entropy: Entropy) -> WorstLoss:
    """For a randomizer with a delta, the least epsilon that holds at that delta."""
    outputs = _all_outputs(randomizer)
    inputs = FEW_INPUTS
    if outputs is not None and not randomizer.delta:
        inputs = min(max(MAX_PROBABILITIES // len(outputs), FEW_INPUTS), MAX_INPUTS)
    codes = randomizer.encode(probe_values(kind, inputs))
    if outputs is not None:
        return (_at_delta if randomizer.delta else _enumerated)(randomizer, codes, outputs)
    if isinstance(randomizer, VectorGaussianRandomizer):
        return _along_one_axis(randomizer, codes)
    losses = {
        (first, second): _searched(randomizer, codes, first, second, entropy)
        for first, second in permutations(range(len(codes)), 2)
    }
    return _worst_of(losses, "searched", len(codes))


def log_probability(randomizer: Randomizer, codes: Codes, pick: int, reports: Reports) -> Floats:
    """The stated law, in pieces that keep wide reports' working arrays small."""
    step = max(1, (1 << 20) // randomizer.width)
    pieces = (reports[start : start + step] for start in range(0, len(reports), step))
    return np.concatenate([randomizer.log_probability(codes, pick, piece) for piece in pieces])


def _all_outputs(randomizer: Randomizer) -> Reports | None:
    if isinstance(randomizer, IntegerRandomizer):
        feasible = randomizer.outputs <= MAX_OUTPUTS
        return randomizer.pack(np.arange(randomizer.outputs)) if feasible else None
    if randomizer.width > 3:
        return None
    numbers = np.arange(256**randomizer.width, dtype="<u4")
    strings = numbers.view(np.uint8).reshape(-1, 4)[:, : randomizer.width]
    return strings[randomizer.well_formed(strings)]


def _enumerated(randomizer: Randomizer, codes: Codes, outputs: Reports) -> WorstLoss:
    highest, lowest = np.full(len(outputs), -np.inf), np.full(len(outputs), np.inf)
    mass_error = 0.0
    for pick in range(len(codes)):
        law = log_probability(randomizer, codes, pick, outputs)
        np.maximum(highest, law, out=highest)
        np.minimum(lowest, law, out=lowest)
        mass_error = max(mass_error, abs(np.exp(law).sum() - 1))
    losses = np.subtract(highest, lowest, out=np.zeros(len(outputs)), where=highest > -np.inf)
    worst = outputs[[losses.argmax()]]
    column = np.concatenate(
        [randomizer.log_probability(codes, i, worst) for i in range(len(codes))]
    )
    pair = int(column.argmax()), int(column.argmin())
    return WorstLoss(float(losses.max()), "enumerated", len(codes), pair, float(mass_error))


def _at_delta(randomizer: Randomizer, codes: Codes, outputs: Reports) -> WorstLoss:
    laws = np.exp([log_probability(randomizer, codes, pick, outputs) for pick in range(len(codes))])
    losses = {
        (first, second): _epsilon_at(randomizer.delta, laws[first], laws[second])
        for first, second in permutations(range(len(codes)), 2)
    }
    return _worst_of(losses, "enumerated", len(codes), float(np.abs(laws.sum(axis=1) - 1).max()))


def _along_one_axis(randomizer: VectorGaussianRandomizer, codes: Codes) -> WorstLoss:
    """Gaussian noise is the same in every direction, so only the codes' distance matters."""
    distances = {
        (first, second): float(np.linalg.norm(codes[first].astype(np.int64) - codes[second]))
        for first, second in permutations(range(len(codes)), 2)
    }
    pair = max(distances, key=distances.__getitem__)
    chances = randomizer.noise.weights / float(randomizer.noise.weights.sum())
    shift = math.ceil(distances[pair])
    laws = np.pad(chances, (0, shift)), np.pad(chances, (shift, 0))
    return WorstLoss(_epsilon_at(randomizer.delta, *laws), "one axis", len(codes), pair)


def _epsilon_at(delta: float, first: Floats, second: Floats) -> float:
    """The largest ln[(P(S) − delta) / Q(S)]. The best set S takes outputs in order of P/Q."""
    first, second = first[first > 0], second[first > 0]
    order = np.argsort(second / first)
    above, below = np.cumsum(first[order]) - delta, np.cumsum(second[order])
    with np.errstate(divide="ignore"):
        return float(np.log(above[above > 0] / below[above > 0]).max(initial=0))


def _searched(
    randomizer: Randomizer, codes: Codes, first: int, second: int, entropy: Entropy
) -> float:
    """The worst of many sampled reports, made worse a bit at a time while that is possible."""
    count = min(_SEARCH_REPORTS, max(2 * randomizer.batch, 64))
    reports = randomizer.randomize(codes, np.full(count, first), entropy)
    worst = 0.0
    while len(reports := reports[randomizer.well_formed(reports)]):
        own, other = (log_probability(randomizer, codes, pick, reports) for pick in (first, second))
        losses = np.subtract(own, other, out=np.zeros(len(reports)), where=own > -np.inf)
        if losses.max() <= worst + 1e-9:
            break
        worst = float(losses.max())
        if randomizer.width > _MAX_CLIMBED_BYTES:
            break
        single_bits = np.packbits(np.eye(8 * randomizer.width, dtype=np.uint8), axis=1)
        reports = reports[losses.argmax()] ^ single_bits
    return worst


def _worst_of(
    losses: dict[tuple[int, int], float], method: Method, inputs: int, mass_error: float = 0.0
) -> WorstLoss:
    pair = max(losses, key=losses.__getitem__)
    return WorstLoss(losses[pair], method, inputs, pair, mass_error)
