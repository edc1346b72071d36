import csv
import io
from datetime import timedelta

import pytest

from tests.support.servers import run_servers
from tests.support.service_plan import NOON, write_plan

FRUIT = "/v1/metrics/fruit"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """Four days. The English hold apples and the French pears, until figs come in on day three."""
    folder = tmp_path_factory.mktemp("api")
    with run_servers(write_plan(folder), folder, clock=lambda: NOON) as running:
        for age in range(4):
            day = running.today - timedelta(age)
            second = "fig" if age < 2 else "pear"
            running.upload("fruit", ["apple"] * 3000 + [None] * 500, day, {"locale": "en"})
            running.upload("fruit", ["pear"] * 1000 + [second] * 1000, day, {"locale": "fr"})
            running.upload("query", ["weather"] * 1500 + ["tides"] * 1000, day)
            running.upload("steps", [6000] * 1000, day)
        running.settle()
        yield running


def assert_counts(body, expected):
    """Five standard errors: all of this file's comparisons together fail once in 50,000 seeds."""
    rows = {row["value"]: row for row in body["estimates"]}
    for value, count in expected.items():
        assert abs(rows[value]["unbiased"] - count) < 5 * rows[value]["stderr"], value


def test_the_listing_counts_reports_by_day_and_segment(servers):
    fruit = servers.get("/v1/metrics")["metrics"][0]
    assert (fruit["name"], fruit["reports"], fruit["pending"]) == ("fruit", 22_000, 0)
    assert fruit["days"][-1] == {"day": "2027-03-10", "reports": 5500}
    assert fruit["segments"] == [
        {"segment": {"locale": "en"}, "reports": 14_000},
        {"segment": {"locale": "fr"}, "reports": 8000},
    ]


@pytest.mark.parametrize(
    ("query", "reports", "expected"),
    [
        ({}, 22_000, {"apple": 12_000, "pear": 6000, "fig": 2000}),
        ({"locale": "fr"}, 8000, {"apple": 0, "pear": 6000}),
        ({"locale": ["fr", "en"], "to": "2027-03-08"}, 11_000, {"pear": 4000, "fig": 0}),
        ({"from_": "2027-03-09", "to": "2027-03-09"}, 5500, {"apple": 3000, "fig": 1000}),
        ({"from_": "0001-01-01", "to": "9999-12-31"}, 22_000, {"apple": 12_000}),
    ],
)
def test_estimates_cover_the_chosen_days_and_segments(servers, query, reports, expected):
    body = servers.get(f"{FRUIT}/estimates", **query)
    assert body["reports"] == reports
    assert_counts(body, expected)


@pytest.mark.parametrize("route", ["estimates", "heavy-hitters", "series", "trends"])
def test_a_selection_without_reports_says_not_enough_data(servers, route):
    body = servers.get(f"{FRUIT}/{route}", locale="other")
    assert (body["reports"], body["enough_data"]) == (0, False)


def test_top_cuts_the_list_and_heavy_hitters_leave_out_noise(servers):
    def values(route, **query):
        return [row["value"] for row in servers.get(f"{FRUIT}/{route}", **query)["estimates"]]

    assert values("estimates", top=2) == ["apple", "pear"]
    assert values("estimates", top=0) == ["apple", "pear", "fig", "=SUM(A1)"]
    assert values("heavy-hitters") == ["apple", "pear", "fig"]
    assert values("heavy-hitters", top=1) == ["apple"]


def test_a_series_has_a_point_for_each_day(servers):
    [line] = servers.get(f"{FRUIT}/series", value="fig", locale="fr")["series"]
    assert [point["day"] for point in line["points"]][::3] == ["2027-03-07", "2027-03-10"]
    assert [point["count"] > 500 for point in line["points"]] == [False, False, True, True]


def test_trends_compare_the_two_halves_of_the_range(servers):
    body = servers.get(f"{FRUIT}/trends")
    assert (body["since"], body["reports"], body["previous_reports"]) == (
        "2027-03-09",
        11_000,
        11_000,
    )
    assert (body["rising"][0]["value"], body["falling"][0]["value"]) == ("fig", "pear")


def test_a_number_has_a_mean_and_shares_above_thresholds(servers):
    body = servers.get("/v1/metrics/steps/estimates", above=[3000, 20_000])
    assert 5000 < body["mean"]["value"] < 7000
    assert [round(entry["share"]) for entry in body["above"]] == [1, 0]


def test_new_candidates_are_scored_against_old_reports(servers):
    url = f"{servers.aggregator_url}/v1/metrics/query/score"
    body = servers.http.post(url, json={"candidates": ["Tides ", "volcano"]}).json()
    assert_counts(body, {"tides": 4000, "volcano": 0})
    assert servers.http.post(url, json={"candidates": []}).status_code == 400


def test_an_edit_of_the_candidates_file_shows_without_a_restart(servers):
    path = "/v1/metrics/query/heavy-hitters"
    assert [row["value"] for row in servers.get(path)["estimates"]] == ["weather"]
    servers.plan.metrics["query"].candidates_file.write_text("weather\nnews\ntides\n")
    assert [row["value"] for row in servers.get(path)["estimates"]] == ["weather", "tides"]


def test_csv_has_the_same_rows_and_no_formula(servers):
    response = servers.http.get(f"{servers.aggregator_url}{FRUIT}/estimates?format=csv")
    assert response.headers["Content-Type"] == "text/csv; charset=utf-8"
    rows = list(csv.DictReader(io.StringIO(response.text)))
    assert [row["value"] for row in rows] == ["apple", "pear", "fig", "'=SUM(A1)"]
    assert float(rows[0]["count"]) == servers.get(f"{FRUIT}/estimates")["estimates"][0]["count"]


@pytest.mark.parametrize(
    ("path", "status", "mentions"),
    [
        ("/v1/metrics/fruits/estimates", 404, "fruit, query, steps"),
        (f"{FRUIT}/estimates?local=en", 422, "locale"),
        (f"{FRUIT}/estimates?locale=de", 422, "en, fr, other"),
        ("/v1/metrics/steps/estimates?locale=en", 422, "unknown parameter"),
        (f"{FRUIT}/estimates?from=20270310", 422, "YYYY-MM-DD"),
        (f"{FRUIT}/estimates?from=2027-03-10&to=2027-03-09", 422, "later than"),
        (f"{FRUIT}/estimates?top=-1", 422, "top:"),
        (f"{FRUIT}/series?value=kiwi", 422, "not one that fruit takes"),
        ("/v1/metrics/steps/estimates?above=nan", 422, "finite"),
        (f"{FRUIT}/estimates?above=3", 422, "is for numbers"),
        ("/v1/metrics/steps/heavy-hitters", 422, "is a number"),
        ("/v2/metrics", 404, "Not Found"),
    ],
)
def test_a_bad_question_is_told_what_is_wrong(servers, path, status, mentions):
    response = servers.http.get(servers.aggregator_url + path)
    assert response.status_code == status
    assert mentions in response.json()["detail"]
