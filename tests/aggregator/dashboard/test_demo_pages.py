"""Every page, in Chromium, against the demo."""

import csv
import io
import re
import tomllib

import httpx
import pytest
from playwright.sync_api import expect

from hubbub_sim.demo import running_demo
from hubbub_sim.fleet import Fleet
from hubbub_sim.pipelines import RemotePipeline
from hubbub_sim.simulation import Simulation
from tests.support.browser import DESKTOP, PHONE, tab_on

DAYS = 7


@pytest.fixture(scope="module")
def demo():
    with running_demo(DAYS) as demo:
        with RemotePipeline(demo.plan, demo.services) as pipeline:
            fleet = Fleet(demo.plan, 20_000)
            Simulation(fleet, pipeline, DAYS, seed=1, truth_path=demo.truth).run()
        yield demo


@pytest.fixture(scope="module")
def shared_tab(demo, browser):
    with tab_on(browser, demo.services.aggregator) as tab:
        yield tab


@pytest.fixture
def tab(shared_tab):
    shared_tab.page.set_viewport_size(DESKTOP)
    shared_tab.page.emulate_media(color_scheme="light")
    shared_tab.complaints.clear()
    shared_tab.open("/nowhere")
    yield shared_tab
    shared_tab.assert_clean()


def ask(tab, path, **parameters):
    return httpx.get(f"{tab.url}/v1/{path}", params=parameters, timeout=120, trust_env=False).json()


def number(text):
    return float(re.search(r"[\d.]+", text.replace(",", ""))[0])


def test_every_page_draws_and_fits_a_phone(demo, tab):
    tab.page.set_viewport_size(PHONE)
    links = tab.page.get_by_role("navigation").get_by_role("link").all()
    assert len(links) == len(demo.plan.metrics) + 3
    for link in links:
        link.click()
        expect(tab.page.get_by_role("heading", level=1)).to_have_text(link.inner_text())
        tab.settle()
        assert tab.page.locator("hubbub-chart svg").count(), link.inner_text()
        assert not tab.page.locator(".state").count(), link.inner_text()
        assert not re.search(r"\b(NaN|undefined|null)\b", tab.page.inner_text("main"))
        assert not tab.overflows(), link.inner_text()
        tab.page.locator("hubbub-chart").last.hover()


def test_the_overview_counts_reports_and_explains_budgets(tab):
    tab.open("/")
    listed = [(metric["name"], metric["reports"]) for metric in ask(tab, "metrics")["metrics"]]
    assert [(row[0], number(row[3])) for row in tab.rows("Metrics")] == listed
    assert tab.card("Reports by day").locator(".bars .point").count() == DAYS
    health = tab.card("health").inner_text()
    for words in ("steps 25%", "ε = 2", "ε = 60", "ε = 180", "at most 88.1% sure"):
        assert words in health


def test_a_ranking_shows_the_estimates_beside_the_truth(tab):
    tab.open("/metrics/emoji")
    expected = ask(tab, "metrics/emoji/estimates", top=15)["estimates"]
    rows = tab.rows("Most common")
    assert [row[0] for row in rows] == [row["value"] for row in expected]
    _, share, true_share, *_ = rows[0]
    assert number(share) == pytest.approx(100 * expected[0]["share"], rel=0.005)
    assert number(true_share) == pytest.approx(number(share), rel=0.15)
    ranking = tab.card("Most common")
    assert ranking.locator(".errorbar").count() == 15
    assert ranking.locator(".shapelayer path").count() == 1, "the noise floor"
    assert tab.card("By locale").locator("hubbub-chart").count() >= 3
    assert len(tab.rows("Shares day by day")) == DAYS


def test_filters_live_in_the_url_and_reach_the_csv(tab):
    last = ask(tab, "metrics")["metrics"][0]["days"][-1]["day"]
    tab.open("/metrics/emoji")
    tab.choose("locale", "fr")
    tab.choose("From", last)
    assert tab.page.url.endswith(f"#/metrics/emoji?locale=fr&from={last}")
    tab.page.reload()
    tab.settle()
    expected = ask(tab, "metrics/emoji/estimates", locale="fr", top=0, **{"from": last})
    values = [row["value"] for row in expected["estimates"]]
    assert [row[0] for row in tab.rows("Most common")] == values[:15]
    assert [row["value"] for row in csv.DictReader(io.StringIO(tab.download()))] == values


def test_strings_are_discovered_and_one_is_rising(tab):
    tab.open("/metrics/new_query")
    assert tab.rows("Discovered strings")
    assert "rising" in tab.rows("Rising and falling")[0][1]


def test_numbers_and_joint_tables_show_their_truth(tab):
    tab.open("/metrics/sleep")
    _, median, _, true_median = next(row for row in tab.rows("Quantiles") if row[0] == "50%")
    assert number(median) == pytest.approx(number(true_median), rel=0.1)
    for column in (1, 3):
        shares = [number(row[column]) for row in tab.rows("Histogram")]
        assert sum(shares) == pytest.approx(100, abs=1)
    tab.open("/metrics/habits")
    cells = [cell for row in tab.rows("sleep by activity") for cell in row[1:]]
    assert sum(number(cell.split("truth")[1]) for cell in cells) == pytest.approx(100, abs=1)


def test_the_planner_says_when_a_fleet_is_too_small(tab):
    tab.open("/planner")
    expect(tab.page.locator(".notice")).to_contain_text("This will work")
    local, shuffled, central = (number(row[2]) for row in tab.rows("Local, shuffled and central"))
    assert local > shuffled > central
    tab.press("Devices", "Home")
    expect(tab.page.locator(".notice")).to_contain_text("This fleet is too small")
    assert "devices=100" in tab.page.url
    kinds = tab.page.get_by_role("option").evaluate_all("options => options.map(o => o.value)")
    for kind in kinds:
        tab.choose("What you collect", kind)
        (entry,) = tomllib.loads(tab.page.inner_text("pre"))["metrics"].values()
        assert tab.rows("Mechanisms")[0][0] == f"{entry['mechanism']} recommended"


def test_the_explorers_sliders_run_the_experiments_again(tab):
    tab.open("/explorer")
    before = number(tab.figure("Error, local").inner_text())
    tab.press("ε", "Home")
    assert number(tab.figure("Error, local").inner_text()) > 5 * before
    tab.press("Events counted", "End")
    assert "clipping.limit=16" in tab.page.url
    tab.press("Asks", "End")
    shown = [number(tab.figure(name).inner_text()) for name in ("Answered", "Refused", "Spent")]
    assert shown == [40, 460, 4]


def test_charts_follow_the_colour_scheme(tab):
    tab.open("/metrics/voice_search")
    paper = tab.page.locator("hubbub-chart svg").first
    expect(paper).to_have_css("background-color", "rgb(255, 255, 255)")
    tab.page.emulate_media(color_scheme="dark")
    expect(paper).to_have_css("background-color", "rgb(26, 28, 37)")


def test_the_keyboard_reaches_a_charts_numbers(tab):
    tab.page.get_by_role("link", name="search_engine").press("Enter")
    expect(tab.page.locator("main")).to_be_focused()
    tab.settle()
    stops = []
    while "SUMMARY" not in stops and len(stops) < 10:
        tab.page.keyboard.press("Tab")
        stops.append(tab.page.evaluate("document.activeElement.tagName"))
    assert stops == ["SELECT", "SELECT", "SELECT", "A", "SUMMARY"]
    tab.page.keyboard.press("Enter")
    expect(tab.card("Most common").get_by_role("rowheader", name="Google")).to_be_visible()
