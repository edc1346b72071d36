import subprocess
import sys

import pytest

from hubbub_cli.main import COMMANDS
from tests.support.command import hubbub, hubbub_json
from tests.support.plans import plan_text


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name):
    assert f"hubbub {name}" in hubbub(name, "--help").stdout


def test_help_imports_nothing_heavy():
    result = python(
        "import sys; from hubbub_cli.main import main; main(['--help'], standalone_mode=False);"
        "print({'numpy', 'pydantic', 'httpx', 'scipy', 'fastapi'} & {*sys.modules})"
    )
    assert result.stdout.endswith("set()\n")


def test_a_command_whose_extra_is_missing_says_which_to_install():
    result = python(
        "import sys; sys.modules['sqlalchemy'] = None;"
        "from hubbub_cli.main import main; main(['migrate'])"
    )
    assert "pip install 'hubbub[server]'" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_starter_plan_passes_its_check_and_is_never_overwritten(tmp_path):
    hubbub("init")
    assert "epsilon_per_90_days" in hubbub("check").stdout
    (tmp_path / "plan.toml").write_text("mine")
    assert "plan.toml: File exists" in hubbub("init", status=1).stderr
    assert (tmp_path / "plan.toml").read_text() == "mine"


def test_check_gives_the_cost_of_a_report_a_day_and_90_days(tmp_path):
    (tmp_path / "plan.toml").write_text(plan_text('kind = "flag"', "0.3\nreports_per_day = 3"))
    (cost,) = hubbub_json("check")["categories"]
    spans = [cost[f"epsilon_per_{span}"] for span in ("report", "day", "90_days")]
    assert spans == [0.1, 0.3, 27]


def test_an_option_can_come_from_a_variable():
    result = hubbub("check", env={"HUBBUB_PLAN": "elsewhere.toml"}, status=1)
    assert result.stderr.startswith("Error: elsewhere.toml: No such file")
