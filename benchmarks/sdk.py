"""What the SDK costs the app that embeds it.

`record` is timed in CPU seconds on the calling thread, beside an enabled `logging.info` call to a
null handler, in alternating rounds; the best round of each counts. I/O is every audit event that
Python raises meanwhile, which covers files, sockets, SQLite and imports. Memory is tracemalloc's
peak. Start-up is the CPU time of a fresh interpreter, the median of alternating runs, with the
starter plan and the base install alone: the closure of the package's requirements without extras.
"""

import logging
import sys
import tempfile
import time
import tracemalloc
from importlib import metadata, resources
from pathlib import Path

import numpy as np
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import hubbub
from benchmarks.harness import print_table, run_process
from hubbub import Client
from hubbub.plan import parse_plan
from hubbub.testing import FakeCollector

EVENTS = {
    "flag": ('kind = "flag"', True),
    "choice": ('kind = "choice"\nvalues = ["bing", "duckduckgo", "google"]', "Google"),
    "emoji": ('kind = "emoji"', "🙌🏻"),
    "text": ('kind = "text"', "Weather in Lisbon"),
    "text, not ASCII": ('kind = "text"', "Café près d'ici"),
    "number": ('kind = "number"\nmin = 0\nmax = 30000', 8123),
    "joint": ('kind = "joint"\nfields = {a = ["x", "y"], b = ["u", "v"]}', {"a": "x", "b": "v"}),
    "vector of 100": ('kind = "vector"\nsize = 100', np.linspace(-1, 1, 100)),
}
CALLS = 20_000
ROUNDS = 7
STARTS = 15
START = "from hubbub import Client; c = Client(plan, url, state_dir=state, consent=True)"


def client_for(keys, folder):
    plan = f'name = "b"\n[categories.c]\ndaily_epsilon = 4\n[metrics.m]\ncategory = "c"\n{keys}'
    return Client(
        parse_plan(plan),
        "https://collector.invalid",
        state_dir=tempfile.mkdtemp(dir=folder),
        consent=True,
        background=False,
        transport=FakeCollector(),
    )


def seconds_per_call(function, *arguments, calls=CALLS):
    start = time.thread_time()
    for _ in range(calls):
        function(*arguments)
    return (time.thread_time() - start) / calls


def record_rows(folder):
    logger = logging.getLogger("host")
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.NullHandler())
    logger.propagate = False
    clients = {name: client_for(keys, folder) for name, (keys, _) in EVENTS.items()}
    # Counted apart from the timing, which an audit hook would slow, and from the first event on.
    audited = {name: client_for(keys, folder) for name, (keys, _) in EVENTS.items()}
    rows = []
    for name, (_, value) in EVENTS.items():
        rounds = [
            (
                seconds_per_call(clients[name].record, "m", value),
                seconds_per_call(logger.info, "event %s", value),
            )
            for _ in range(ROUNDS)
        ]
        ours, logged = np.min(rounds, axis=0)
        rows.append(
            {
                "`record`": name,
                "µs": f"{ours * 1e6:.2f}",
                "against `logging.info` (target: under 1)": f"{ours / logged:.2f}×",
            }
        )
    events = []
    sys.addaudithook(lambda event, arguments: events.append(event))
    for row, (name, (_, value)) in zip(rows, EVENTS.items(), strict=True):
        events.clear()
        seconds_per_call(audited[name].record, "m", value, calls=1000)
        row["I/O calls (target: 0)"] = len(events)
    return rows


def memory_rows(folder):
    client, rows, recorded = client_for(EVENTS["text"][0], folder), [], 0
    tracemalloc.start()
    for events in (1000, 1_000_000):
        for number in range(recorded, events):
            client.record("m", f"query {number}")
        recorded = events
        peak = tracemalloc.get_traced_memory()[1]
        rows.append({"different queries": f"{events:,}", "peak KiB (target: flat)": peak >> 10})
    tracemalloc.stop()
    return rows


def base_site(folder):
    """A folder of the base install alone. Extras would slow the baseline: httpx imports rich."""
    site = folder / "site"
    site.mkdir()
    (site / "hubbub").symlink_to(Path(hubbub.__file__).parent)
    for package in map(metadata.distribution, base_packages()):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            (site / name).symlink_to(package.locate_file(name))
    return site


def start_up_rows(folder):
    plan = resources.files("hubbub_cli") / "starter_plan.toml"
    cache = f"pycache_prefix={folder / 'bytecode'}"
    setup = "import os, sys; sys.dont_write_bytecode = False"
    setup += f"; sys.path.append({str(base_site(folder))!r})"

    def app(state):
        return f"plan, url, state = {str(plan)!r}, 'https://collector.invalid', {state}; {START}"

    programs = {
        "import numpy, httpx, pydantic": "import numpy, httpx, pydantic",
        "the same, and one pydantic model": "import numpy, httpx, pydantic\n"
        "class Model(pydantic.BaseModel): field: int",
        "first run": app(f"{str(folder / 'first')!r} + os.urandom(8).hex()"),
        "later run": app(repr(str(folder / "later"))),
    }
    times = [
        [
            run_process(sys.executable, "-S", "-X", cache, "-c", f"{setup}; {code}").cpu_seconds
            for code in programs.values()
        ]
        for _ in range(1 + STARTS)
    ]
    # The first round only writes the bytecode.
    seconds = np.array(times[1:])
    ratios = np.median(seconds / seconds[:, :1], axis=0)
    return [
        {
            "import, start and exit": name,
            "ms": f"{typical * 1000:.0f}",
            "ratio (target: at most 1.3)": f"{ratio:.2f}×",
        }
        for name, typical, ratio in zip(programs, np.median(seconds, axis=0), ratios, strict=True)
    ]


def required_by(package, extra=""):
    requirements = map(Requirement, metadata.requires(package) or ())
    return {
        canonicalize_name(each.name)
        for each in requirements
        if each.marker is None or each.marker.evaluate({"extra": extra})
    }


def base_packages():
    base, waiting = set(), required_by("hubbub")
    while waiting:
        base |= waiting
        waiting = set().union(*map(required_by, waiting)) - base
    return base


def install_rows():
    base = base_packages()
    servers = required_by("hubbub", "server") - required_by("hubbub")
    return [
        {
            "the base install brings": ", ".join(sorted(base)),
            "server packages (target: none)": ", ".join(sorted(base & servers)) or "none",
        }
    ]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_table(start_up_rows(folder))
        print_table(memory_rows(folder))
        print_table(record_rows(folder))
    print_table(install_rows())


if __name__ == "__main__":
    main()
