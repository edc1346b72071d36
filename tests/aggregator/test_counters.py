import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub_aggregator.counters import Counters

SIZE = 200
EDGES = st.sampled_from([1, -1, 127, -128, 128, 32_767, 32_768, 2**31, -(2**40)])


@st.composite
def counters(draw):
    filled = dict(sorted(draw(st.dictionaries(st.integers(0, SIZE - 1), EDGES)).items()))
    sparse = Counters(SIZE, 1, np.array([*filled.values()], int), np.array([*filled], int))
    return sparse if draw(st.booleans()) else Counters.of(sparse.dense(), 1)


@settings(derandomize=True, deadline=None)
@given(st.lists(counters(), min_size=1, max_size=6))
def test_stored_parts_add_up_exactly_however_narrow_their_types(parts):
    total = Counters.total(Counters.from_bytes(part.to_bytes()) for part in parts)
    assert np.array_equal(total.dense(), sum(part.dense() for part in parts))
    assert np.array_equal(total.dense(start=50, stop=70), total.dense()[50:70])
    assert total.reports == len(parts)


def test_many_small_parts_do_not_overflow():
    one = Counters.of(np.ones(4, np.int8), 1)
    assert Counters.total([one] * 40_000).dense().tolist() == [40_000] * 4


def test_few_reports_among_many_outputs_take_little_room():
    outputs = np.random.default_rng(0).integers(0, 2**26, 1000)
    assert len(Counters.of_outputs(outputs, 2**26).to_bytes()) < 4000


def test_counters_of_other_sizes_are_not_added():
    with pytest.raises(ValueError, match="different definitions"):
        Counters.of(np.ones(4, int), 1) + Counters.of(np.ones(5, int), 1)


def test_a_later_format_is_refused():
    stored = Counters.of(np.ones(4, int), 1).to_bytes()
    with pytest.raises(ValueError, match="newer release"):
        Counters.from_bytes(b"\x02" + stored[1:])
