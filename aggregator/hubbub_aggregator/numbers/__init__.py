"""Estimates of number metrics."""

from hubbub_aggregator.numbers.results import NumberEstimates, NumberSeries
from hubbub_aggregator.numbers.summary import estimate, series

__all__ = ["NumberEstimates", "NumberSeries", "estimate", "series"]
