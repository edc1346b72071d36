import pytest

from tests.support.devices import Installation, socket_collector


@pytest.fixture
def app(tmp_path):
    return Installation(tmp_path / "state")


@pytest.fixture
def server():
    with socket_collector() as collector:
        yield collector
