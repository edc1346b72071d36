import pytest

from hubbub.testing import ManualClock
from hubbub_store.serving import running
from tests.support.postgres import database_url
from tests.support.shuffling import NextHop, run_shuffler, shuffled_plan

__all__ = ["database_url"]


@pytest.fixture
def plan(tmp_path):
    return shuffled_plan(tmp_path)


@pytest.fixture
def next_hop():
    hop = NextHop()
    with running(hop.app) as hop.url:
        yield hop


@pytest.fixture
def shuffler(plan, tmp_path, next_hop):
    with run_shuffler(plan, tmp_path, next_hop.url, "onward", ManualClock()) as started:
        yield started
