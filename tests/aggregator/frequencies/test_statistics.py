import numpy as np
import pytest
from scipy import stats

from hubbub_aggregator.decoders.tails import binomial_z, sum_z
from hubbub_aggregator.frequencies.denoising import Noise, Posterior
from hubbub_aggregator.frequencies.mixture import fit_weights
from hubbub_aggregator.frequencies.significance import significant


@pytest.mark.parametrize("seed", range(20))
def test_significance_is_benjamini_and_hochberg(seed):
    random = np.random.default_rng(seed)
    z = random.normal(size=500) + 3 * (random.random(500) < seed / 40)
    expected = stats.false_discovery_control(stats.norm.sf(z)) <= 0.025
    assert (significant(z) == expected).all()


@pytest.mark.parametrize(("trials", "chance"), [(1000, 0.0002), (5000, 0.018), (100_000, 0.4)])
def test_binomial_tails_hold_far_out_and_err_towards_caution(trials, chance):
    successes = stats.binom.isf([1e-3, 1e-5, 1e-7], trials, chance) + 1
    ratio = stats.norm.sf(binomial_z(successes, trials, chance)) / stats.binom.sf(
        successes - 1, trials, chance
    )
    assert ((ratio > 0.9) & (ratio < 3)).all()


def test_a_skewed_sum_is_not_taken_for_a_normal_one():
    sample = stats.expon.ppf(np.linspace(0, 1, 200_001)[:-1])
    totals = stats.gamma.isf([1e-3, 1e-5], 16)
    z = sum_z((totals - 16) / 4, sample, 16)
    assert z == pytest.approx(stats.norm.isf([1e-3, 1e-5]), abs=0.2)


def test_mixture_weights_are_those_of_separate_clusters():
    weights = fit_weights(np.eye(3), np.array([70.0, 27.0, 0.0]), 1.0)
    assert weights == pytest.approx([0.71, 0.28, 0.01], abs=1e-3)


@pytest.mark.parametrize(
    "truth",
    [3000 / np.arange(1, 5001), np.full(5000, 25.0), np.repeat([0.0, 40.0], 2500)],
    ids=["zipf", "uniform", "two levels"],
)
def test_denoising_comes_close_to_an_oracle_that_knows_the_set_of_counts(truth):
    random = np.random.default_rng(0)
    truth = random.permutation(truth)
    noisy = truth + 10 * random.normal(size=len(truth))
    known, times = np.unique(truth.round(1), return_counts=True)
    chances = times * stats.norm.pdf(noisy[:, None], known, 10)
    oracle = np.mean((chances @ known / chances.sum(axis=1) - truth) ** 2)
    # The oracle is exact on a uniform list, so a small part of the noise is allowed besides.
    assert np.mean((Posterior(noisy, Noise(100.0)).mean() - truth) ** 2) < 1.1 * oracle + 6


def test_a_noisier_count_is_trusted_less():
    noisy = np.append(np.random.default_rng(0).normal(size=1000), [8.0, 8.0])
    means = Posterior(noisy, Noise(np.append(np.ones(1001), 64.0))).mean()
    assert means[-2] > 7
    assert means[-1] < 1


def test_pure_noise_is_not_given_more_devices_than_there_are():
    noisy = 100 * np.random.default_rng(0).normal(size=50_000) + 2
    posterior = Posterior(noisy, Noise(10_000.0))
    assert posterior.mean().sum() > 40_000
    assert posterior.mean(total=20_000).sum() == pytest.approx(20_000)


def errors_in_order(order_of):
    """The squared error with the list in some order, and with it shuffled."""
    random = np.random.default_rng(0)
    truth = 3000 / np.arange(1, 3001)
    noisy = truth + 10 * random.normal(size=len(truth))
    orders = (order_of(truth, noisy, random), random.permutation(len(truth)))
    return [np.mean((Posterior(noisy[o], Noise(100.0)).mean() - truth[o]) ** 2) for o in orders]


def test_a_roughly_ranked_list_gives_sharper_counts():
    ranked, shuffled = errors_in_order(
        lambda truth, _, random: np.argsort(-truth * random.lognormal(0, 0.5, len(truth)))
    )
    assert ranked < 0.6 * shuffled


def test_a_list_sorted_by_its_own_noisy_counts_is_not_believed():
    circular, shuffled = errors_in_order(lambda _, noisy, __: np.argsort(-noisy))
    assert circular == pytest.approx(shuffled)


def test_a_common_value_at_the_end_of_a_ranked_list_keeps_its_count():
    noisy = 3000 / np.arange(1, 3001) + 10 * np.random.default_rng(0).normal(size=3000)
    noisy[-1] = 80
    assert Posterior(noisy, Noise(100.0)).mean()[-1] > 72
