"""Nothing is invented, and intervals hold for strings that were picked for coming out high."""

import numpy as np
import pytest
from scipy import stats

from hubbub.randomizers.tree_code import TreeCode, to_bytes
from hubbub_aggregator import frequencies
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.discovery.hearing import Hearing
from hubbub_aggregator.discovery.prior import prior_for
from hubbub_aggregator.discovery.search import FALSE_DISCOVERY_RATE
from hubbub_aggregator.discovery.selection import lower_limits
from hubbub_aggregator.question import Question
from tests.support.discovery import SHORT, discovering, rows_of, sketch_of
from tests.support.frequencies import RARELY, most_successes


def random_words(count, length, seed=0):
    letters = np.random.default_rng(seed).integers(
        ord("a"), ord("z") + 1, (count, length), np.uint8
    )
    return list(dict.fromkeys(word.decode() for word in letters.view(f"S{length}").ravel()))


@pytest.mark.parametrize("stem", [None, "", "id"], ids=["idle", "unique", "unique with one stem"])
def test_a_fleet_with_no_common_string_yields_nothing(stem):
    metric, runs = discovering(SHORT), 12
    counts = {None: 20_000}
    if stem is not None:
        counts = {stem + word: 1 for word in random_words(20_000, 6 - len(stem))}
    yielded = sum(bool(rows_of(metric, sketch_of(metric, counts, seed))) for seed in range(runs))
    assert yielded <= stats.binom.isf(1e-5, runs, FALSE_DISCOVERY_RATE)


@pytest.mark.parametrize(("epsilon", "devices"), [(1, 100_000), (4, 1000), (8, 20_000)])
def test_absent_strings_are_no_luckier_than_the_test_assumes(epsilon, devices):
    metric = discovering(SHORT, epsilon)
    counts = {word: devices // (4 * rank) for rank, word in enumerate(random_words(30, 5), 1)}
    decoder = decoder_for(metric.definition)
    table = decoder.table(sketch_of(metric, counts).counters)
    hearing = Hearing(decoder.whole.code, [table], [])
    absent = to_bytes(random_words(50_000, 6, seed=1))
    chances = np.exp(hearing.luck.log_chance(hearing.evidence(absent).sum(axis=1)))
    for level in (1e-2, 1e-3):
        assert np.sum(chances < level) <= most_successes(len(absent), level)
    assert np.sum(chances < 1e-2) > len(absent) * 1e-2 / 2


@pytest.mark.parametrize("spelling", [True, False])
def test_the_prior_shares_out_no_more_than_the_whole_allowance(spelling):
    strings, total = [b""], 0.0
    for _ in range(6):
        strings = [start + bytes([byte]) for start in strings for byte in b"eth \x03"]
        total += np.exp(-prior_for("eth ", spelling=spelling).ending_costs(strings)[:, 0]).sum()
    assert 0.3 < total <= 1


def test_a_crowd_of_rare_strings_lends_nothing_to_a_candidate_with_their_stem():
    metric = discovering('alphabet = "a-z"\nmax_length = 12')
    sketch = sketch_of(metric, {f"account{word}": 10 for word in random_words(30_000, 5)})
    absent = [f"account{word}" for word in random_words(500, 5, seed=1)]
    rows = frequencies.estimate(Question(metric, [sketch], candidates=absent)).estimates
    errors = np.array([row.unbiased / row.stderr for row in rows])
    assert abs(errors.mean()) < RARELY / len(errors) ** 0.5


def test_an_unlisted_giant_does_not_blur_the_candidates():
    metric = discovering(SHORT)
    sketch = sketch_of(metric, {"virus": 500_000})
    rows = frequencies.estimate(Question(metric, [sketch], candidates=random_words(2000, 4)))
    ideal = (500_000 * decoder_for(metric.definition).rare_variance) ** 0.5
    assert np.std([row.unbiased for row in rows.estimates]) < 1.2 * ideal


def test_intervals_hold_for_strings_that_are_only_sometimes_found():
    metric = discovering('alphabet = "a-z"\nmax_length = 3')
    counts = dict.fromkeys(random_words(400, 3), 500)
    rows = [
        row for s in range(12) for row in rows_of(metric, sketch_of(metric, counts, s)).values()
    ]
    real = [row for row in rows if row.value in counts]
    assert 150 < len(real) < 2000
    assert sum(row.low > 500 for row in real) <= most_successes(len(real), 0.025)
    # The usual interval fails this test.
    assert sum(row.unbiased - 1.96 * row.stderr > 500 for row in real) > most_successes(
        len(real), 0.025
    )
    assert all(0 <= row.low <= row.count <= row.high for row in rows)
    assert all(0 <= row.share_low <= row.share <= row.share_high <= 1 for row in rows)


def test_a_lower_limit_is_the_usual_one_far_from_the_cut_and_zero_at_it():
    limits = lower_limits(np.array([1000.0, 1000.0]), np.array([10.0, 200.0]), np.array([50, 999]))
    assert limits == pytest.approx([980.4, 0], abs=0.01)


def test_strings_that_differ_in_the_last_byte_alone_share_no_bucket():
    paths = TreeCode(8, 64, seed=0).paths([b"cat" + bytes([b]) for b in range(1, 256)], 2049)
    assert all(len(set(level)) == 255 for level in paths.T)
