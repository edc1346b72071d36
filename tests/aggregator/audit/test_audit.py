import inspect

import pytest

from hubbub.entropy import Entropy
from hubbub.randomizers.rr import RrRandomizer
from hubbub_aggregator.audit import audit
from tests.aggregator.audit import leaky
from tests.support.command import hubbub, hubbub_json
from tests.support.mechanisms import CASES, Case
from tests.support.plans import metric_with, plan_text

LAW = "its law loses more"
REPORTS = "its reports give away more"
MISMATCH = "do not follow its law"


def finding_for(metric, randomizer=None, samples=4000):
    definition = metric.definition
    randomizer = randomizer or definition.randomizer
    return audit(randomizer, metric.kind, definition.epsilon, Entropy.stream(0), samples)


@pytest.mark.parametrize(
    ("case", "epsilon"),
    [(case, 4) for case in CASES] + [(case, 0.3) for case in CASES if case.kind == "number"],
    ids=str,
)
def test_every_mechanism_spends_its_epsilon_and_no_more(case, epsilon):
    # Far fewer samples would pass a sampler that adds half the noise of its law.
    finding = finding_for(case.metric(epsilon), samples=20_000)
    assert finding.problem is None
    assert 0.99 * epsilon <= finding.exact <= epsilon + 1e-9


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_randomizer_states_its_proof(case):
    assert "Proof" in inspect.cleandoc(type(case.metric().definition.randomizer).__doc__ or "")


@pytest.mark.parametrize(
    "keys",
    [
        'mechanism = "cms"\nsettings = {rows = 4, buckets = 8}',
        'mechanism = "rappor"\nsettings = {cohorts = 8, bits = 8, hashes = 2}',
    ],
)
def test_the_search_finds_what_enumeration_does(keys, monkeypatch):
    metric = metric_with(f'kind = "choice"\nvalues = ["a", "b", "c"]\n{keys}')
    enumerated = finding_for(metric)
    monkeypatch.setattr("hubbub_aggregator.audit.law._all_outputs", lambda randomizer: None)
    searched = finding_for(metric)
    assert (enumerated.method, searched.method) == ("enumerated", "searched")
    assert searched.exact == pytest.approx(enumerated.exact)


@pytest.mark.parametrize("keys", ['alphabet = "x-z "', 'alphabet = "а-я"\nignore = ["а", "б"]'])
def test_text_is_probed_within_its_alphabet(keys):
    finding = finding_for(metric_with(f'kind = "text"\nmechanism = "cms"\n{keys}'), samples=400)
    assert (finding.inputs, finding.passed) == (6, True)
    assert finding.exact > 3.96


def test_googles_rappor_settings_cost_what_the_paper_says():
    keys = 'kind = "text"\nmechanism = "rappor"\nsettings = {hashes=2, f=0.5, p=0.5, q=0.75}'
    metric = metric_with(keys, epsilon=5)
    assert finding_for(metric).exact == pytest.approx(1.0743, abs=1e-4)
    permanent = metric.definition.randomizer.permanent_step
    assert finding_for(metric, permanent).exact == pytest.approx(4.3944, abs=1e-4)


def test_the_lower_bound_comes_close_to_the_truth():
    assert 1.9 < finding_for(Case("flag", "rr").metric(2), samples=400_000).lower_bound <= 2


@pytest.mark.parametrize(
    ("fault", "case", "problems"),
    [
        (leaky.SharedWrongFlipRate, Case("text", "cms"), [LAW, REPORTS]),
        (leaky.SlightlyTooTruthful, Case("flag", "rr"), [MISMATCH]),
        (leaky.TooNoisy, Case("flag", "rr"), [MISMATCH]),
        (leaky.NeverClearsABit, Case("text", "rappor"), [REPORTS]),
        (leaky.TruthFirst, Case("choice", "rr"), [REPORTS]),
        (leaky.RowFromValue, Case("emoji", "cms"), [REPORTS]),
        (leaky.SeedFromValue, Case("vector", "privunit"), [REPORTS]),
        (leaky.SeededOnDevices, Case("choice", "rr"), [MISMATCH]),
        (leaky.LengthOfValue, Case("choice", "rr"), ["differ in length"]),
        (leaky.HonestWhenIdle, Case("number", "square_wave"), [REPORTS]),
        (leaky.OneValueExposed, Case("emoji", "rr"), [LAW]),
        (leaky.UnderstatedLaw, Case("flag", "rr"), ["do not add up"]),
        (leaky.TooLittleGaussianNoise, Case("number", "gaussian"), [LAW]),
        (leaky.SensitivityOfOneClip, Case("vector", "gaussian"), [LAW]),
    ],
    ids=lambda given: getattr(given, "__name__", ""),
)
def test_a_leaky_randomizer_fails(fault, case, problems):
    metric = case.metric(2)
    randomizer = fault(metric.kind, 2, metric.definition.settings)
    finding = finding_for(metric, randomizer, 2000 if case.kind == "vector" else 40_000)
    assert not finding.passed
    assert all(problem in finding.problem for problem in problems)


def test_the_command_covers_tiers_and_permanent_responses(tmp_path):
    plan = tmp_path / "plan.toml"
    keys = 'kind = "text"\nmechanism = "rappor"\nsettings = {remember = true}'
    plan.write_text(plan_text(keys, epsilon="4\ntiers = [1]"))
    findings = hubbub_json("audit", "--plan", plan, "--samples", 1000, "--seed", 1)
    assert [(each["mechanism"], each["declared"], each["passed"]) for each in findings] == [
        ("rappor", 4, True),
        ("rappor, permanent", 4, True),
        ("rappor", 1, True),
        ("rappor, permanent", 1, True),
    ]
    assert findings[0]["exact"] < 0.99 * 4 < findings[1]["exact"]


def test_the_command_fails_with_the_metric_and_the_cause(tmp_path, monkeypatch):
    plan = tmp_path / "plan.toml"
    plan.write_text(plan_text('kind = "flag"'))
    monkeypatch.setattr(RrRandomizer, "draw", lambda self, codes, entropy: codes)
    result = hubbub("audit", "--plan", plan, "--samples", 4000, status=1)
    assert REPORTS in result.stdout
    assert "the audit failed for m" in result.stderr
    assert "no metric" in hubbub("audit", "--plan", plan, "--metric", "x", status=1).stderr
