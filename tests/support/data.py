"""Real data and reference results, which are not part of the repository."""

import os
from pathlib import Path

import pytest


def external(relative):
    """The path below $HUBBUB_DATA, such as "data/x.csv". Without it the test is skipped."""
    path = Path(os.environ.get("HUBBUB_DATA", "")) / relative
    if "HUBBUB_DATA" not in os.environ or not path.exists():
        pytest.skip(f"set HUBBUB_DATA to a folder that holds {relative}")
    return path
