"""Discovery through the API and the command line."""

import csv
import io
from datetime import timedelta

import pytest

from tests.support.command import hubbub, hubbub_json
from tests.support.servers import run_servers
from tests.support.service_plan import NOON

PLAN = """
name = "search"
[segments]
locale = ["en", "fr"]
[categories.queries]
daily_epsilon = 4
[metrics.query]
category = "queries"
kind = "text"
discover = true
max_length = 14
by = ["locale"]
candidates_file = "listed.txt"
ignore_file = "ignored.txt"
"""
QUERY = "/v1/metrics/query"
CUT = "how to see the…"


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discovery")
    (folder / "listed.txt").write_text("Weather\nlottery\n")
    (folder / "ignored.txt").write_text("Google\n")
    (folder / "plan.toml").write_text(PLAN)
    return folder / "plan.toml"


@pytest.fixture(scope="module")
def servers(plan):
    """Four days. A phrase starts trending in English on the third."""
    with run_servers(plan, plan.parent, clock=lambda: NOON) as running:
        for age in range(4):
            day = running.today - timedelta(age)
            english = ["weather", "google", "how to see the lights", "Aurora tonight" * (age < 2)]
            running.upload("query", english * 1000, day, {"locale": "en"})
            running.upload("query", ["météo"] * 1000, day, {"locale": "fr"})
        running.settle()
        yield running


def common(rows):
    """A false discovery, which is allowed now and then, has a far smaller count."""
    return {row["value"] for row in rows if float(row["count"]) > 500}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, {"weather", CUT, "météo", "aurora tonight"}),
        ({"to": "2027-03-08"}, {"weather", CUT, "météo"}),
        ({"from_": "2027-03-10", "locale": "en"}, {"weather", CUT, "aurora tonight"}),
    ],
)
def test_heavy_hitters_follow_the_days_and_segments_asked_for(servers, query, expected):
    assert common(servers.get(f"{QUERY}/heavy-hitters", **query)["estimates"]) == expected


def test_estimates_say_which_strings_are_listed_and_which_are_cut(servers):
    rows = {row["value"]: row for row in servers.get(f"{QUERY}/estimates")["estimates"]}
    assert {value for value, row in rows.items() if row["listed"]} == {"weather", "lottery"}
    assert {value for value, row in rows.items() if row["cut"]} == {CUT}


def test_a_discovered_phrase_has_a_series_and_a_trend(servers):
    lines = {line["value"]: line["points"] for line in servers.get(f"{QUERY}/series")["series"]}
    assert [round(point["count"], -3) for point in lines["aurora tonight"]] == [0, 0, 1000, 1000]
    assert [round(point["count"], -3) for point in lines[CUT]] == [1000] * 4
    assert servers.get(f"{QUERY}/trends")["rising"][0]["value"] == "aurora tonight"


def test_decode_discovers_from_a_file_that_is_mostly_ignored_strings(plan, tmp_path):
    (tmp_path / "day.csv").write_text("value,count\ngoogle,9000\nTides,2000\nweather,2000\n")
    options = ("--plan", plan, "--metric", "query")
    hubbub("encode", *options, tmp_path / "day.csv", "-o", tmp_path / "day.jsonl")
    decode = ("decode", *options, tmp_path / "day.jsonl")
    assert common(hubbub_json(*decode)["estimates"]) == {"tides", "weather"}
    rows = list(csv.DictReader(io.StringIO(hubbub(*decode, "--format", "csv").stdout)))
    assert common(rows) == {"tides", "weather"}
    assert {"cut", "listed"} <= set(rows[0])
