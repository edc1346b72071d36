"""A person's consent and tier."""

import pytest

from hubbub import HubbubError
from hubbub.plan import parse_plan
from hubbub.wire import Envelope, new_id
from tests.support.devices import FIRST_DAY, Installation, device_plan
from tests.support.plans import reports_of
from tests.support.servers import run_servers

TIERED = "daily_epsilon = 4\ntiers = [2, 1]"


def test_consent_is_off_until_given_and_is_remembered(app):
    assert app.send_day("a", consent=None) == []
    assert app.budget().status == "off"
    assert app.start(consent=None).set_consent(True)
    assert len(app.send_day("a", consent=None)) == 1


def test_events_from_before_consent_are_not_kept(app):
    app.plan = device_plan("daily_epsilon = 14")
    client = app.start(consent=None)
    client.record("m", "a")
    client.set_consent(True)
    client.close_day()
    client.flush()
    assert app.collector.envelopes[0].reports == b"\0"


def test_after_opting_out_with_reports_queued_45_days_bring_no_request(app):
    app.collector.online = False
    app.send_day("a")
    app.clock.advance(days=1)
    client, elsewhere = app.start(), app.start()
    client.record("m", "a")
    app.collector.online = True
    assert client.set_consent(False)
    assert client.diagnostics().queued == 0
    assert client.diagnostics().dropped == {"opted_out": 1}
    assert not client.has_slot("m")
    for _ in range(45):
        app.clock.advance(days=1)
        for running in (elsewhere, client):
            running.record("m", "a")
            running.close_day()
            assert running.flush()
    assert app.collector.requests == []
    assert app.budget().lifetime.spent == 4


def test_opting_out_leaves_no_trace_of_an_unsent_report(app):
    app.plan = device_plan(metric='kind = "text"\nmechanism = "cms"')
    client = app.start()
    client.close_day()
    state = app.folder / "state.sqlite3"
    assert b'"reports"' in state.read_bytes()
    client.set_consent(False)
    assert b'"reports"' not in state.read_bytes()


def test_opting_out_stops_an_upload_between_two_reports(app, monkeypatch):
    app.plan = device_plan("daily_epsilon = 4\nreports_per_day = 3")
    handle = app.collector.handle_request

    def opt_out_meanwhile(request):
        app.start(consent=False)
        return handle(request)

    monkeypatch.setattr(app.collector, "handle_request", opt_out_meanwhile)
    assert len(app.send_day("a")) == 1


def digest_at(app, daily_epsilon):
    return parse_plan(app.plan).metrics["m"].definitions[daily_epsilon].digest


def test_a_stricter_tier_applies_at_once_and_is_remembered(app):
    app.plan = device_plan(TIERED)
    assert app.start().set_tier("c", 1)
    for _ in range(2):
        assert [envelope.digest for envelope in app.send_day("a")] == [digest_at(app, 1)]
        assert (app.budget().daily_epsilon, app.budget().today.spent) == (1, 1)
        app.clock.advance(days=1)


def test_a_looser_tier_waits_for_tomorrow(app):
    app.plan = device_plan(TIERED)
    app.start(tiers={"c": 1})
    assert app.send_day("a", tiers={"c": None})[0].digest == digest_at(app, 1)
    app.clock.advance(days=1)
    assert app.send_day("a")[0].digest == digest_at(app, 4)


@pytest.mark.parametrize(("offered", "spent"), [("[3, 1]", 1), ("[3]", 0)])
def test_a_plan_that_drops_the_chosen_tier_never_spends_more(app, offered, spent):
    app.plan = device_plan(TIERED)
    app.start(tiers={"c": 2})
    app.plan = device_plan(f"daily_epsilon = 4\ntiers = {offered}")
    assert len(app.send_day("a")) == spent
    assert app.budget().lifetime.spent == spent


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tiers": {"c": 3}}, "use one of: 4, 2, 1"),
        ({"tiers": {"cc": 1}}, 'did you mean "c"'),
        ({"consent": "false"}, "True or False"),
        ({"segment": {"locale": "en"}}, 'no segment "locale"'),
        ({"url": "collector.invalid"}, "must look like"),
        ({"url": "https://me@collector.invalid"}, "no user or query"),
        ({"url": "https://collector.invalid:port"}, "must look like"),
    ],
)
def test_a_wrong_argument_is_named(app, options, message):
    app.plan = device_plan(TIERED)
    with pytest.raises(HubbubError, match=message):
        app.start(**options)


def upload_crowd(servers, metric, crowds):
    for daily_epsilon, counts in crowds.items():
        definition = servers.plan.metrics[metric].definitions[daily_epsilon]
        reports = reports_of(definition, counts, seed=daily_epsilon).tobytes()
        envelope = Envelope(
            id=new_id(), metric=metric, digest=definition.digest, day=FIRST_DAY, reports=reports
        )
        assert servers.post(envelope, relay=True).status_code == 200


def test_the_aggregator_combines_tiers_without_bias_even_if_their_people_differ(app, tmp_path):
    """Weighting tiers by precision alone would give "b" and the mean a fraction of their due."""
    app.plan = device_plan(TIERED)
    app.plan += f'[categories.d]\n{TIERED}\n[metrics.n]\ncategory = "d"\nkind = "number"\n'
    app.plan += "min = 0\nmax = 100\n"
    with run_servers(parse_plan(app.plan), tmp_path, clock=app.clock) as servers:
        for tier in (4, 2, 1):
            device = Installation(tmp_path / str(tier), app.plan)
            device.send_day(url=servers.collector_url, transport=None, tiers={"c": tier, "d": tier})
        crowds = {4: {"a": 60_000, None: 9000}, 2: {"c": 10_000}, 1: {"b": 30_000, None: 9000}}
        upload_crowd(servers, "m", crowds)
        upload_crowd(servers, "n", {4: {20: 60_000}, 1: {80: 40_000, None: 9000}})
        servers.settle()
        letters, number = (servers.get(f"/v1/metrics/{name}/estimates") for name in "mn")
    assert (letters["reports"], number["reports"]) == (118_003, 109_003)
    truth = {"a": 60_000, "b": 30_000, "c": 10_000}
    assert len(letters["estimates"]) == 3
    # Five standard errors: a sound estimate is further off less than once in a million.
    for row in letters["estimates"]:
        assert row["stderr"] < 500
        for estimate in (row["unbiased"], row["count"]):
            assert estimate == pytest.approx(truth[row["value"]], abs=5 * row["stderr"])
    mean = number["mean"]
    assert mean["high"] - mean["low"] < 3
    assert mean["value"] == pytest.approx(44, abs=5 * (mean["high"] - mean["low"]) / 3.92)
