"""The service that takes noisy reports, and nothing else."""

from hubbub_collector.app import create_app
from hubbub_collector.collector import CollectorSettings

__all__ = ["CollectorSettings", "create_app"]
