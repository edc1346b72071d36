import csv

import pytest

from hubbub_aggregator.accounting.mechanisms import MECHANISMS
from tests.support.command import hubbub, hubbub_json

SHUFFLE = ("account", "shuffle", "--devices", 100_000)


def test_without_a_mechanism_the_promise_is_the_clones_bound():
    answer = hubbub_json(*SHUFFLE, "--epsilon", 4, "--delta", 1e-6)
    assert (answer["bound"], answer["epsilon"]) == ("clones", answer["clones"])
    assert answer["epsilon"] == pytest.approx(0.16977, abs=1e-5)
    assert answer["variation_ratio"] == pytest.approx(0.11815, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "expected"), [(["rr", "--domain", 55], 0.08203), (["UNARY"], 0.08141)]
)
def test_a_named_mechanism_gets_the_blanket(options, expected):
    answer = hubbub_json(*SHUFFLE, "--epsilon", 4, "--mechanism", *options)
    assert answer["bound"] == "blanket"
    assert answer["epsilon"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_a_solved_local_epsilon_meets_its_target(mechanism):
    solved = hubbub_json(*SHUFFLE, "--target", 0.5, "--mechanism", mechanism)
    assert 0.45 < solved["epsilon"] <= min(0.5 + 1e-6, solved["clones"])
    assert solved["local_epsilon"] > 5.5


def test_slots_and_days_compose():
    answer = hubbub_json(*SHUFFLE, "--epsilon", 4, "--slots", 2)
    assert answer["epsilon"] == pytest.approx(0.246, abs=5e-4)
    assert hubbub_json(*SHUFFLE, "--epsilon", 4, "--days", 2)["epsilon"] == answer["epsilon"]


def test_compose_gives_the_tight_loss_beside_the_sum():
    arguments = ("account", "compose", "--epsilon", 0.1, "--days", 45, "--slots", 2)
    (row,) = csv.DictReader(hubbub(*arguments, "--format", "csv").stdout.splitlines())
    assert (round(float(row["epsilon"]), 3), float(row["plain_sum"])) == (4.499, 9)
    assert "4.49" in hubbub(*arguments).stdout


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("", 2, "either --epsilon or --target"),
        ("--epsilon 1 --target 1", 2, "either --epsilon or --target"),
        ("--epsilon 1 --domain 5", 2, "add --mechanism"),
        ("--epsilon 1 --mechanism gaussian", 2, "--mechanism"),
        ("--epsilon nan", 1, "epsilon must be between"),
        ("--epsilon 20 --mechanism rr", 1, "between 0.01 and 14"),
        ("--epsilon 1 --delta 0", 1, "delta must be between"),
        ("--epsilon 1 --days 1000000", 1, "slots × days"),
        ("--epsilon 1 --mechanism laplace --domain 5", 1, "only these have a domain"),
        ("--epsilon 1 --mechanism unary --domain 140000", 1, "unary takes at most"),
        ("--target 0.000001", 1, "raise the target"),
    ],
)
def test_bad_input_names_its_cause(options, status, cause):
    assert cause in hubbub(*SHUFFLE, *options.split(), status=status).stderr
