"""What every randomizer is: a random function, its exact law, and its privacy loss."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hubbub.entropy import Entropy
from hubbub.kinds import Kind, Value
from hubbub.schema import Section

# Values in the form that a randomizer works on: one entry, along the first axis, for each.
Codes = NDArray[Any]
# For each report, which of the codes it is about.
Picks = NDArray[np.integer[Any]]
# One row of `width` bytes for each report.
Reports = NDArray[np.uint8]

# Batches of this size keep a sampler's arrays in the processor's cache.
_BATCH_REPORTS = 1 << 14
_BATCH_BYTES = 1 << 17


class NoSettings(Section):
    """For a mechanism that has nothing to set."""


class Randomizer(ABC):
    """Turns values into fixed-width reports. A device and a crowd run the same `sample`.

    A constructor takes the kind, the epsilon that one report may spend, and its `Settings`. It
    raises ValueError, with the mend, where they do not fit. It runs whenever a plan is loaded,
    so large tables are built on first use.
    """

    # Raise it when reports change their meaning: it is part of the digest.
    version: ClassVar[int] = 1
    Settings: ClassVar[type[Section]] = NoSettings

    width: int
    # The loss of one report, from the integer thresholds that `sample` uses, rounded up.
    epsilon: float
    delta: float = 0.0

    @abstractmethod
    def __init__(self, kind: Kind, epsilon: float, settings: Any) -> None: ...

    @abstractmethod
    def encode(self, values: Sequence[Value | None]) -> Codes:
        """Prepare canonical values, with no randomness. A crowd does it once for each value."""

    @abstractmethod
    def sample(self, codes: Codes, picks: Picks, entropy: Entropy) -> Reports:
        """One batch of `randomize`."""

    @abstractmethod
    def well_formed(self, reports: Reports) -> NDArray[np.bool_]:
        """Which rows this randomizer could have produced."""

    @abstractmethod
    def log_probability(self, codes: Codes, pick: int, reports: Reports) -> NDArray[np.float64]:
        """The exact law: log P(report | codes[pick]) for each well-formed report."""

    @property
    def batch(self) -> int:
        """How many reports `sample` is asked for at once."""
        return max(1, min(_BATCH_REPORTS, _BATCH_BYTES // self.width))

    def randomize(self, codes: Codes, picks: Picks, entropy: Entropy) -> Reports:
        """Independent reports, the i-th about codes[picks[i]]."""
        reports = np.empty((len(picks), self.width), np.uint8)
        for start in range(0, len(picks), self.batch):
            part = slice(start, start + self.batch)
            reports[part] = self.sample(codes, picks[part], entropy)
        return reports

    def report(self, value: Value | None, entropy: Entropy) -> bytes:
        """One report about one canonical value."""
        return self.sample(self.encode([value]), np.zeros(1, np.intp), entropy).tobytes()

    def split(self, payload: bytes) -> Reports:
        """The rows of a payload whose length is a multiple of `width`."""
        return np.frombuffer(payload, np.uint8).reshape(-1, self.width)
