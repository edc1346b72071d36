"""The aggregator's half of every mechanism."""

from functools import lru_cache
from pkgutil import resolve_name
from typing import Any

from hubbub.definition import Definition
from hubbub.randomizers import implementation
from hubbub_aggregator.decoders.base import Decoder

__all__ = ["Decoder", "decoder_for"]


@lru_cache(maxsize=64)
def decoder_for(definition: Definition) -> Decoder[Any]:
    module, stem = implementation(definition.kind, definition.mechanism)
    found: type[Decoder[Any]] = resolve_name(f"{__name__}.{module}:{stem}Decoder")
    return found(definition.randomizer)
