"""What every benchmark shares: timing, peers in their own environment, and real data."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
PEER_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
HUBBUB = Path(sys.executable).parent / "hubbub"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}


def cpu_seconds(work, repeats=3):
    """The least CPU time that `work()` took."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


class Finished(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: bytes


def run_process(*arguments):
    """Run a whole process and measure it. A new interpreter starts it, so our memory stays out."""
    launcher = [sys.executable, "-S", Path(__file__).with_name("launcher.py")]
    finished = subprocess.run(
        [*launcher, *map(str, arguments)], capture_output=True, env=os.environ | ONE_THREAD
    )
    if finished.returncode:
        sys.exit(finished.stderr.decode())
    return Finished(*json.loads(finished.stderr.splitlines()[-1]), finished.stdout)


def run_peer(script, *arguments, **arrays):
    """Run benchmarks/peers/<script>.py among the peers, and return the JSON that it prints last.

    Its first argument is the path of an .npz file that holds `arrays`.
    """
    if not PEER_PYTHON.exists():
        sys.exit("The peers are not installed: run `make peers`.")
    with tempfile.TemporaryDirectory() as folder:
        inputs = Path(folder) / "inputs.npz"
        np.savez(inputs, **arrays)
        path = ROOT / "benchmarks" / "peers" / f"{script}.py"
        output = subprocess.check_output(
            [PEER_PYTHON, path, inputs, *map(str, arguments)], env=os.environ | ONE_THREAD
        )
    return json.loads(output.splitlines()[-1])


def external(relative):
    """The path below $HUBBUB_DATA, or None, with a word on why, where it is absent."""
    path = Path(os.environ.get("HUBBUB_DATA", "")) / relative
    if "HUBBUB_DATA" in os.environ and path.exists():
        return path
    print(f"Skipped: set HUBBUB_DATA to a folder that holds {relative}", file=sys.stderr)
    return None


def comparison(work, peer, ours, unit, target=None, higher_is_better=False):
    """One row of `make bench`. The ratio is in our favour above 1, and `target` is its least."""
    ratio = ours / peer if higher_is_better else peer / ours
    verdict = "" if target is None else f"{target:.3g}×: {'met' if ratio >= target else 'MISSED'}"
    return {
        "Work": work,
        "Peer": f"{rounded(peer)} {unit}".strip(),
        "Hubbub": f"{rounded(ours)} {unit}".strip(),
        "Ratio": f"{rounded(ratio)}×",
        "Target": verdict,
    }


def rounded(number):
    """Three significant digits, with no exponent."""
    return f"{float(f'{number:.3g}'):,.10g}"


def print_table(rows):
    """Print dicts with the same keys as a Markdown table, ready for the docs."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), end="\n\n", flush=True)
