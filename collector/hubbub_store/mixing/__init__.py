"""A shuffler's own database: pools of waiting reports, and batches on their way out."""

from pathlib import Path

from hubbub_store.migrations import Schema

SHUFFLER_SCHEMA = Schema("shuffler", Path(__file__).parent / "versions")
