import math

import numpy as np
import pytest

from hubbub.randomizers.geometry import Geometry, best_geometry


@pytest.mark.parametrize(("prime", "order"), [(2, 3), (2, 6), (3, 4), (7, 2), (7, 3), (53, 3)])
def test_any_two_shifts_of_the_hyperplane_overlap_equally(prime, order):
    geometry = Geometry(prime, order)
    members = geometry.hyperplane
    differences = (members[:, None] - members) % geometry.points
    overlaps = np.bincount(differences.ravel(), minlength=geometry.points)
    assert overlaps[0] == geometry.favoured
    assert set(overlaps[1:]) == {geometry.overlap}


@pytest.mark.parametrize("epsilon", [0.5, 1, 2, 4])
@pytest.mark.parametrize("values", [2_600, 100_000, 1_000_000])
def test_the_variance_is_near_the_least_possible(values, epsilon):
    geometry = best_geometry(values, epsilon)
    optimum = 4 * math.exp(epsilon) / math.expm1(epsilon) ** 2
    assert geometry.points >= values
    assert geometry.variance(epsilon) < 1.06 * optimum
