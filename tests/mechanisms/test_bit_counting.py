import numpy as np
import pytest

from hubbub_aggregator.decoders.bit_counting import count_bits


@pytest.mark.parametrize("seed", range(12))
def test_counts_equal_those_of_unpacked_bits(seed):
    random = np.random.default_rng(seed)
    width = random.choice([1, 3, 18, 130])
    sizes = random.integers(0, random.choice([3, 300, 9000]), random.choice([1, 7, 40]))
    vectors = random.integers(0, 256, (sizes.sum(), width), np.uint8) | np.uint8(seed)
    order = random.permutation(len(vectors))
    groups = np.split(np.unpackbits(vectors[order], 1, bitorder="little"), sizes.cumsum()[:-1])
    expected = [group.sum(axis=0) for group in groups]
    assert np.array_equal(count_bits(vectors, order, sizes), expected)
