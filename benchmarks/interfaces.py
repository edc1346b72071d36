"""Each kind and mechanism through each interface, for a thousand devices and for a million.

By the clock on the wall, at ε = 4 unless said. `encode`, `decode` and `simulate` (one day) are
whole processes, and files hold a report a line. "SDK" is one device's day: starting a client,
1,000 events, sealing and uploading. "HTTP" runs from the first bulk upload to the first estimates.
"Dashboard" runs from opening the metric's page in a new browser profile to its charts.
Arguments pick workloads by name.
"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import HUBBUB, print_table, run_process
from benchmarks.workloads import WORKLOADS, write_data
from hubbub import Client
from hubbub.testing import FakeCollector
from hubbub.wire import MAX_PAYLOAD_BYTES
from tests.support.browser import chromium, tab_on
from tests.support.servers import run_servers

FLEETS = (1_000, 1_000_000)


def one_devices_day(folder, value):
    start = time.perf_counter()
    options = {"state_dir": folder / "state", "consent": True, "transport": FakeCollector()}
    with Client(folder / "plan.toml", "http://127.0.0.1", **options) as client:
        for _ in range(1000):
            client.record("m", value)
        assert client.close_day() and client.flush()
    return time.perf_counter() - start


def through_servers(plan, folder, envelopes, browser):
    with run_servers(plan, folder) as servers:
        start = time.perf_counter()
        for envelope in envelopes:
            servers.post(envelope, relay=True).raise_for_status()
        servers.settle()
        servers.get("/v1/metrics/m/estimates", top=100)
        answered = time.perf_counter()
        with tab_on(browser, servers.aggregator_url) as tab:
            opened = time.perf_counter()
            tab.open("/metrics/m")
            return {"HTTP": answered - start, "Dashboard": time.perf_counter() - opened}


def measure(workload, devices, folder, browser):
    def seconds(command, *options):
        return run_process(HUBBUB, command, "--plan", folder / "plan.toml", *options).seconds

    plan = workload.write_plan(folder)
    metric = plan.metrics["m"]
    data, value = write_data(folder, metric.kind, devices)
    reports = folder / "reports.jsonl"
    encode = ["encode", "--metric=m", data, "-o", reports]
    times = {
        "SDK": one_devices_day(folder, value),
        "encode": seconds(*encode),
        "decode": seconds("decode", "--metric=m", reports),
        "simulate": seconds("simulate", f"--data=m={data}", f"--devices={devices}", "--days=1"),
    }
    seconds(*encode, "--per-envelope", MAX_PAYLOAD_BYTES // metric.definition.randomizer.width)
    return times | through_servers(plan, folder, reports.read_bytes().splitlines(), browser)


def row(workload, browser):
    fleets = []
    for devices in FLEETS:
        with tempfile.TemporaryDirectory() as folder:
            fleet = min(devices, workload.most_devices)
            fleets.append(measure(workload, fleet, Path(folder), browser))
    cells = {step: " / ".join(f"{each[step]:.1f}" for each in fleets) for step in fleets[0]}
    cells["SDK"] = f"{min(each['SDK'] for each in fleets):.3f}"
    print(workload.name, *cells.values(), sep=" | ", file=sys.stderr)
    return {"Seconds, for 1,000 / 1,000,000 devices": workload.name, **cells}


def main(names=()):
    chosen = [each for each in WORKLOADS if not names or any(name in each.name for name in names)]
    with chromium() as browser:
        print_table([row(workload, browser) for workload in chosen])


if __name__ == "__main__":
    main(sys.argv[1:])
