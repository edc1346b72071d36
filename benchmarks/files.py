"""`hubbub encode` and `hubbub decode` as whole processes, by the clock on the wall.

The input is a plain list of emoji, the mechanism is cms at ε = 4, and an envelope holds one report.
The peer does the same job in one process. Ten times the rows then shows whether files stream.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.frequency_cases import english
from benchmarks.harness import HUBBUB, PEER_PYTHON, ROOT, comparison, print_table, run_process
from hubbub.kinds.emoji import Emoji
from tests.support.plans import plan_text

ROWS = 1_000_000
LABELS = np.array(Emoji().labels)


def write_values(path, count):
    chances = np.sort(english("emoji"))[::-1][: len(LABELS)]
    picks = np.random.default_rng(0).choice(len(LABELS), count, p=chances / chances.sum())
    path.write_text("\n".join(LABELS[picks].tolist()), "utf-8")


def encode_and_decode(folder):
    (folder / "plan.toml").write_text(plan_text('kind = "emoji"\nmechanism = "cms"'))
    options = ["--plan", folder / "plan.toml", "--metric", "m"]
    reports = folder / "reports.jsonl"
    reports.unlink(missing_ok=True)
    encoded = run_process(HUBBUB, "encode", *options, folder / "values.txt", "-o", reports)
    decoded = run_process(HUBBUB, "decode", *options, reports, "--format", "json")
    assert json.loads(decoded.output)["estimates"][0]["value"] == LABELS[0]
    return encoded, decoded


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_values(folder / "values.txt", ROWS)
        (folder / "labels.txt").write_text("\n".join(LABELS), "utf-8")
        job = ROOT / "benchmarks" / "peers" / "cms_job.py"
        peer = run_process(PEER_PYTHON, job, folder / "values.txt", folder / "labels.txt")
        assert peer.output.decode().strip() == LABELS[0]
        ours = sum(step.seconds for step in encode_and_decode(folder))
    yield comparison("`encode`, then `decode`, a million emoji, cms", peer.seconds, ours, "s", 10)


def streaming():
    for count in (ROWS, 10 * ROWS):
        with tempfile.TemporaryDirectory() as name:
            write_values(Path(name) / "values.txt", count)
            steps = zip(("encode", "decode"), encode_and_decode(Path(name)), strict=True)
        cells = {step: f"{run.seconds:.2f} s, {run.peak_megabytes:.0f} MB" for step, run in steps}
        yield {"Rows": f"{count:,}", **cells}


if __name__ == "__main__":
    print_table(list(rows()))
    print_table(list(streaming()))
