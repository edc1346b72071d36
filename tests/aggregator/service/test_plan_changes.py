"""Both services, restarted on one database with an edited plan."""

import time

import pytest

from hubbub.errors import FileError
from hubbub_aggregator.service.aggregator import CATALOGUE_SECONDS
from tests.support.postgres import database_url
from tests.support.servers import run_servers, scraped
from tests.support.service_plan import PLAN, write_plan

__all__ = ["database_url"]


def test_whoever_uploads_and_then_asks_finds_the_upload_counted(
    tmp_path, database_url, monkeypatch
):
    monkeypatch.setattr("hubbub_aggregator.service.aggregator.CATCH_UP_SECONDS", 30)
    monkeypatch.setattr("hubbub_aggregator.service.folding.SHORTEST_REST", 60)
    with run_servers(write_plan(tmp_path), tmp_path, database_url) as servers:
        for total in (100, 200):
            servers.upload("fruit", ["fig"] * 100)
            assert servers.get("/v1/metrics/fruit/estimates")["reports"] == total
            time.sleep(CATALOGUE_SECONDS)
        page = servers.http.get(f"{servers.aggregator_url}/metrics")
        assert scraped(page, "hubbub_folded_reports_total") == 200
        assert "hubbub_pending_reports 0.0" in page.text
        assert 0 < scraped(page, "hubbub_fold_lag_seconds") < 60


def test_older_apps_keep_being_counted_and_are_never_mixed_in(tmp_path, database_url):
    with run_servers(write_plan(tmp_path), tmp_path, database_url) as old:
        old.upload("fruit", ["apple"] * 2000, segment={"locale": "en"})
        late = old.envelope("fruit", ["apple"] * 1000, segment={"locale": "en"})

    # Apple's number now means kiwi, epsilon is lower, and the metric is no longer split.
    edited = PLAN.replace('["apple",', '["kiwi", "apple",').replace('by = ["locale"]', "")
    plan = write_plan(tmp_path, edited.replace("daily_epsilon = 4", "daily_epsilon = 3"))
    with run_servers(plan, tmp_path, database_url) as new:
        assert new.post(late, relay=True).status_code == 200
        new.upload("fruit", ["kiwi"] * 1000)
        new.settle()
        body = new.get("/v1/metrics/fruit/estimates", top=2)
    assert (body["reports"], body["epsilon"]) == (4000, 4)
    for row, (value, count) in zip(
        body["estimates"], [("apple", 3000), ("kiwi", 1000)], strict=True
    ):
        # Five standard errors: a false failure in a million seeds.
        assert (row["value"], row["unbiased"]) == (
            value,
            pytest.approx(count, abs=5 * row["stderr"]),
        )


def test_reports_made_with_another_hash_seed_are_refused(tmp_path):
    theirs = write_plan(tmp_path, PLAN.replace("rows = 16", "rows = 16, seed = 7"))
    with run_servers(write_plan(tmp_path), tmp_path) as servers:
        servers.plan = theirs
        response = servers.post(servers.envelope("query", ["news"]))
        assert (response.status_code, response.json()["reason"]) == (422, "unknown_digest")


def test_a_value_that_the_plan_dropped_is_still_listed_and_breaks_no_series(tmp_path):
    with run_servers(write_plan(tmp_path), tmp_path) as old:
        old.upload("fruit", ["apple"] * 2000 + ["fig"] * 1000)
    with run_servers(write_plan(tmp_path, PLAN.replace('"apple", ', "")), tmp_path) as new:
        new.settle()
        assert new.get("/v1/metrics/fruit/estimates")["estimates"][0]["value"] == "apple"
        assert new.get("/v1/metrics/fruit/series")["series"][0]["value"] == "fig"


def test_a_missing_candidates_file_stops_start_up_or_is_an_outage_of_its_metric(tmp_path):
    plan = write_plan(tmp_path)
    with run_servers(plan, tmp_path) as servers:
        (tmp_path / "queries.txt").unlink()
        response = servers.http.get(f"{servers.aggregator_url}/v1/metrics/query/estimates")
        assert (response.status_code, response.json()["reason"]) == (503, "bad_candidates_file")
        assert servers.get("/v1/metrics/fruit/estimates")["reports"] == 0
    with pytest.raises(FileError, match=r"queries\.txt"), run_servers(plan, tmp_path):
        pass
