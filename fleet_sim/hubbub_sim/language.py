"""Real word and emoji frequencies, from the wordfreq package (its data is CC BY-SA 4.0)."""

from functools import cache
from itertools import chain, islice

import wordfreq

VOCABULARY = 5000
# Function words and particles lead every list, and nobody searches for them.
_STOP_WORDS = 100


def language_of(locale: str) -> str | None:
    """The language of a label such as "fr" or "pt_BR", if it has a list with emoji in it."""
    language = locale.lower().replace("_", "-").partition("-")[0]
    return language if language in _list_files() else None


def words(language: str) -> dict[str, float]:
    """Search words, weighted by Zipf's law in the order of their real frequency."""
    return _words_and_symbols(language)[0]


def symbols(language: str) -> dict[str, float]:
    """Tokens that may be emoji. ©, ® and ™ are left out: web pages made them common, not people."""
    return _words_and_symbols(language)[1]


@cache
def _list_files() -> dict[str, str]:
    return dict(wordfreq.available_languages("large"))


@cache
def _words_and_symbols(language: str) -> tuple[dict[str, float], dict[str, float]]:
    # Not `get_frequency_list`, which would keep some 30 MB for each language.
    bands = wordfreq.read_cBpack(_list_files()[language])
    spelled = (token for token in chain(*bands) if token.isalpha() and len(token) > 1)
    ranked = islice(spelled, _STOP_WORDS, _STOP_WORDS + VOCABULARY)
    return {word: 1 / rank for rank, word in enumerate(ranked, 2)}, {
        token: wordfreq.cB_to_freq(-centibels)
        for centibels, band in enumerate(bands)
        for token in band
        if token >= "\u2190" and not token[0].isalnum()
    }
