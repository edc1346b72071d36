"""CPU time from folded counters to estimates, against pure-ldp, the fastest peer at it.

    python -m benchmarks.decoding

There are 100,000 reports at epsilon 4. The peer gives each value's unbiased count. Hubbub also
denoises and tests every value, and lists the top 100. Both have built their tables beforehand.
The peer's sketches would take minutes and 10 GB, so a part of their work is timed and scaled.
The second table has other sizes, with a million reports, and times the first question too.
"""

import sys
import tracemalloc
from functools import partial

import numpy as np

from benchmarks.frequency_cases import Survey, english
from benchmarks.harness import comparison, cpu_seconds, print_table, rounded, run_peer, run_process
from hubbub_aggregator.frequencies import estimate

MOST_MEGABYTES = 1000
CASES = {
    "words": ("Decode 100,000 words", 10, "words", "auto", "choice"),
    "cms": ("Decode cms k 65,536, 2,600 emoji", 30, "emoji", "cms", "choice", "rows = 65536"),
    "hcms": (
        "Decode hcms 1,024 × 32,768, 100,000 words",
        *(30, "words", "hcms", "text", "rows = 1024, buckets = 32768"),
    ),
}
OTHER_SIZES = [
    *((size, "auto", "choice", epsilon) for size in (2, 1_000_000) for epsilon in (0.5, 8)),
    *((1_000_000, "auto", "text", epsilon) for epsilon in (0.5, 4, 8)),
    (100_000, "cms", "text", 4),
    (20_000, "rappor", "text", 4),
]


def decoding(survey, chances, devices):
    _, sketch = survey.day(chances, devices, seed=0)
    return partial(estimate, survey.question(sketch, top=100))


def decoding_of(case):
    _, _, data, *metric = CASES[case]
    return decoding(Survey(len(english(data)), *metric), english(data), 100_000)


def rows():
    words = np.random.default_rng(0).choice(100_000, 100_000, p=english("words"))
    peer = run_peer("decoding", words=words)
    found = [
        comparison(work, peer[case], cpu_seconds(decoding_of(case)), "s", target)
        for case, (work, target, *_) in CASES.items()
    ]
    peak = run_process(sys.executable, "-m", "benchmarks.decoding", "hcms").peak_megabytes
    verdict = "met" if peak < MOST_MEGABYTES else "MISSED"
    memory = {
        "Work": "Decode hcms, peak memory of the process",
        "Peer": "not run",
        "Hubbub": f"{rounded(peak)} MB",
        "Ratio": "",
        "Target": f"under {MOST_MEGABYTES:,} MB: {verdict}",
    }
    return [*found, memory]


def other_size(size, mechanism, kind, epsilon):
    chances = 1 / np.arange(1, size + 1)
    survey = Survey(size, mechanism, kind, epsilon=epsilon)
    work = decoding(survey, chances / chances.sum(), 1_000_000)
    first, later = cpu_seconds(work, 1), cpu_seconds(work, 1)
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return {
        "Values": f"{size:,}",
        "Metric": f"{kind}, {survey.definition.mechanism}",
        "ε": epsilon,
        "First question": f"{rounded(first)} s",
        "Later ones": f"{rounded(later)} s",
        "Their working memory": f"{rounded(peak / 1e6)} MB",
    }


if __name__ == "__main__":
    if sys.argv[1:]:
        decoding_of(sys.argv[1])()
    else:
        print_table(rows())
        print_table([other_size(*case) for case in OTHER_SIZES])
