"""Estimates how many devices hold each of a list of values."""

from hubbub_aggregator.frequencies.estimator import estimate, score
from hubbub_aggregator.frequencies.history import series, trends
from hubbub_aggregator.frequencies.results import FrequencyEstimates, Series, Trends, ValueEstimate

__all__ = [
    "FrequencyEstimates",
    "Series",
    "Trends",
    "ValueEstimate",
    "estimate",
    "score",
    "series",
    "trends",
]
