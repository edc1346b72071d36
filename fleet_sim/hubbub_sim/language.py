"""Real word and emoji frequencies, from the wordfreq package (its data is CC BY-SA 4.0)."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

import wordfreq

VOCABULARY = 5000
# Function words and particles lead every list, and nobody searches for them.
_STOP_WORDS = 100


def language_of(locale: str) -> str | None:
    """The language of a label such as "fr" or "pt_BR", if it has a list with emoji in it."""
    language = locale.lower().replace("_", "-").partition("-")[0]
    return language if language in _languages() else None


@cache
def words(language: str) -> dict[str, float]:
    """Search words, weighted by Zipf's law in the order of their real frequency."""
    spelled = (token for token, _ in _tokens(language) if token.isalpha() and len(token) > 1)
    ranked = islice(spelled, _STOP_WORDS, _STOP_WORDS + VOCABULARY)
    return {word: 1 / rank for rank, word in enumerate(ranked, 2)}


@cache
def symbols(language: str) -> dict[str, float]:
    """Tokens that may be emoji. ©, ® and ™ are left out: web pages made them common, not people."""
    return {
        token: frequency
        for token, frequency in _tokens(language)
        if token >= "\u2190" and not token[0].isalnum()
    }


@cache
def _languages() -> frozenset[str]:
    return frozenset(wordfreq.available_languages("large"))


def _tokens(language: str) -> Iterator[tuple[str, float]]:
    # wordfreq keeps each list that it has loaded.
    for centibels, band in enumerate(wordfreq.get_frequency_list(language, "large")):
        frequency = wordfreq.cB_to_freq(-centibels)
        for token in band:
            yield token, frequency
