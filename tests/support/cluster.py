"""A Dask scheduler and its workers, as processes on loopback."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@contextmanager
def run_cluster(workers=2):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        card = folder / "scheduler.json"

        def start(role, *options):
            command = [sys.executable, "-m", "dask", role, f"--scheduler-file={card}", *options]
            command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port=0")
        one_thread = ("--nthreads=1", "--no-nanny", f"--local-directory={folder}")
        started = [start("worker", *one_thread) for _ in range(workers)]
        while not (card.exists() and card.read_text().endswith("}")):
            assert scheduler.poll() is None, "the Dask scheduler did not start"
            time.sleep(0.05)
        yield Cluster(json.loads(card.read_text())["address"], scheduler, started)
