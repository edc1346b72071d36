"""Estimates of joint metrics."""

from hubbub_aggregator.joint.results import JointEstimates
from hubbub_aggregator.joint.tables import cell_variance, estimate

__all__ = ["JointEstimates", "cell_variance", "estimate"]
