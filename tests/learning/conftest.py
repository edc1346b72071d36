import pytest

from tests.support.learning import plan_with_rounds


@pytest.fixture
def plan():
    return plan_with_rounds()
