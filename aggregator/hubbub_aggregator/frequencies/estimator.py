"""From a question to the best count of each value."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hubbub.errors import HubbubError
from hubbub.kinds import Listed
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.decoders.frequency import Floats, FrequencyDecoder, Indices
from hubbub_aggregator.frequencies.borrowing import Baseline, borrow
from hubbub_aggregator.frequencies.counting import Counter, frequency_decoder, values_of
from hubbub_aggregator.frequencies.denoising import Posterior
from hubbub_aggregator.frequencies.listing import list_values
from hubbub_aggregator.frequencies.measurement import Measurement
from hubbub_aggregator.frequencies.results import FrequencyEstimates
from hubbub_aggregator.question import Question, Sketch
from hubbub_aggregator.results import heading

# Reports this many times noisier than the sharpest ones learn from those.
BLUNT_TIER = 2.0
# A baseline needs this many standard errors of active devices, to know its own scale.
CLEARLY_ACTIVE = 3.0
NEAREST_DAYS = 2


def estimate(question: Question) -> FrequencyEstimates:
    """Counts for a flag, a choice, an emoji, or a text's candidates, from the largest down."""
    if not question.enough_data:
        return FrequencyEstimates(**heading(question))
    counter = Counter(question, values_of(question))
    sharp, blunt = _split_tiers(question.sketches)
    measured = counter.measure(sharp)
    best = _sharpen(measured, _from_context(counter, question, measured))
    if blunt:
        rest = counter.measure(blunt)
        best = best + _sharpen(rest, _baseline(measured, rest))
        measured = Measurement.total([measured, rest])
    listed = list_values(counter.values, measured, best, question.top, _asked(question, counter))
    return FrequencyEstimates(**heading(question), **listed)


def score(question: Question) -> FrequencyEstimates:
    """`estimate` for the question's own candidates, in any spelling, and not the plan's."""
    kind = question.metric.kind
    candidates = [
        label for label in dict.fromkeys(map(kind.canonical, question.candidates)) if label
    ]
    if not candidates:
        raise HubbubError(f"none of the candidates is a value that {question.metric.name} takes")
    return estimate(replace(question, candidates=candidates))


def _asked(question: Question, counter: Counter) -> Indices | None:
    """A fixed list is always decoded whole. Candidates only pick its rows."""
    if not (question.candidates and isinstance(question.metric.kind, Listed)):
        return None
    wanted = set(question.candidates)
    return np.flatnonzero([value in wanted for value in counter.values])


def _sharpen(measured: Measurement, baseline: Baseline | None) -> Floats:
    if not len(measured.unbiased):
        return measured.unbiased
    if baseline is None:
        return Posterior(measured.unbiased, measured.noise).mean(measured.most_active)
    return borrow(measured.unbiased, measured.noise, baseline, measured.most_active)


def _split_tiers(sketches: Sequence[Sketch]) -> tuple[list[Sketch], list[Sketch]]:
    """The sharp reports and the much noisier ones, unless the latter tell more by their number."""
    filled = [sketch for sketch in sketches if sketch.counters.reports]
    variances = np.array([frequency_decoder(sketch.definition).rare_variance for sketch in filled])
    information = [sketch.counters.reports for sketch in filled] / variances
    is_blunt = variances > BLUNT_TIER * variances.min(initial=np.inf)
    if information[is_blunt].sum() > information[~is_blunt].sum():
        return filled, []
    return [filled[i] for i in np.flatnonzero(~is_blunt)], [
        filled[i] for i in np.flatnonzero(is_blunt)
    ]


def _from_context(counter: Counter, question: Question, own: Measurement) -> Baseline | None:
    """Of the pools in the context, the one that predicts these reports best."""
    pools = [_split_tiers(pool)[0] for pool in _pools(question)]
    baselines = [_baseline(counter.measure(pool), own) for pool in pools if pool]
    return min(
        filter(None, baselines),
        key=lambda baseline: float(np.sum((baseline.expected - own.unbiased) ** 2 / own.variance)),
        default=None,
    )


def _pools(question: Question) -> list[Sequence[Sketch]]:
    """All the context, and its closest part: the same segments, or else the nearest days."""
    context = [
        sketch
        for sketch in question.context
        if isinstance(decoder_for(sketch.definition), FrequencyDecoder)
    ]
    segments = [sketch.segment for sketch in question.sketches]
    closest = [sketch for sketch in context if sketch.segment in segments]
    days = {sketch.day for sketch in question.sketches if sketch.day}
    if len(closest) == len(context) and days:
        closest = [
            sketch
            for sketch in context
            if sketch.day and min(abs((sketch.day - day).days) for day in days) <= NEAREST_DAYS
        ]
    return [context, closest] if len(closest) < len(context) else [context]


def _baseline(other: Measurement, own: Measurement) -> Baseline | None:
    if not len(other.unbiased) or other.active <= CLEARLY_ACTIVE * other.active_variance**0.5:
        return None
    posterior = Posterior(other.unbiased, other.noise)
    scale = own.active_interval.count / other.active_interval.count
    scale_variance = (own.active_variance + scale**2 * other.active_variance) / other.active**2
    counts = posterior.mean(other.most_active)
    return Baseline.scaled(counts, posterior.variance(), scale, scale_variance)
