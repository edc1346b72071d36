"""What an aggregator's answers cost, on 90 days of 10 segments.

Each metric has 900 sketches of 2,000 reports, drawn from a Zipf law, stored, folded and rolled up
by the servers' own code. Then `hubbub aggregator` starts, and is asked about all days. "First" is
the wall time of a question that the process has never seen. "Repeated" is the time of the same
estimates request (top 100) over that of /healthz, with one request in flight: the best of three
half-second runs of each. The last table times /healthz during a search for unlisted strings.
"""

import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import httpx
import numpy as np
import wordfreq
from sqlalchemy import func, select

from benchmarks.harness import print_table
from benchmarks.http_load import request, saturate, service
from hubbub.entropy import Entropy
from hubbub.plan import load_plan
from hubbub_aggregator.service import AggregatorSettings
from hubbub_aggregator.service.aggregator import Aggregator
from hubbub_store import Database, SketchKey, schema
from hubbub_store.sketch_key import segment_text
from hubbub_store.uploads import Upload, store_uploads

DAYS = 90
REGIONS = [f"r{number}" for number in range(10)]
REPORTS = 2000
WORDS = 100_000
METRICS = {
    "emoji": 'kind = "emoji"',
    "emoji_cms": 'kind = "emoji", mechanism = "cms"',
    "words": 'kind = "text", candidates_file = "words.txt"',
    "discovered": 'kind = "text", discover = true',
    "steps": 'kind = "number", min = 0, max = 30000',
}


def write_plan(folder, words):
    (folder / "words.txt").write_text("value\n" + "\n".join(words), encoding="utf-8")
    lines = ['name = "benchmark"', f"segments.region = {REGIONS}", "categories.c.daily_epsilon = 4"]
    lines += [
        f'metrics.{name} = {{ category = "c", by = ["region"], {keys} }}'
        for name, keys in METRICS.items()
    ]
    (folder / "plan.toml").write_text("\n".join(lines))
    return folder / "plan.toml"


def fill(aggregator, metric, values):
    """Store and fold the metric's reports. Returns what that cost."""
    database, randomizer = aggregator.database, metric.definition.randomizer
    codes = randomizer.encode([metric.kind.canonical(value) for value in values])
    law = 1 / np.arange(1, len(values) + 1)
    picks = np.random.default_rng(0).choice(
        len(values), (DAYS, len(REGIONS), REPORTS), p=law / law.sum()
    )
    entropy, folding = Entropy.stream(0), 0
    for age, by_region in enumerate(picks):
        uploads = []
        for region, chosen in zip(REGIONS, by_region, strict=True):
            day, segment = aggregator.today() - timedelta(age), segment_text({"region": region})
            key = SketchKey(metric.name, metric.definition.digest, day, segment)
            payload = randomizer.randomize(codes, chosen, entropy).tobytes()
            uploads.append(Upload(f"{metric.name}{region}".encode(), key, REPORTS, payload))
        store_uploads(database, uploads)
        began = time.process_time()
        aggregator.folder.fold_all()
        folding += time.process_time() - began
    # The first round only notes what it sees, and the second builds what has not changed since.
    for _ in range(4):
        while aggregator.rollups.step():
            pass
    with database.reading() as connection:
        stored = sum(
            connection.scalar(
                select(func.sum(func.length(table.c.counters))).filter_by(metric=metric.name)
            )
            for table in (schema.sketches, schema.rollups)
        )
    return {
        "Metric": metric.name,
        "Mechanism": metric.definition.mechanism,
        "CPU ms a fold": f"{1000 * folding / DAYS / len(REGIONS):.1f}",
        "kB a day and segment, with rollups": f"{stored / 1000 / DAYS / len(REGIONS):,.0f}",
    }


def seconds(http, path):
    began = time.monotonic()
    http.get(path).raise_for_status()
    return time.monotonic() - began


def ask(server, http, name):
    root = f"/v1/metrics/{name}"
    firsts = {
        "First (target: about 1 s)": f"{root}/estimates",
        "First, one segment": f"{root}/estimates?region={REGIONS[0]}",
        "First series": f"{root}/series",
    }
    row = {}
    for column, path in firsts.items():
        cpu = server.cpu_seconds()
        row[column] = f"{seconds(http, path):.2f} s ({server.cpu_seconds() - cpu:.2f} of CPU)"
    runs = [
        [
            saturate(server, lambda path=path: request("GET", path), 1, 0.5)
            for path in ("/healthz", f"{root}/estimates")
        ]
        for _ in range(3)
    ]
    for column, per in (("Repeated (target: 3×)", "rate"), ("Repeated, by CPU", "cpu_rate")):
        health, estimates = np.max([[getattr(load, per) for load in run] for run in runs], axis=0)
        row[column] = f"{health / estimates:.1f}×"
    return {"Metric": name, **row}


def during_a_search(http):
    waits = []
    with ThreadPoolExecutor(1) as pool:
        search = pool.submit(seconds, http, f"/v1/metrics/discovered/estimates?region={REGIONS[1]}")
        while not search.done():
            waits.append(seconds(http, "/healthz"))
            time.sleep(0.005)
    return {
        "Search": f"{search.result():.2f} s",
        "Median /healthz": f"{1000 * statistics.median(waits):.0f} ms",
        "Slowest": f"{1000 * max(waits):.0f} ms",
    }


def main():
    words = [word for word in wordfreq.top_n_list("en", 2 * WORDS) if word.isalpha()][:WORDS]
    with tempfile.TemporaryDirectory() as name:
        plan_path, url = write_plan(Path(name), words), Path(name) / "hubbub.db"
        plan = load_plan(plan_path)
        with Database.open(url) as database:
            aggregator = Aggregator(plan, database, AggregatorSettings(), time.time)
            emoji = plan.metrics["emoji"].kind.labels
            values = {"emoji": emoji, "text": words, "number": range(3000, 30_000, 100)}
            print_table([fill(aggregator, m, values[m.kind.name]) for m in plan.metrics.values()])
        with (
            service(
                "hubbub_cli", "aggregator", "--plan", plan_path, "--db", url, "--port", 0
            ) as server,
            httpx.Client(base_url=server.url, timeout=600, trust_env=False) as http,
        ):
            http.get("/v1/metrics").raise_for_status()
            print_table([ask(server, http, metric) for metric in METRICS])
            print_table([during_a_search(http)])


if __name__ == "__main__":
    main()
