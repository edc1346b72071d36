import pytest

from hubbub_store import Database
from tests.support.postgres import database_url

__all__ = ["database_url"]


@pytest.fixture
def database(database_url):
    with Database.open(database_url) as opened:
        yield opened
