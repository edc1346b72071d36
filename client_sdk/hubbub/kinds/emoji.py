"""One emoji of a Unicode release, without its skin tone."""

from functools import cache, cached_property
from importlib.resources import files

from pydantic import field_validator

from hubbub.kinds.base import Listed
from hubbub.kinds.normalisation import EMOJI_DECORATIONS

EMOJI_VERSIONS = ("11.0", "12.0", "12.1", "13.0", "13.1", "14.0", "15.0", "15.1", "16.0", "17.0")


class Emoji(Listed):
    """The list ships with Hubbub and only grows, so no update can renumber it."""

    name = "emoji"

    emoji_version: str = "16.0"

    @field_validator("emoji_version", mode="before")
    @classmethod
    def _is_a_release(cls, given: object) -> str:
        version = str(given) if "." in str(given) else f"{given}.0"
        if version not in EMOJI_VERSIONS:
            raise ValueError(f"use one of: {', '.join(EMOJI_VERSIONS)}")
        return version

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._labels_by_key.values()))

    @cached_property
    def _labels_by_key(self) -> dict[str, str]:
        return _dictionary(float(self.emoji_version))

    def canonical(self, raw: object) -> str | None:
        if not isinstance(raw, str):
            return None
        return self._labels_by_key.get(raw.strip().translate(EMOJI_DECORATIONS))


@cache
def _dictionary(version: float) -> dict[str, str]:
    """Each line is a release and its emoji. `a=b` says that b is what toned forms of a strip to."""
    labels = {}
    for line in files(__package__).joinpath("emoji.txt").read_text("utf-8").splitlines():
        release, *entries = line.split()
        if float(release) <= version:
            for entry in entries:
                spellings = entry.split("=")
                for spelling in spellings:
                    labels[spelling.translate(EMOJI_DECORATIONS)] = spellings[0]
    return labels
