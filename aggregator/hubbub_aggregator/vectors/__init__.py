"""Estimates of vector metrics."""

from hubbub_aggregator.vectors.mean import VectorEstimates, estimate, squared_error, vector_decoder

__all__ = ["VectorEstimates", "estimate", "squared_error", "vector_decoder"]
