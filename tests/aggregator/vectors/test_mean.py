import numpy as np
import pytest
from scipy.stats import chi2

from hubbub.entropy import Entropy
from hubbub_aggregator.decoders import decoder_for
from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.question import Question, Sketch
from hubbub_aggregator.vectors import squared_error
from tests.support.plans import counters_of, metric_with


def vector_metric(size, mechanism="privunit", epsilon=4, clip=1):
    keys = f'kind = "vector"\nsize = {size}\nclip = {clip}\nmechanism = "{mechanism}"'
    return metric_with(keys, epsilon)


def sketch_of(metric, vector, active, idle=0):
    counts = {tuple(vector): active, None: idle}
    return Sketch(metric.definition, counters_of(metric.definition, counts))


@pytest.mark.parametrize("mechanism", ["privunit", "gaussian"])
@pytest.mark.parametrize(("epsilon", "idle"), [(0.5, 0), (4, 0), (4, 8000), (8, 2000)])
def test_the_stated_error_is_the_real_one(mechanism, epsilon, idle):
    """The summed squares are chi-squared, and leave these bounds once in a million."""
    metric = vector_metric(300, mechanism, epsilon, clip=5)
    vector = np.random.default_rng(0).normal(0, 0.2, 300)
    result = estimate(Question(metric, [sketch_of(metric, vector, 10_000 - idle, idle)]))
    low, high = chi2.interval(1 - 1e-6, 300)
    assert low < np.sum((result.mean - vector) ** 2) / result.stderr**2 < high
    assert result.squared_error == pytest.approx(300 * result.stderr**2)


@pytest.mark.parametrize(
    "vector", [[1], [0.6, 0, -0.8], [0.5] * 4, np.eye(1023)[-1], [1 / 32] * 1024], ids=len
)
def test_privunit_is_unbiased_for_vectors_that_line_up_with_its_transform(vector):
    """Five standard errors are 1.6% of the length, at the epsilon that is least forgiving."""
    metric = vector_metric(len(vector), epsilon=14)
    result = estimate(Question(metric, [sketch_of(metric, vector, 8000)]))
    assert np.dot(result.mean, vector) == pytest.approx(1, abs=5 * result.stderr)
    assert result.mean[:4] == pytest.approx(vector[:4], abs=5 * result.stderr)


def test_privunit_is_near_the_optimum_and_far_below_gaussian_noise():
    privunit, gaussian = (
        squared_error(vector_metric(1000, mechanism).definition)
        for mechanism in ("privunit", "gaussian")
    )
    assert privunit == pytest.approx(435, rel=0.03)
    assert gaussian == pytest.approx(5698, rel=0.05)
    assert vector_metric(65_536).definition.randomizer.width == 8


def test_a_long_vector_counts_as_one_of_length_clip():
    metric = vector_metric(2, epsilon=8, clip=2)
    result = estimate(Question(metric, [sketch_of(metric, [3e300, -4e300], 4000)]))
    assert result.mean == pytest.approx([1.2, -1.6], abs=5 * result.stderr)


@pytest.mark.parametrize("mechanism", ["privunit", "gaussian"])
def test_an_idle_fleet_has_no_mean(mechanism):
    metric = vector_metric(3, mechanism)
    result = estimate(Question(metric, [sketch_of(metric, [1, 0, 0], 0, 3000)]))
    assert (result.enough_data, result.mean, result.rows()) == (False, [], [])


def test_reports_of_other_settings_join_in_and_those_of_another_size_do_not():
    metric, older, smaller = vector_metric(2), vector_metric(2, "gaussian", 8, 3), vector_metric(1)
    sketches = [sketch_of(metric, [1, 0], 3000), sketch_of(older, [0, 3], 3000)]
    result = estimate(Question(metric, [*sketches, sketch_of(smaller, [1], 500)]))
    assert result.reports == 6000
    assert result.mean == pytest.approx([0.5, 1.5], abs=5 * result.stderr)


def test_privunit_reports_keep_their_meaning():
    """Stored reports name directions through these hashes and transforms."""
    definition = vector_metric(3).definition
    reports = definition.randomizer.split(bytes.fromhex("0100000007000000 ffffffff00040000"))
    decoder = decoder_for(definition)
    assert decoder.total(decoder.fold(reports)) == pytest.approx(
        [0.2669, -0.0105, 0.5808], abs=1e-4
    )


def test_a_report_does_not_depend_on_the_batch_that_it_is_in():
    """The sums are whole numbers, so no device's arithmetic can differ from the exact law's."""
    randomizer = vector_metric(700, epsilon=14).definition.randomizer
    codes = randomizer.encode(np.random.default_rng(0).normal(size=(50, 700)))
    reports = randomizer.randomize(codes, np.arange(50), Entropy.stream(0))
    alone = [randomizer.log_probability(codes, i, reports[i : i + 1])[0] for i in range(50)]
    together = [randomizer.log_probability(codes, i, reports)[i] for i in range(50)]
    assert alone == together
    assert np.median(alone) == max(alone)
