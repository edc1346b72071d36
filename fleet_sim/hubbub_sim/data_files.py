"""Populations from a user's own files: the same ones that `hubbub encode` reads."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hubbub.errors import FileError
from hubbub.kinds import Value
from hubbub.kinds.vector import Vector, clipped
from hubbub.plan import Metric
from hubbub.tables.tallies import read_tallies
from hubbub_aggregator.files.sources import matrix_parts
from hubbub_sim.population import Population

# A population is held in memory whole.
MAX_DISTINCT_VALUES = 5_000_000
MAX_VECTOR_NUMBERS = 1 << 25


@dataclass(frozen=True)
class DataFile:
    population: Population
    # The share of the file's values that the metric cannot hold, and that are left out.
    invalid_share: float


def read_data_file(
    path: Path, metric: Metric, column: str | None = None, decimal: str | None = None
) -> DataFile:
    """Only the proportions of its values matter. Empty cells are left out."""
    if isinstance(metric.kind, Vector):
        values, invalid = _vectors(path, metric.kind)
        weights = np.ones(len(values))
    else:
        devices: Counter[Value] = Counter()
        invalid = 0
        for tally in read_tallies(
            path, metric.kind, column=column, fallback=metric.name, decimal=decimal
        ):
            devices.update(tally.devices)
            invalid += tally.invalid
            if len(devices) > MAX_DISTINCT_VALUES:
                raise FileError(
                    f"{path}: over {MAX_DISTINCT_VALUES:,} different values; use a sample"
                )
        del devices[None]
        # Sorted, so that the order of the rows does not change a seeded run.
        values = sorted(+devices)
        weights = np.array([devices[value] for value in values], np.float64)
    if not values:
        raise FileError(f"{path}: it holds no values")
    return DataFile(Population(values, weights), invalid / (invalid + weights.sum()))


def _vectors(path: Path, kind: Vector) -> tuple[list[Value], int]:
    vectors: list[Value] = []
    invalid = 0
    for rows, _, left_out, _ in matrix_parts(path, kind.size):
        vectors.extend(clipped(rows[np.isfinite(rows).all(axis=1)], kind.clip))
        invalid += left_out
        if len(vectors) * kind.size > MAX_VECTOR_NUMBERS:
            raise FileError(f"{path}: over {MAX_VECTOR_NUMBERS // kind.size:,} rows; use a sample")
    return vectors, invalid
