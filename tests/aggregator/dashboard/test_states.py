"""What the pages show with no data, odd data, and no aggregator."""

import csv
import io
import re
from datetime import timedelta

from playwright.sync_api import expect

from hubbub.plan import parse_plan
from hubbub_aggregator.service import AggregatorSettings
from hubbub_sim.learning import METRIC, Course, training
from tests.support.browser import PHONE, tab_on
from tests.support.plans import plan_text
from tests.support.servers import run_servers
from tests.support.shuffling import run_chain, shuffled_plan

MARKUP = [
    "<img src=x onerror=alert(1)>",
    '<a href="x">link</a>',
    "<b>&amp;</b>",
    "=1+1",
    "@sum(a1)",
    "%{x} $x^2$",
    "__proto__",
    "w" * 30,
]


def test_a_page_fills_as_reports_arrive_and_outlasts_an_outage(browser, tmp_path):
    idle = """
        [metrics.quiet]
        category = "c"
        kind = "flag"
        [metrics.unused]
        category = "c"
        kind = "number"
        min = 0
        max = 1
    """
    plan = parse_plan(plan_text('kind = "flag"') + idle)
    with run_servers(plan, tmp_path) as servers, tab_on(browser, servers.aggregator_url) as tab:
        for path in ("/", "/metrics/m"):
            tab.open(path)
            expect(tab.card("No reports yet")).to_be_visible()
        servers.upload("m", [True] * 30)
        expect(tab.card("Not enough data")).to_contain_text("30 reports")
        servers.upload("m", [True] * 970)
        expect(tab.figure("Reports")).to_contain_text("1K")
        tab.choose("From", str(servers.today))
        for name, words in {"quiet": "Nothing stands out yet", "unused": "too few"}.items():
            servers.upload(name, [None] * 1000)
            tab.open(f"/metrics/{name}")
            expect(tab.page.get_by_role("status")).to_contain_text(words)
        tab.open("/metrics/gone")
        expect(tab.card("No such page")).to_be_visible()
        tab.assert_clean()

        tab.open("/metrics/m?from=yesterday")
        expect(tab.card("That did not load")).to_contain_text("YYYY-MM-DD")
        tab.page.context.set_offline(True)
        tab.choose("From", "")
        expect(tab.card("That did not load")).to_contain_text("cannot be reached")
        expect(tab.page.get_by_role("alert")).to_contain_text("Not up to date")
        tab.page.context.set_offline(False)
        expect(tab.figure("Reports")).to_contain_text("1K")
        expect(tab.page.get_by_role("alert")).to_have_count(0)

        edited = {"metrics": servers.get("/v1/metrics")["metrics"][1:]}
        with tab.page.expect_navigation():
            tab.page.route("**/v1/metrics", lambda route: route.fulfill(json=edited))
        expect(tab.card("No such page")).to_be_visible()


def test_discovered_strings_stay_text_in_pages_and_csv(browser, tmp_path):
    plan = parse_plan(plan_text('kind = "text"\ndiscover = true', epsilon=8))
    settings = AggregatorSettings(read_token="a-read-token-for-the-browser")
    login = {"username": "anyone", "password": settings.read_token}
    with (
        run_servers(plan, tmp_path, aggregator=settings) as servers,
        tab_on(browser, servers.aggregator_url, PHONE, http_credentials=login) as tab,
    ):
        for age in (0, 1):
            values = MARKUP * 2000 + MARKUP[age::2] * 2000
            servers.upload("m", values, day=servers.today - timedelta(age))
        tab.open("/metrics/m")
        expect(tab.figure("Reports")).to_contain_text("48K")
        tab.settle()
        shown = [row[0] for row in tab.rows("Discovered strings")]
        assert {*shown} >= {*MARKUP}
        assert {row[0] for row in tab.rows("Rising and falling")} >= {*MARKUP}
        assert not tab.overflows()

        tab.page.set_viewport_size({"width": 1400, "height": 900})
        ranking = tab.card("Discovered strings")
        expect(ranking.locator(".ytick text")).to_have_text(shown)
        for at, value in enumerate(shown):
            ranking.locator(".bars .point").nth(at).hover(force=True)
            expect(ranking.locator(".hovertext tspan").first).to_have_text(value)
        assert tab.page.locator("main img, main svg a, main b").count() == 0

        cells = {row["value"] for row in csv.DictReader(io.StringIO(tab.download()))}
        assert cells >= {f"'{value}" if value[0] in "=@" else value for value in MARKUP}
        tab.assert_clean()


def test_numbers_are_printed_to_suit_their_range(browser, tmp_path):
    vast = '[metrics.vast]\ncategory = "c"\nkind = "number"\nmin = 0\nmax = 2e12'
    plan = parse_plan(plan_text('kind = "number"\nmin = 1000\nmax = 1001', epsilon=8) + vast)
    with run_servers(plan, tmp_path) as servers, tab_on(browser, servers.aggregator_url) as tab:
        for name, value, shown in [("m", 1000.25, r"1,000\.2\d"), ("vast", 1.25e12, r"1\.2\d*T")]:
            servers.upload(name, [value] * 2000)
            tab.open(f"/metrics/{name}")
            expect(tab.figure("Mean")).to_contain_text(re.compile(f"^{shown}"))
        tab.assert_clean()


def test_a_shuffled_metric_shows_its_amplified_epsilon_and_assumptions(browser, tmp_path):
    with (
        run_chain(shuffled_plan(tmp_path, min_batch=1000), tmp_path) as chain,
        tab_on(browser, chain.servers.aggregator_url) as tab,
    ):
        chain.shufflers[0].upload([7] * 1000)
        shuffle = chain.estimates(1000)["shuffle"]
        tab.open("/metrics/serial")
        shown = float(tab.figure("After shuffling").inner_text().split()[2])
        assert shuffle["epsilon"] <= shown < 1.01 * shuffle["epsilon"] < 4
        for words in ("1,000 reports", "δ = 1e-6", shuffle["assumptions"]):
            expect(tab.card("What shuffling adds")).to_contain_text(words)
        tab.assert_clean()


def test_a_learning_curve_grows_beside_its_baselines(browser):
    with (
        training(Course(devices=2000, rounds=2)) as run,
        tab_on(browser, run.aggregator_url) as tab,
    ):
        tab.open(f"/metrics/{METRIC}")
        expect(tab.card("No round has finished")).to_be_visible()
        scores = list(run.rounds())[-1].scores
        curve = tab.card("Learning curve")
        expect(curve.locator("tbody tr")).to_have_count(2)
        expect(curve.locator(".legend li")).to_have_text(list(scores))
        expect(tab.card("Mean vector")).to_be_visible()
        tab.settle()
        tab.assert_clean()
