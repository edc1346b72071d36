"""Federated training of a next-emoji model on a simulated fleet."""

from hubbub_sim.learning.course import METRIC, Course
from hubbub_sim.learning.run import Run, gap_closed, training

__all__ = ["METRIC", "Course", "Run", "gap_closed", "training"]
