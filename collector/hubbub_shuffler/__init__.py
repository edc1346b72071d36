"""The relay that hides who sent which report."""

from hubbub_shuffler.app import create_app
from hubbub_shuffler.settings import ShufflerSettings
from hubbub_store.mixing import SHUFFLER_SCHEMA

__all__ = ["SHUFFLER_SCHEMA", "ShufflerSettings", "create_app"]
