"""The aggregator as a service: it folds reports, keeps them for a while, and answers over HTTP."""

from hubbub_aggregator.service.app import create_app
from hubbub_aggregator.service.settings import AggregatorSettings

__all__ = ["AggregatorSettings", "create_app"]
