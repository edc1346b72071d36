"""The servers' database: schema, migrations and every SQL statement."""

from hubbub_store.database import Database
from hubbub_store.errors import StoreError, StoreUnavailable
from hubbub_store.migrations import SERVER_SCHEMA, Schema
from hubbub_store.sketch_key import SketchKey

__all__ = ["SERVER_SCHEMA", "Database", "Schema", "SketchKey", "StoreError", "StoreUnavailable"]
