"""Federated learning on the device. An app that only counts never imports this package."""

from hubbub.learning.client import LearningClient
from hubbub.learning.clipping import clipped_mean
from hubbub.learning.model import Model

__all__ = ["LearningClient", "Model", "clipped_mean"]
