"""Each kind and mechanism, from an upload to every route that applies to it."""

import csv
import io
from datetime import timedelta

import pytest

from hubbub.plan import parse_plan
from tests.support.mechanisms import CASES
from tests.support.servers import run_servers
from tests.support.service_plan import NOON

COMMON, RARE = 2400, 600
UNCOUNTED = ("number", "joint", "vector")


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mechanisms")
    (folder / "words.txt").write_text("weather\ncafé\nunused\n", encoding="utf-8")
    lines = ['name = "all"', "categories.c.daily_epsilon = 4"]
    for case in CASES:
        lines += [f"[metrics.{case}]", 'category = "c"', case.keys]
        lines += ['candidates_file = "words.txt"'] * (case.kind == "text")
    with run_servers(parse_plan("\n".join(lines), folder), folder, clock=lambda: NOON) as running:
        yield running


def table(servers, path):
    response = servers.http.get(f"{servers.aggregator_url}{path}?format=CSV")
    assert response.status_code == 200, response.text
    return list(csv.DictReader(io.StringIO(response.text)))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_reports_reach_every_route(servers, case):
    name, root = str(case), f"/v1/metrics/{case}"
    common, rare = case.values
    for route in ("estimates", "series"):
        assert not servers.get(f"{root}/{route}")["enough_data"]
        assert table(servers, f"{root}/{route}") == []
    for age in range(2):
        servers.upload(name, [common] * COMMON + [rare] * RARE, servers.today - timedelta(age))
    servers.settle()

    body = servers.get(f"{root}/estimates")
    assert (body["mechanism"], body["reports"]) == (case.mechanism, 2 * (COMMON + RARE))
    assert body["enough_data"]
    assert table(servers, f"{root}/estimates")
    assert {row["day"] for row in table(servers, f"{root}/series")} == {"2027-03-09", "2027-03-10"}

    score = servers.http.post(
        f"{servers.aggregator_url}{root}/score", json={"candidates": [str(common)]}
    )
    if case.kind in UNCOUNTED:
        assert (score.status_code, score.json()["reason"]) == (422, "wrong_kind")
        return
    assert servers.get(f"{root}/heavy-hitters")["estimates"][0]["value"] == common
    # Trends search twice more, and sfp searches slowly.
    if case.mechanism != "sfp":
        assert servers.get(f"{root}/trends")["previous_reports"] == COMMON + RARE
    [row] = score.json()["estimates"]
    # Five standard errors: all the cases together fail once in 50,000 seeds.
    assert abs(row["unbiased"] - 2 * COMMON) < 5 * row["stderr"]
