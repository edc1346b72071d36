"""What every benchmark shares: timing, peers in their own environment, and real data."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
PEER_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}


def cpu_seconds(work, repeats=3):
    """The least CPU time that `work()` took."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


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


def print_table(rows):
    """Print dicts with the same keys as a Markdown table, ready for the docs."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), end="\n\n", flush=True)
