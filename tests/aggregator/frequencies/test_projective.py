import numpy as np
import pytest

from hubbub.randomizers.geometry import Geometry
from hubbub_aggregator.decoders.projective import supports

GEOMETRIES = [Geometry(2, 3), Geometry(101, 2), Geometry(3, 7), Geometry(53, 3), Geometry(53, 4)]


@pytest.mark.parametrize("geometry", GEOMETRIES, ids=str)
@pytest.mark.parametrize("reports", [0, 3, 5000, (1 << 20) - 1, 10**10])
def test_supports_are_exact_however_many_reports_there_are(geometry, reports):
    random = np.random.default_rng(reports)
    chances = np.ones(geometry.points)
    # The worst case for rounding: nearly every report supports one point.
    chances[geometry.hyperplane] = 1000
    histogram = random.multinomial(reports, chances / chances.sum())
    for first in (2, geometry.points):
        points = np.append(random.integers(first, size=50), [0, first - 1])
        expected = histogram[(points[:, None] + geometry.hyperplane) % geometry.points].sum(axis=1)
        assert (supports(geometry, histogram, first)[points] == expected).all()
