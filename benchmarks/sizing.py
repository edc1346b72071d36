"""What one report costs each part of a deployment, and so what a billion devices would.

One collector, one aggregator and a durable PostgreSQL that already holds a million receipts take
single emoji reports over 30 segments, each on a connection of its own, for ten seconds. Each part's
CPU time, up to the last fold, is divided by the reports. The fleet's figures are that cost
multiplied out, for evenly spread traffic: they are not measured.
"""

import sys
import time
from contextlib import ExitStack

import httpx
import psutil
import psycopg

from benchmarks.harness import print_table
from benchmarks.http_load import saturate, service
from benchmarks.ingest import PLAN, collector, envelopes, workspace
from hubbub.plan import load_plan
from hubbub_aggregator.service.retention import RECEIPT_GRACE_DAYS
from tests.support.postgres import Cluster, find_binaries
from tests.support.servers import wait_until

SEGMENTS = 30
RECEIPTS = 1_000_000
SECONDS = 10
REPORTS_A_DAY = 3_000_000_000


def tree_cpu_seconds(pid):
    """Of a process and its children, living or ended."""
    parent = psutil.Process(pid)
    return sum(sum(process.cpu_times()[:4]) for process in (parent, *parent.children()))


def add_receipts(url):
    """Returns the bytes that each takes, with its index."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(
            "INSERT INTO receipts SELECT current_date, decode(md5(n::text), 'hex')"
            " FROM generate_series(1, %s) AS n",
            [RECEIPTS],
        )
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")
        [size] = connection.execute("SELECT pg_total_relation_size('receipts')").fetchone()
    return size / RECEIPTS


def main():
    with workspace() as (plan_path, _), ExitStack() as stack:
        locales = [f"l{number}" for number in range(SEGMENTS - 1)]
        plan_path.write_text(PLAN.replace('["en", "fr"]', str(locales)))
        plan = load_plan(plan_path)
        cluster = Cluster(find_binaries() or sys.exit("PostgreSQL is not installed."), durable=True)
        stack.callback(cluster.remove)
        url = cluster.new_database()
        front = stack.enter_context(collector(plan_path, url))
        back = stack.enter_context(
            service("hubbub_cli", "aggregator", "--plan", plan_path, "--db", url, "--port", 0)
        )
        receipt_bytes = add_receipts(url)
        http = stack.enter_context(httpx.Client(base_url=back.url, timeout=60, trust_env=False))

        parts = {"Collectors": front.process, "PostgreSQL": cluster, "Aggregators": back.process}
        before = {name: tree_cpu_seconds(part.pid) for name, part in parts.items()}
        single = envelopes(plan, 1, Connection="close")
        reports = saturate(front, single, 256, SECONDS, keep_alive=False).statuses[200]
        time.sleep(2)
        wait_until(lambda: http.get("/v1/metrics").json()["pending"] == 0)
        costs = {
            name: (tree_cpu_seconds(part.pid) - before[name]) / reports
            for name, part in parts.items()
        }

    kept_days = plan.late_days + RECEIPT_GRACE_DAYS + 1
    rows = [
        (name, f"{cost * 1e6:.0f} µs of CPU", f"{cost * REPORTS_A_DAY / 86_400:.1f} cores")
        for name, cost in costs.items()
    ]
    terabytes = receipt_bytes * REPORTS_A_DAY * kept_days / 1e12
    rows.append(
        (f"Receipts, {kept_days} days", f"{receipt_bytes:.0f} bytes", f"{terabytes:.1f} TB")
    )
    header = ("Part", "One report", f"{REPORTS_A_DAY:,} reports a day")
    print_table([dict(zip(header, row, strict=True)) for row in rows])


if __name__ == "__main__":
    main()
