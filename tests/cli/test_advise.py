import csv
import io

import pytest

from tests.support.command import hubbub, hubbub_json
from tests.support.plans import plan_text


@pytest.fixture
def plan(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_text(plan_text('kind = "emoji"'))
    return path


def test_a_plan_gets_one_row_a_metric(plan):
    (row,) = hubbub_json("advise", "--plan", plan, "--devices", 100_000)
    assert list(row) == ["metric", "mechanism", "stderr", "detectable_share"]
    assert (row["metric"], row["mechanism"]) == ("m", "projective")
    # The optimum's variance is 0.076 a report at ε = 4.
    assert row["stderr"] == pytest.approx((0.076 * 100_000) ** 0.5, rel=0.01)


@pytest.mark.parametrize("command", ["advise", "check"])
def test_a_fleet_that_is_too_small_is_told_so(plan, command):
    assert "m: the fleet is too small" in hubbub(command, "--plan", plan, "--devices", 200).stderr
    assert "too small" not in hubbub(command, "--plan", plan, "--devices", 200_000).output


def test_without_a_plan_the_mechanisms_are_compared():
    arguments = ["advise", "--devices", 5000, "--domain", 3000, "--epsilon", 2]
    printed = hubbub(*arguments).stdout
    assert printed.startswith("This fleet is too small.")
    assert 'mechanism = "projective"' in printed
    rows = list(csv.DictReader(io.StringIO(hubbub(*arguments, "--format", "csv").stdout)))
    assert [row["mechanism"] for row in rows] == [
        row["mechanism"] for row in hubbub_json(*arguments)["mechanisms"]
    ]
    assert len(rows) == 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--devices", 0], "--devices"),
        (["--devices", 9, "--active-share", 80], "--active-share"),
        (["--devices", 9, "--epsilon", "nan"], "--epsilon"),
        (["--devices", 9, "--goal", 5], "--goal"),
        (["--devices", 9, "--kind", "flag", "--domain", 3], "--domain"),
        (["--devices", 9, "--kind", "joint", "--domain", 1], "--domain"),
        (["--devices", 9, "--kind", "joint", "--domain", 30], "--domain"),
        (["--devices", 9, "--plan", "plan.toml", "--epsilon", 1], "drop it or --plan"),
    ],
)
def test_bad_options_are_named(arguments, cause):
    assert cause in hubbub("advise", *arguments, status=2).stderr
