"""What the experiments share: their inputs, and a trip through a real randomizer and decoder."""

from typing import Annotated

from pydantic import ConfigDict, Field

from hubbub.definition import Definition
from hubbub.entropy import Entropy
from hubbub.epsilon import to_units
from hubbub.kinds import Listed
from hubbub.randomizers import Picks, randomizer_class
from hubbub.schema import Section
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.decoders.frequency import Counts, FrequencyDecoder

# The largest crowd that still answers a slider in about half a second.
People = Annotated[int, Field(ge=100, le=100_000)]
Epsilon = Annotated[float, Field(ge=0.01, le=8)]


class Seeded(Section):
    # FastAPI cannot read a query into a deferred model without a warning.
    model_config = ConfigDict(defer_build=False)

    seed: Annotated[int, Field(ge=0, le=2**32)] = 0


class Pipeline:
    """The mechanism that a plan would pick for `kind`, from device to unbiased counts."""

    def __init__(self, kind: Listed, epsilon: float) -> None:
        mechanism = kind.auto(epsilon)
        settings = randomizer_class(kind, mechanism).Settings()
        definition = Definition(kind, mechanism, settings, to_units(epsilon))
        decoder = decoder_for(definition)
        assert isinstance(decoder, FrequencyDecoder)
        self.decoder = decoder
        self._randomizer = definition.randomizer
        self._codes = self._randomizer.encode([*kind.labels, None])

    def count(self, picks: Picks, entropy: Entropy) -> Counts:
        """Each label's count. A pick is a label's index, or one past the last for "nothing"."""
        reports = self._randomizer.randomize(self._codes, picks, entropy)
        return self.decoder.count(self.decoder.fold(reports), self._codes[:-1])
