"""The demo's time and memory, and 100 million reports through a two-worker Dask cluster.

Each row is one run of the `hubbub` command on the demo plan, from start to exit. Memory is the
peak of the sum over every process involved (services, pool or cluster included), sampled ten times
a second, as proportional set size where the system has it. CPU time is summed in the same way.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import HUBBUB, print_table
from hubbub_sim.demo import write_demo_plan
from tests.support.cluster import run_cluster

SAMPLE_SECONDS = 0.1
# The demo plan has three reports a device and day, so these send about 10 and 100 million.
SMALL_FLEET, LARGE_FLEET = 500_000, 5_000_000


def measure(*arguments):
    """The command's outcome, seconds, CPU seconds and megabytes. Our other children count too."""
    cpu_before, cpu, peak = _sample()[0], {}, 0
    start = time.monotonic()
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen([HUBBUB, *arguments, "--format=json"], stdout=output) as command:
            while command.poll() is None:
                seconds, memory = _sample()
                cpu, peak = cpu | seconds, max(peak, memory)
                time.sleep(SAMPLE_SECONDS)
        if command.returncode:
            sys.exit(command.returncode)
        output.seek(0)
        spent = sum(cpu.values()) - sum(cpu_before.values())
        return json.load(output), time.monotonic() - start, spent, peak / 1e6


def _sample():
    """CPU seconds by process, and bytes in all."""
    seconds, memory = {}, 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            usage = process.memory_full_info()
            memory += getattr(usage, "pss", usage.rss)
            seconds[process.pid] = sum(process.cpu_times()[:2])
    return seconds, memory


def row(work, measured, target=""):
    outcome, seconds, cpu, megabytes = measured
    scores = outcome["metrics"]
    assert all(score["reports"] == score["sent"] for score in scores)
    return {
        "Work": work,
        "Reports": f"{sum(score['reports'] for score in scores):,}",
        "Seconds": f"{seconds:.0f}",
        "CPU seconds": f"{cpu:.0f}",
        "Peak MB": f"{megabytes:,.0f}",
        "Target": target,
    }


def main():
    demo = measure("demo", "--exit", "--collector-port=0", "--aggregator-port=0")
    with tempfile.TemporaryDirectory() as folder:
        simulate = ("simulate", f"--plan={write_demo_plan(Path(folder))}", "--seed=1")
        local = measure(*simulate, f"--devices={SMALL_FLEET}")
        with run_cluster(workers=2) as cluster:
            on_dask = (*simulate, f"--scheduler={cluster.address}")
            small = measure(*on_dask, f"--devices={SMALL_FLEET}")
            large = measure(*on_dask, f"--devices={LARGE_FLEET}")
    same = "equal" if small[0]["metrics"] == local[0]["metrics"] else "DIFFERENT"
    print_table(
        [
            row("`hubbub demo`: a million devices, 7 days", demo, "about 60 s, under 2,000 MB"),
            row("`hubbub simulate`, process pool", local),
            row("The same on two Dask workers", small, f"the pool's estimates: {same}"),
            row(
                "Ten times the fleet", large, f"bounded memory: {large[3] / small[3]:.2f}× as much"
            ),
        ]
    )


if __name__ == "__main__":
    main()
