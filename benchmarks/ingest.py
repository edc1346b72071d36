"""How fast one collector process stores reports, and what overload does to its memory.

Every server is one process on loopback and commits durably; the baseline keeps SQLAlchemy's
defaults. Envelopes hold emoji reports of the default mechanism, over three segments, with a new id
each. The rate limiter is on, with a limit that is never reached. 256 senders share the machine with
the server: 4 for bulk, and 8 for the baseline, whose threads otherwise time out on SQLite's lock. A
rate is the best of three runs. "A CPU second" is the server process's own, and so leaves out
PostgreSQL's. Afterwards, the reports in the store must equal those acknowledged.

For overload, requests start at the collector's full measured rate, each on a connection of its own
and whether or not others were answered, while the collector runs for 20 ms in every 400.
"""

import itertools
import secrets
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.harness import comparison, print_table
from benchmarks.http_load import flood, request, saturate, service
from hubbub.plan import load_plan
from hubbub.wire import REPORTS_PATH, new_id
from hubbub_store import Database, backlog
from hubbub_store.serving import utc_today
from tests.support.plans import reports_of
from tests.support.postgres import Cluster, find_binaries
from tests.support.servers import envelope_of, wait_until

PLAN = """
name = "benchmark"
segments.locale = ["en", "fr"]
categories.emoji.daily_epsilon = 4
metrics.emoji = { category = "emoji", kind = "emoji", by = ["locale"] }
"""
TOKEN = secrets.token_hex(16)
RUNS = 3
RUN_SECONDS = 2
BULK_REPORTS = 100_000
OVERLOAD_SECONDS = 20


def envelopes(plan, reports, **headers):
    """A function that gives a request with a new id at each call."""
    metric = plan.metrics["emoji"]
    payload = reports_of(metric.definition, {"😂": reports}).tobytes()
    halves = []
    for locale in plan.segments["locale"]:
        envelope = envelope_of(metric, payload, utc_today(time.time), {"locale": locale})
        data = request(
            "POST", REPORTS_PATH, envelope.to_json(), Content_Type="application/json", **headers
        )
        halves.append(data.split(envelope.id.encode()))
    turns = itertools.cycle(halves)
    return lambda: new_id().encode().join(next(turns))


def collector(plan_path, url):
    options = ["--plan", plan_path, "--db", url, "--port", 0, "--rate-limit", 10**9]
    return service("hubbub_cli", "collector", *options, HUBBUB_RELAY_TOKEN=TOKEN)


class Meter:
    """Loads servers in turn, so that a busy moment on the machine falls on all alike."""

    def __init__(self):
        self.loads = {}
        self._cases = {}

    def add(self, name, target, next_request, senders, reports=1, **options):
        self._cases[name] = target, next_request, senders, reports, options
        self.loads[name] = []

    def run(self):
        for _ in range(RUNS):
            for name, (target, next_request, senders, _, options) in self._cases.items():
                load = saturate(target, next_request, senders, RUN_SECONDS, **options)
                assert set(load.statuses) == {200}, (name, load.statuses)
                self.loads[name].append(load)

    def rate(self, name, per="rate"):
        return self._cases[name][3] * max(getattr(load, per) for load in self.loads[name])

    def acknowledged(self, target):
        return sum(
            reports * load.statuses[200]
            for name, (server, _, _, reports, _) in self._cases.items()
            if server is target
            for load in self.loads[name]
        )


def throughput(plan_path, databases):
    plan, meter = load_plan(plan_path), Meter()
    single, closing = envelopes(plan, 1), envelopes(plan, 1, Connection="close")
    bulk = envelopes(plan, BULK_REPORTS, Authorization=f"Bearer {TOKEN}")
    with ExitStack() as stack:
        empty = stack.enter_context(service("benchmarks.ingest_baselines"))
        meter.add("Empty FastAPI endpoint", empty, single, 256)
        meter.add("Empty endpoint, a connection each", empty, closing, 256, keep_alive=False)
        collectors = {}
        for name, new_database in databases.items():
            orm = stack.enter_context(service("benchmarks.ingest_baselines", new_database()))
            url = new_database()
            ours = collectors[url] = stack.enter_context(collector(plan_path, url))
            meter.add(f"{name}, an ORM commit each", orm, single, 8)
            meter.add(f"{name}, Hubbub", ours, single, 256)
            meter.add(f"{name}, Hubbub, a connection each", ours, closing, 256, keep_alive=False)
            meter.add(f"{name}, Hubbub, bulk", ours, bulk, 4, BULK_REPORTS)
        meter.run()
    for url, ours in collectors.items():
        with Database.open(url) as database:
            assert held(database) == meter.acknowledged(ours)
    return meter


