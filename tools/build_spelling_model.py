"""Rebuild the spelling model that guides discovery: python tools/build_spelling_model.py

It counts byte sequences in text sampled from the word lists of the `wordfreq` package. Devices
never see the model, so a new one changes no digest.
"""

import numpy as np
import wordfreq

from hubbub_aggregator.discovery import utf8
from hubbub_aggregator.discovery.prior import MODEL_FILE

CREDIT = (
    "Counts of byte sequences derived from wordfreq 3 by Robyn Speer "
    "(doi:10.5281/zenodo.7199437) and the sources that it credits, among them "
    "Google Books Ngrams, OpenSubtitles, Wikipedia and the freely available SUBTLEX lists by "
    "Marc Brysbaert and others. Licence: CC BY-SA 4.0."
)
WORDS = 1_200_000
STATES = 9_000
LONGEST_CONTEXT = 5
FEWEST_SIGHTINGS = 3
# Queries hold fewer function words than prose does.
FLATTENING = 0.85
LANGUAGE_WEIGHTS = {"en": 36, "zh": 7, "ja": 7, "es": 5, "ru": 4, "de": 4, "fr": 4, "pt": 3}
LANGUAGE_WEIGHTS |= {"it": 3, "ko": 3, "ar": 3, "hi": 2}
OTHER_LANGUAGE_WEIGHT = 0.5
UNSPACED = {"ja", "zh"}
# The lists hold no punctuation. These are guesses at what follows a typed word, in a thousand.
GAPS = {" ": 920, "-": 15, ".": 12, "/": 10, ", ": 8, "? ": 6, ": ": 5, " (": 4, ") ": 4, "_": 4}
GAPS |= {".com ": 3, ".com/": 2, " www.": 2, " https://": 2, " https://www.": 2, " & ": 1}


def sample_text(rng):
    languages = sorted(wordfreq.available_languages("small"))
    weights = np.array([LANGUAGE_WEIGHTS.get(name, OTHER_LANGUAGE_WEIGHT) for name in languages])
    pieces = []
    for language, weight in zip(languages, weights / weights.sum(), strict=True):
        frequencies = wordfreq.get_frequency_dict(language, "small")
        words = [word for word in frequencies if not any(map(str.isdigit, word))]
        chances = np.array([frequencies[word] for word in words]) ** FLATTENING
        picks = rng.choice(len(words), int(WORDS * weight), p=chances / chances.sum())
        spaced = rng.random(len(picks)) < (0.5 if language in UNSPACED else 1)
        gaps = rng.choice(list(GAPS), len(picks), p=np.array(list(GAPS.values())) / 1000)
        gaps[~spaced] = ""
        pieces += [words[pick] + gap for pick, gap in zip(picks, gaps.tolist(), strict=True)]
    # Nor do they hold real numbers.
    numbers = 10 ** rng.uniform(0, 4, WORDS // 50)
    pieces += [f"{int(number)} " for number in numbers]
    return (" " + "".join(pieces)).encode()


def build(text):
    _, targets = utf8.automaton()
    steps, state, bases = targets.tolist(), 0, []
    for byte in text:
        state = steps[state][byte]
        bases.append(state)
    data = np.frombuffer(text, np.uint8)

    # A context is the UTF-8 state after a byte, with the bytes before it back to the last space.
    contexts, key = [], np.array(bases, np.int64)
    within_word = np.ones(len(data), bool)
    for depth in range(LONGEST_CONTEXT):
        earlier = np.roll(data, depth)
        key = key << 8 | earlier
        keys, first, which, counts = np.unique(
            np.where(within_word, key, -1), True, True, return_counts=True
        )
        contexts.append((first, which.astype(np.int32), np.where(keys < 0, 0, counts)))
        within_word &= earlier != utf8.SPACE
    cut = np.sort(np.concatenate([counts for *_, counts in contexts]))[-STATES]

    states, shorter, ends = [np.array(bases, np.int32)], [], [utf8.STATES]
    for first, which, counts in contexts:
        kept = counts > cut
        shorter.append(states[-1][first[kept]])
        numbered = np.where(kept, ends[-1] + np.cumsum(kept) - 1, -1)[which]
        states.append(np.where(numbered < 0, states[-1], numbered).astype(np.int32))
        ends.append(ends[-1] + int(kept.sum()))

    edges = []
    for depth, state in enumerate(states):
        at = np.flatnonzero(state[:-1] >= (ends[depth - 1] if depth else 0))
        edge, first, counts = np.unique(state[at] * 256 + data[at + 1], True, return_counts=True)
        target = states[min(depth + 1, LONGEST_CONTEXT)][at[first] + 1]
        edges.append(np.stack([edge, counts, target])[:, counts >= FEWEST_SIGHTINGS])
    edge, counts, target = np.concatenate(edges, axis=1)
    return {
        "credit": np.array(CREDIT),
        "depth_ends": np.array(ends),
        "shorter": np.concatenate(shorter).astype(np.uint16),
        "edge_steps": np.diff(edge, prepend=0).astype(np.uint32),
        "log_counts": np.rint(4 * np.log(counts)).astype(np.uint8),
        "targets": target.astype(np.uint16),
    }


if __name__ == "__main__":
    np.savez_compressed(MODEL_FILE, **build(sample_text(np.random.default_rng(0))))
