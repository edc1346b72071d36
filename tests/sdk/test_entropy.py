"""Each statistical check here fails by chance once in a million seeds."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from hubbub.entropy import Entropy
from hubbub.epsilon import largest_ratio, of_ratio, to_units

FALSE_FAILURE = 1e-6


@pytest.mark.parametrize("bound", [2, 3, 2863, 3 << 24, 3 << 61])
def test_integers_are_uniform_even_where_a_word_does_not_divide_evenly(bound):
    draws = Entropy.stream(0).below(bound, 300_000)
    assert draws.min() >= 0
    assert draws.max() < bound
    counts = np.bincount(draws if bound < 10_000 else draws // (bound // 3))
    assert stats.chisquare(counts).pvalue > FALSE_FAILURE


def test_a_word_past_the_last_whole_multiple_is_drawn_again():
    reads = iter([b"\xff\xff\xff\xff", bytes(4)])
    assert Entropy(lambda size: next(reads)).below(3, 1).tolist() == [0]


@pytest.mark.parametrize("chance", ["1/2", "1/8", "61/512", "3/4", "0", "1"])
def test_bits_are_set_at_their_rate(chance):
    bits = np.unpackbits(Entropy.stream(0).bits(Fraction(chance), 100_000))
    test = stats.binomtest(int(bits.sum()), bits.size, float(Fraction(chance)))
    assert test.pvalue > FALSE_FAILURE


def test_streams_without_a_seed_differ():
    assert not np.array_equal(*(Entropy.stream().words(4, np.uint64) for _ in range(2)))


def test_a_stream_never_repeats_a_block():
    entropy = Entropy.stream(0)
    words = np.concatenate([entropy.words(count, np.uint64) for count in (1, 8192, 20_001, 3)])
    assert len(np.unique(words)) == len(words)


@pytest.mark.parametrize("epsilon", [0.01, 0.1, 0.3, math.log(3), 4, 14])
def test_rounding_goes_against_us_and_by_very_little(epsilon):
    assert epsilon - 1e-12 < of_ratio(largest_ratio(epsilon)) <= epsilon


def test_an_allowance_is_read_as_written():
    assert [to_units(epsilon) for epsilon in (0.3, 0.29, 1.0000009)] == [300_000, 290_000, 10**6]