def held(database):
    with database.reading() as connection:
        return backlog.count_pending(connection)["emoji"]


def comparisons(meter, name):
    ours = f"{name}, Hubbub"
    for subject, reference, target in (
        (ours, f"{name}, an ORM commit each", 10),
        (ours, "Empty FastAPI endpoint", 0.6),
        (f"{ours}, a connection each", "Empty endpoint, a connection each", 0.6),
        (f"{ours}, bulk", ours, 300),
    ):
        wall, cpu = (
            meter.rate(subject, per) / meter.rate(reference, per) for per in ("rate", "cpu_rate")
        )
        yield {
            "Server": subject,
            "Against": reference,
            "Ratio": f"{wall:,.2f}×",
            "By CPU": f"{cpu:,.2f}×",
            "Target": f"{target}×",
        }


@contextmanager
def throttled(target):
    """Let the process run for a twentieth of the time, and list its sizes meanwhile."""
    sizes, done = [], threading.Event()

    def cycle():
        while not done.wait(0.02):
            sizes.append(target.megabytes())
            target.process.suspend()
            time.sleep(0.38)
            target.process.resume()

    thread = threading.Thread(target=cycle)
    thread.start()
    try:
        yield sizes
    finally:
        done.set()
        thread.join()


def overload(plan_path, url, name, next_request, reports, rate):
    with collector(plan_path, url) as ours, Database.open(url) as database:
        before = ours.megabytes()
        with throttled(ours) as sizes:
            load = flood(ours, next_request, rate / reports, OVERLOAD_SECONDS)
            stored = held(database) / reports
        wait_until(lambda: saturate(ours, next_request, 1, 0.1, keep_alive=False).statuses[200])
    offered = load.statuses.total() / OVERLOAD_SECONDS
    half, whole = max(sizes[: len(sizes) // 2]), max(sizes)
    return {
        "Overload by": name,
        "Offered over stored (target: 10×)": f"{offered / (stored / load.seconds):.0f}×",
        "MB at rest": f"{before:.0f}",
        "Peak at half time": f"{half:.0f}",
        "Peak at the end": f"{whole:.0f}",
        "Growth (target: none)": f"{whole / half - 1:.0%}",
    }


@contextmanager
def workspace():
    """The plan's path, and a function that gives the URL of a new SQLite database."""
    with tempfile.TemporaryDirectory() as name:
        plan_path = Path(name) / "plan.toml"
        plan_path.write_text(PLAN)
        yield plan_path, lambda: f"sqlite:///{name}/{secrets.token_hex(4)}.db"


def rows():
    with workspace() as (plan_path, new_sqlite):
        meter = throughput(plan_path, {"SQLite": new_sqlite})
    return [
        comparison(
            f"Durable one-report POSTs, against {words}",
            meter.rate(reference),
            meter.rate("SQLite, Hubbub"),
            "a second",
            target,
            higher_is_better=True,
        )
        for words, reference, target in (
            ("an ORM commit each", "SQLite, an ORM commit each", 10),
            ("an empty endpoint", "Empty FastAPI endpoint", 0.6),
        )
    ]


def main():
    with workspace() as (plan_path, new_sqlite), ExitStack() as stack:
        databases = {"SQLite": new_sqlite}
        if binaries := find_binaries():
            cluster = Cluster(binaries, durable=True)
            stack.callback(cluster.remove)
            databases["PostgreSQL"] = cluster.new_database

        meter = throughput(plan_path, databases)
        print_table(
            [
                {
                    "Server": case,
                    "Reports a second": f"{meter.rate(case):,.0f}",
                    "A CPU second": f"{meter.rate(case, 'cpu_rate'):,.0f}",
                }
                for case in meter.loads
            ]
        )
        print_table([row for database in databases for row in comparisons(meter, database)])

        plan = load_plan(plan_path)
        floods = {
            "Single reports": (
                envelopes(plan, 1, Connection="close"),
                1,
                meter.rate("SQLite, Hubbub, a connection each"),
            ),
            "Bulk envelopes": (
                envelopes(plan, BULK_REPORTS, Authorization=f"Bearer {TOKEN}"),
                BULK_REPORTS,
                meter.rate("SQLite, Hubbub, bulk"),
            ),
        }
        print_table([overload(plan_path, new_sqlite(), by, *how) for by, how in floods.items()])


if __name__ == "__main__":
    main()
