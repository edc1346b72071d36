"""Seconds until a page of the dashboard has drawn, in Chromium.

The small metric is a flag over 7 days. The large ones have 90 days × 10 segments, with 1,000
reports in each. Beside each wall time are the CPU times of the page's thread and the server.

- First visit: a new browser profile, and an aggregator that has not been asked this before.
- Next visit: the page is loaded again in the same profile.
- By a link: from another page of the dashboard.

The floor is a page that only loads the chart library and draws one bar.
"""

import tempfile
import time
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import print_table
from hubbub.plan import parse_plan
from tests.support.browser import chromium, tab_on
from tests.support.servers import run_servers

DAYS, REPORTS = 90, 1000
SEGMENTS = [f"region{number}" for number in range(10)]
PLAN = f"""
name = "benchmark"
late_days = {DAYS}
segments.region = {SEGMENTS}
categories.all.daily_epsilon = 4
metrics.flag = {{ category = "all", kind = "flag" }}
metrics.emoji = {{ category = "all", kind = "emoji", by = ["region"] }}
metrics.number = {{ category = "all", kind = "number", min = 0, max = 1e4, by = ["region"] }}
"""
PAGES = {
    "overview": "/",
    "small metric": "/metrics/flag",
    "large emoji metric": "/metrics/emoji?top=100",
    "large number metric": "/metrics/number",
    "planner": "/planner",
    "explorer": "/explorer",
}
ONE_BAR = """async (bundle) => {
  const script = Object.assign(document.createElement("script"), { src: bundle });
  await new Promise((loaded) => document.head.appendChild(script).addEventListener("load", loaded));
  const holder = document.body.appendChild(document.createElement("div"));
  await Plotly.newPlot(holder, [{ type: "bar", y: [1] }]);
}"""


def fill(servers):
    random = np.random.default_rng(0)
    emoji = np.array(servers.plan.metrics["emoji"].kind.labels, dtype=object)
    for age in range(DAYS):
        day = servers.today - timedelta(age)
        if age < 7:
            servers.upload("flag", (random.random(REPORTS) < 0.3).tolist(), day)
        for region in SEGMENTS:
            ranks = random.zipf(1.3, REPORTS) % len(emoji)
            servers.upload("emoji", emoji[ranks].tolist(), day, {"region": region})
            steps = random.gamma(3, 800, REPORTS).round(-2)
            servers.upload("number", steps.tolist(), day, {"region": region})
    servers.settle()


class Times(NamedTuple):
    page: float
    server: float
    wall: float

    def __str__(self):
        return f"{self.wall:.2f} ({self.page:.2f}, {self.server:.2f})"


class Stopwatch:
    def __init__(self, page):
        self._session = page.context.new_cdp_session(page)
        self._session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def _busy(self):
        metrics = self._session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    def _read(self):
        return np.array([self._busy(), time.process_time(), time.perf_counter()])

    def time(self, action):
        start = self._read()
        action()
        return Times(*self._read() - start)


def visits(browser, url, path):
    with tab_on(browser, url) as tab:
        # So that the page's process, whose clock is read, is there from the start.
        tab.page.goto(f"{url}/healthz")
        stopwatch = Stopwatch(tab.page)

        def load():
            tab.page.goto(f"{url}/#{path}", wait_until="domcontentloaded")
            tab.settle()

        first = stopwatch.time(load)
        tab.page.goto(f"{url}/healthz")
        again = stopwatch.time(load)
        tab.open("/nowhere")
        linked = stopwatch.time(lambda: tab.open(path))
        bundle = tab.page.locator("#plotly").get_attribute("src")
        assert not tab.page.locator(".state").count(), tab.page.inner_text(".state")
    return {"First visit": first, "Next visit": again, "By a link": linked}, bundle


def floor_times(browser, url, bundle):
    with tab_on(browser, url, bypass_csp=True) as tab:
        tab.page.goto(f"{url}/healthz")
        return Stopwatch(tab.page).time(lambda: tab.page.evaluate(ONE_BAR, bundle))


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        run_servers(parse_plan(PLAN), Path(folder)) as servers,
        chromium() as browser,
    ):
        fill(servers)
        times = {}
        for name, path in PAGES.items():
            times[name], bundle = visits(browser, servers.aggregator_url, path)
        floor = floor_times(browser, servers.aggregator_url, bundle)
    rows = [
        {"Page": name, **taken, "Over the floor": f"{taken['First visit'].wall / floor.wall:.1f}×"}
        for name, taken in times.items()
    ]
    print_table([*rows, dict.fromkeys(rows[0], "") | {"Page": "floor", "First visit": floor}])


if __name__ == "__main__":
    main()
