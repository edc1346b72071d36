"""What the kinds number, joint and vector take, from a host and from a plan."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from hubbub import PlanError
from hubbub.kinds.joint import Joint
from hubbub.kinds.number import Number
from hubbub.kinds.vector import Vector
from tests.support.plans import metric_with

STEPS = Number(min=0, max=30_000)
PAIR = Vector(size=2, clip=1)


@pytest.mark.parametrize(
    ("raw", "value"),
    [
        *((same, 8123) for same in (8123, np.int16(8123), Decimal(8123), Fraction(8123))),
        (-5, 0),
        (1e308, 30_000),
        *((bad, None) for bad in (np.nan, np.inf, Decimal("sNaN"), "8,123", None, True, 1j, [1])),
    ],
)
def test_a_number_is_clamped_or_dropped(raw, value):
    assert STEPS.canonical(raw) == value


def test_the_automatic_mechanism_stays_as_released():
    assert [STEPS.auto(e) for e in (0.01, 5.99, 6, 14)] == ["square_wave"] * 2 + ["piecewise"] * 2


class Tensor:
    def __array__(self, dtype=None, copy=None):
        return np.array([[0.3], [0.4]], np.float32)


@pytest.mark.parametrize("raw", [[0.3, 0.4], (0.3, 0.4), np.array([[0.3, 0.4]]), Tensor()])
def test_anything_that_converts_to_an_array_is_a_vector(raw):
    assert PAIR.canonical(raw) == pytest.approx([0.3, 0.4])


@pytest.mark.parametrize("scale", [1, 1e300])
def test_a_long_vector_is_shrunk_and_the_hosts_array_is_left_alone(scale):
    own = np.array([3.0, -4.0]) * scale
    assert PAIR.canonical(own) == pytest.approx([0.6, -0.8])
    assert own[0] == 3 * scale


@pytest.mark.parametrize(
    "raw",
    [[1], [1, 2, 3], [1, np.nan], [[1], [2, 3]], ["1", "2"], [1j, 0], None, np.ma.masked_all(2)],
)
def test_a_wrong_vector_is_dropped(raw):
    assert PAIR.canonical(raw) is None


def test_a_joint_value_may_be_a_mapping_a_sequence_or_text():
    kind = Joint(fields={"sleep": ["Short", "long"], "stars": [1, 2]})
    for raw in ({"stars": 2, "sleep": "short "}, ("SHORT", "2"), "short | 2"):
        assert kind.canonical(raw) == "Short|2"
    for raw in ({"sleep": "short"}, ("short", 3), "short|2|2", "short", 2, None):
        assert kind.canonical(raw) is None


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('kind = "number"\nmin = 1\nmax = 1', "above `min`"),
        ('kind = "number"\nmin = 0\nmax = inf', "max"),
        ('kind = "number"\nmin = 0\nmax = 1\nrounds = {updates = 1}', 'only a "vector"'),
        ('kind = "joint"\nfields = {a = ["x", "y"]}', "2 to 8"),
        ('kind = "joint"\nfields = {a = ["x", "X"], b = ["u", "v"]}', "all different"),
        ('kind = "joint"\nfields = {a = ["x|y", "z"], b = ["u", "v"]}', "rename"),
        (f'kind = "joint"\nfields = {{a = {[*range(40)]}, b = {[*range(40)]}}}', "split"),
        ('kind = "vector"\nsize = 100000', "size"),
        ('kind = "vector"\nsize = 2\nclip = 0', "clip"),
        ('kind = "vector"\nsize = 2\nrounds = {updates = 0}', "rounds.updates"),
        ('kind = "vector"\nsize = 2\nrounds = {updates = 5, rate = 1}', "learning_rate"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(keys, cause):
    with pytest.raises(PlanError, match=cause):
        metric_with(keys)
