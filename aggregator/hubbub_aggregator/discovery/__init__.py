"""Finds popular strings that no list has, from a single round of reports."""

from hubbub_aggregator.discovery.estimator import estimate
from hubbub_aggregator.discovery.results import Discoveries, StringEstimate

__all__ = ["Discoveries", "StringEstimate", "estimate"]
