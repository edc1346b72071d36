"""A plausible population for any metric that has no data file."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from hubbub.kinds import Kind, Listed
from hubbub.kinds.emoji import Emoji
from hubbub.kinds.joint import Joint
from hubbub.kinds.number import Number
from hubbub.kinds.text import Text
from hubbub.kinds.vector import Vector, clipped
from hubbub.plan import Metric
from hubbub_aggregator.truth import NUMBER_BINS
from hubbub_sim import language
from hubbub_sim.population import Population, Shares

# The first that the metric accepts is used. No word list holds the phrase.
TRENDING_TEXTS = ("aurora tonight", "auroratonight")
TRENDING_EMOJI = "🌌"
# Means and standard deviations of the LifeSnaps study (Yfantidou et al. 2022), by a word in the
# metric's name or unit.
HEALTH = {"steps": (8262, 5476), "sleep": (393, 98), "heart": (66, 7), "bpm": (66, 7)}
# Values in a population of vectors, and the most numbers that it may hold.
_VECTORS = 256
_VECTOR_NUMBERS = 1 << 21


def stock_population(metric: Metric, locales: Sequence[str]) -> Population:
    """The same for every seed: a seed picks the devices and their noise, not the world."""
    kind = metric.kind
    rng = np.random.default_rng(list(metric.name.encode()))
    if isinstance(kind, Number):
        return _numbers(metric.name, kind)
    if isinstance(kind, Vector):
        return _vectors(kind, rng)
    if isinstance(kind, Joint):
        return _correlated(kind)
    if isinstance(kind, Emoji):
        return _spoken(kind, language.symbols, locales, [TRENDING_EMOJI])
    if isinstance(kind, Listed):
        return _ranked(kind.labels, locales, rng)
    if isinstance(kind, Text) and not kind.discover and (candidates := metric.candidates()):
        return _ranked(candidates, locales, rng)
    spoken = _spoken(kind, language.words, locales, TRENDING_TEXTS)
    return spoken if spoken.values else _ranked(_spellable(metric, rng), locales, rng)


def _ranked(values: Sequence[str], locales: Sequence[str], rng: np.random.Generator) -> Population:
    """Zipf's law down the list, bent a little for each locale."""
    weights = 1 / np.arange(1.0, len(values) + 1)
    by_locale = {locale: weights * rng.lognormal(0, 0.3, len(values)) for locale in locales}
    return Population(values, weights, by_locale, len(values) // 2 if len(values) > 2 else None)


def _spoken(
    kind: Kind,
    frequencies_in: Callable[[str], Mapping[str, float]],
    locales: Sequence[str],
    trends: Sequence[str],
) -> Population:
    """Each locale's own frequencies, or English ones for a locale that has no list."""
    languages = {locale: language.language_of(locale) or "en" for locale in locales}
    tables: dict[str, dict[str, float]] = {}
    for code in dict.fromkeys(("en", *languages.values())):
        table = tables[code] = {}
        for token, frequency in frequencies_in(code).items():
            if (value := kind.canonical(token)) is not None:
                table[value] = table.get(value, 0.0) + frequency
    if not tables["en"]:
        return Population([], np.empty(0))
    trend = [value for value in map(kind.canonical, trends) if value is not None][:1]
    values = list(dict.fromkeys([*trend, *(value for table in tables.values() for value in table)]))
    weights = {
        code: np.array([(table or tables["en"]).get(value, 0.0) for value in values])
        for code, table in tables.items()
    }
    by_locale = {locale: weights[code] for locale, code in languages.items()}
    return Population(values, weights["en"], by_locale, 0 if trend else None)


def _spellable(metric: Metric, rng: np.random.Generator) -> list[str]:
    """Made-up strings, for an alphabet in which no English word can be written."""
    letters = list(metric.kind.meaning().get("alphabet") or "")
    strings = ("".join(rng.choice(letters, 4)) for _ in range(language.VOCABULARY))
    return [value for value in dict.fromkeys(map(metric.kind.canonical, strings)) if value]


def _numbers(name: str, kind: Number) -> Population:
    """A gamma distribution above the metric's minimum."""
    mean, deviation = kind.min + 0.3 * kind.span, 0.15 * kind.span
    for word, (known_mean, known_deviation) in HEALTH.items():
        fits = kind.min + known_deviation < known_mean < kind.max - 2 * known_deviation
        if word in f"{name} {kind.unit}".lower() and fits and kind.span < 100 * known_deviation:
            mean, deviation = known_mean, known_deviation
    above = (np.arange(NUMBER_BINS) + 0.5) * (kind.span / NUMBER_BINS)
    shape = ((mean - kind.min) / deviation) ** 2
    log_density = (shape - 1) * np.log(above) - shape * above / (mean - kind.min)
    return Population((kind.min + above).tolist(), np.exp(log_density - log_density.max()))


def _correlated(kind: Joint) -> Population:
    """Devices tend to sit at the same end of every field's list."""
    places = np.meshgrid(*(np.linspace(0, 1, len(f)) for f in kind.fields.values()), indexing="ij")
    weights: Shares = np.exp(-6 * np.var(places, axis=0) - np.mean(places, axis=0)).ravel()
    return Population(kind.labels, weights)


def _vectors(kind: Vector, rng: np.random.Generator) -> Population:
    """A common direction, and as much again that is each device's own."""
    count = min(_VECTORS, _VECTOR_NUMBERS // kind.size)
    vectors = rng.normal(size=kind.size) + rng.normal(size=(count, kind.size))
    scaled = clipped(vectors * (kind.clip / np.sqrt(2 * kind.size)), kind.clip)
    return Population(list(scaled), np.ones(count))
