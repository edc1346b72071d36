"""Randomizers with the faults that privacy libraries have shipped. The audit must fail each."""

import math
import zlib

import numpy as np

from hubbub.entropy import Entropy
from hubbub.randomizers import Randomizer, bits
from hubbub.randomizers.cms import CmsRandomizer
from hubbub.randomizers.gaussian import GaussianRandomizer
from hubbub.randomizers.gaussian_noise import gaussian_noise
from hubbub.randomizers.integers import Boost, numbered
from hubbub.randomizers.privunit import SEEDS, PrivunitRandomizer
from hubbub.randomizers.rappor import RapporRandomizer
from hubbub.randomizers.rr import RrRandomizer
from hubbub.randomizers.square_wave import SquareWaveRandomizer
from hubbub.randomizers.vector_gaussian import VectorGaussianRandomizer


class SharedWrongFlipRate(CmsRandomizer):
    """Flips at 1/(1 + e^epsilon), not at e^(epsilon/2). Law and decoder agree with it."""

    def __init__(self, kind, epsilon, settings):
        super().__init__(kind, epsilon, settings)
        self.rate = bits.flip_rate(epsilon)


class SlightlyTooTruthful(RrRandomizer):
    """Samples at a tenth more epsilon than its law states."""

    def draw(self, codes, entropy):
        return Boost(self.outputs, 1, 1.1 * self.epsilon).draw(codes, entropy)


class TooNoisy(RrRandomizer):
    """Private, but every estimate would be wrong."""

    def draw(self, codes, entropy):
        return Boost(self.outputs, 1, self.epsilon / 2).draw(codes, entropy)


class NeverClearsABit(RapporRandomizer):
    def permanent(self, filters, entropy):
        return filters | super().permanent(filters, entropy)


class TruthFirst(Randomizer):
    """Sends a pair of values that is private as a set, but puts the true one first."""

    width = 2

    def __init__(self, kind, epsilon, settings):
        self.kind, self.size, self.epsilon = kind, len(kind.labels) + 1, epsilon
        self.boost = Boost(self.size * (self.size - 1), 2 * (self.size - 1), epsilon)
        pairs = [(a, b) for a in range(self.size) for b in range(self.size) if a != b]
        self.pairs = np.array(pairs, np.uint8)

    def encode(self, values):
        return numbered(self.kind, values)

    def sample(self, codes, picks, entropy):
        values = codes[picks]
        favourites = values * (self.size - 1) + entropy.below(self.size - 1, len(picks))
        pairs = self.pairs[self.boost.draw(favourites, entropy)]
        return np.where(pairs[:, 1:] == values[:, None], pairs[:, ::-1], pairs)

    def well_formed(self, reports):
        return (reports < self.size).all(axis=1) & (reports[:, 0] != reports[:, 1])

    def log_probability(self, codes, pick, reports):
        return self.boost.log_probability((reports == codes[pick]).any(axis=1))


class RowFromValue(CmsRandomizer):
    """Leaks through the part of the report that should be pure chance."""

    def sample(self, codes, picks, entropy):
        rows = (codes[picks] % self.rows).astype(np.int64)
        vectors = bits.noise(self.rate, len(picks), self.length, entropy)
        indices, masks = bits.locate(vectors, self.family.bucket(codes[picks], rows))
        vectors.ravel()[indices] ^= masks
        return self.pack(rows, vectors)


class SeedFromValue(PrivunitRandomizer):
    def draw(self, codes, entropy):
        marks = np.array([zlib.crc32(code.tobytes()) % 256 for code in codes])
        outputs = super().draw(codes, entropy)
        return outputs // SEEDS * SEEDS + outputs % SEEDS // 256 * 256 + marks


class SeededOnDevices(RrRandomizer):
    """Fine for a crowd, but every device starts its generator from the same seed."""

    def report(self, value, entropy):
        return super().report(value, Entropy.stream(1))


class LengthOfValue(RrRandomizer):
    def report(self, value, entropy):
        return super().report(value, entropy) + bytes(len(value or ""))


class HonestWhenIdle(SquareWaveRandomizer):
    """Randomizes values, but always sends "nothing" as it is."""

    def draw(self, codes, entropy):
        return np.where(codes < 0, self.idle_output, super().draw(codes, entropy))


class OneValueExposed(RrRandomizer):
    """Its law admits that one value of the many is never denied."""

    def log_probability(self, codes, pick, reports):
        if codes[pick] != 1234:
            return super().log_probability(codes, pick, reports)
        return np.where(self.unpack(reports) == 1234, 0.0, -np.inf)


class UnderstatedLaw(RrRandomizer):
    """States ratios within epsilon by a law that is no distribution."""

    def log_probability(self, codes, pick, reports):
        return super().log_probability(codes, pick, reports) - math.log(2)


class TooLittleGaussianNoise(GaussianRandomizer):
    @property
    def noise(self):
        return gaussian_noise(0.9 * self.sigma)


class SensitivityOfOneClip(VectorGaussianRandomizer):
    """Forgets that two vectors can lie twice their length apart."""

    def __init__(self, kind, epsilon, settings):
        super().__init__(kind, epsilon, settings)
        self.sigma /= 2
