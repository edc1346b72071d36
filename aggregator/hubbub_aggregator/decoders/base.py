"""What every decoder is."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from hubbub.randomizers import Randomizer, Reports
from hubbub.randomizers.integers import IntegerRandomizer
from hubbub_aggregator.counters import Counters

RandomizerT = TypeVar("RandomizerT", bound=Randomizer)
IntegerRandomizerT = TypeVar("IntegerRandomizerT", bound=IntegerRandomizer)


class Decoder(ABC, Generic[RandomizerT]):
    """Folds one definition's reports into counters. Each family adds how it estimates."""

    def __init__(self, randomizer: RandomizerT) -> None:
        self.randomizer = randomizer

    @abstractmethod
    def fold(self, reports: Reports) -> Counters:
        """Counters of any number of well-formed reports. Folding in parts gives the same sum."""


class IntegerDecoder(Decoder[IntegerRandomizerT]):
    """Keeps one counter for each possible output."""

    def fold(self, reports: Reports) -> Counters:
        return Counters.of_outputs(self.randomizer.unpack(reports), self.randomizer.outputs)
