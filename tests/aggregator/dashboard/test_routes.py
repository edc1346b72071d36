"""The routes that only the dashboard uses."""

import re

import pytest

from hubbub.plan import parse_plan
from hubbub_aggregator.dashboard.overview import overview
from hubbub_aggregator.service import AggregatorSettings
from hubbub_aggregator.truth import Cell, Tally, Truth
from tests.support.plans import plan_text
from tests.support.servers import run_servers

FLAG = plan_text('kind = "flag"')


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    return tmp_path_factory.mktemp("truth") / "truth.json"


@pytest.fixture(scope="module")
def servers(truth):
    settings = AggregatorSettings(truth=truth)
    with run_servers(parse_plan(FLAG), truth.parent, aggregator=settings) as running:
        running.http.base_url = running.aggregator_url
        yield running


def losses(category):
    plan = parse_plan(FLAG.replace("daily_epsilon = 4", category))
    return overview(plan, has_truth=False).categories[0].losses


def test_losses_add_up_until_a_cap_stops_them():
    assert [loss.epsilon for loss in losses("daily_epsilon = 2")] == [2, 60, 180]
    capped = losses("daily_epsilon = 2\nreports_per_day = 2\nepsilon_per_90_days = 71")
    assert [loss.epsilon for loss in capped] == [2, 60, 70]


def test_small_budgets_also_get_the_tight_bound():
    tight = [loss.tight_epsilon for loss in losses("daily_epsilon = 0.1")]
    assert tight == pytest.approx([0.1, 2.346, 4.499], abs=1e-3)


def test_the_page_allows_only_its_own_origin_and_names_files_that_exist(servers):
    page = servers.http.get("/")
    assert page.headers["Content-Security-Policy"].startswith(
        "default-src 'none'; script-src 'self';"
    )
    for path in re.findall(r'(?:src|href)="(static/[^"]+)"', page.text):
        asset = servers.http.get(path).raise_for_status()
        again = servers.http.get(path, headers={"If-None-Match": asset.headers["ETag"]})
        assert again.status_code == 304
    assert servers.http.get("/static/..%2Froutes.py").status_code == 404


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("advice?devices=0", "devices"),
        ("advice?kind=flag&domain=3", "domain"),
        ("advice?epsilon=nan", "epsilon"),
        ("advice?epsilom=1", "epsilom"),
        ("explorer/survey?people=1000000000", "people"),
        ("explorer/composition?asks=0", "asks"),
    ],
)
def test_bad_parameters_are_named(servers, path, cause):
    response = servers.http.get(f"/v1/{path}")
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_the_truth_follows_its_file(servers, truth):
    def share(**question):
        answer = servers.http.post("/v1/truth/m", json={"values": ["true"], **question})
        return answer.raise_for_status().json()["values"]

    assert share() == [None]
    stamp = servers.get("/v1/truth")
    tally = Tally(reports=10, active=8, counts={"true": 2, "false": 6})
    Truth(cells=[Cell(metric="m", day="2027-01-02", segment={}, tally=tally)]).save(truth)
    assert servers.get("/v1/truth") != stamp
    assert share() == [0.25]
    assert share(first="2027-01-03") == [None]
    assert servers.http.post("/v1/truth/m", json={"bins": [[0, 1]]}).status_code == 422
