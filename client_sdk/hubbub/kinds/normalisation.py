"""One key for all the spellings of a text, on devices and in lists alike."""

import unicodedata

# Presentation selectors change only the look. Skin tones go because repeated reports reveal them.
EMOJI_DECORATIONS = dict.fromkeys([0xFE0E, 0xFE0F, *range(0x1F3FB, 0x1F400)])

_CONTROLS = [code for code in (*range(0x20), *range(0x7F, 0xA0)) if not chr(code).isspace()]
# Soft hyphen, zero-width space, direction marks, word joiner and byte-order mark.
_INVISIBLE = [0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF]
_SURROGATES = range(0xD800, 0xE000)
_DROPPED = EMOJI_DECORATIONS | dict.fromkeys([*_CONTROLS, *_INVISIBLE, *_SURROGATES])


def normalise(text: str) -> str:
    """NFKC, case-folded, with single spaces and nothing invisible."""
    if not (text.isascii() and text.isprintable()):
        folded = unicodedata.normalize("NFKC", text.translate(_DROPPED)).casefold()
        # Folding can leave a letter and its accent apart.
        return " ".join(unicodedata.normalize("NFKC", folded).split())
    return " ".join(text.lower().split())
