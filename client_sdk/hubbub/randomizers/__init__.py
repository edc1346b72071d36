"""The device's half of every mechanism."""

from importlib import import_module

from hubbub.kinds import Kind
from hubbub.randomizers.base import Codes, Picks, Randomizer, Reports

__all__ = ["Codes", "Picks", "Randomizer", "Reports", "implementation", "randomizer_class"]

# Where a kind has its own version of a mechanism, the key is the kind and the mechanism.
_SPECIAL = {("text", "projective"): "projective_text", ("vector", "gaussian"): "vector_gaussian"}


def implementation(kind: Kind, mechanism: str) -> tuple[str, str]:
    """The module and the class stem of a mechanism, for randomizers and decoders alike.

    `square_wave` lives in `square_wave.py`, as `SquareWaveRandomizer` and `SquareWaveDecoder`.
    """
    module = _SPECIAL.get((kind.name, mechanism), mechanism)
    return module, module.title().replace("_", "")


def randomizer_class(kind: Kind, mechanism: str) -> type[Randomizer]:
    module, stem = implementation(kind, mechanism)
    found: type[Randomizer] = getattr(import_module(f"{__name__}.{module}"), f"{stem}Randomizer")
    return found
