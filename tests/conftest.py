import os

import pytest

# The tests already run on every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True, scope="session")
def _away_from_the_users_own_device_state(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("XDG_STATE_HOME", "XDG_RUNTIME_DIR"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("xdg")))
        yield
