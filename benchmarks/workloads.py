"""A plan and a data file for every mechanism, and for parameters that nothing was tuned on."""

from dataclasses import dataclass

import numpy as np
import wordfreq

from hubbub.kinds import Listed
from hubbub.plan import load_plan
from hubbub.tables import to_csv
from tests.support.mechanisms import CASES
from tests.support.plans import plan_text

CANDIDATES = 10_000


@dataclass(frozen=True)
class Workload:
    name: str
    keys: str
    epsilon: float = 4
    # The length of values.txt, for a choice that reads it.
    listed: int = 0
    # The simulator holds a file of vectors in memory, and limits its size.
    most_devices: int = 10**9

    def write_plan(self, folder):
        (folder / "values.txt").write_text("".join(f"v{n}\n" for n in range(self.listed)))
        (folder / "words.txt").write_text("\n".join(_words()[:CANDIDATES]), "utf-8")
        candidates = '\ncandidates_file = "words.txt"' * ('kind = "text"' in self.keys)
        (folder / "plan.toml").write_text(plan_text(self.keys + candidates, self.epsilon))
        return load_plan(folder / "plan.toml")


def write_data(folder, kind, devices):
    """A file with a row for each device, and one of its values. Labels follow Zipf's law."""
    random = np.random.default_rng(devices)
    if kind.name == "vector":
        rows = random.normal(0.5, 1, (devices, kind.size)).astype(np.float32)
        np.save(folder / "data.npy", rows)
        return folder / "data.npy", rows[0]
    if kind.name == "number":
        values = (kind.min + kind.span * random.beta(2, 5, devices)).round(2).tolist()
    else:
        labels = kind.labels if isinstance(kind, Listed) else _words()
        chances = 1 / np.arange(1, len(labels) + 1)
        picks = random.choice(len(labels), devices, p=chances / chances.sum())
        values = [labels[pick] for pick in picks]
    (folder / "data.csv").write_text(to_csv([{"value": value} for value in values]), "utf-8")
    return folder / "data.csv", values[0]


def _words():
    return wordfreq.top_n_list("en", 100_000, "large")


_LISTED = 'kind = "choice"\nvalues_file = "values.txt"'
_AT_ANY_EPSILON = {
    "emoji, auto": 'kind = "emoji"',
    "emoji, cms": 'kind = "emoji"\nmechanism = "cms"',
    "text, auto": 'kind = "text"',
    "discover, auto": 'kind = "text"\ndiscover = true',
    "number, auto": 'kind = "number"\nmin = 0\nmax = 30000',
}
WORKLOADS = [
    *(Workload(f"{case.kind}, {case.mechanism}", case.keys) for case in CASES),
    *(
        Workload(f"{name}, ε = {epsilon}", keys, epsilon)
        for name, keys in _AT_ANY_EPSILON.items()
        for epsilon in (0.5, 8)
    ),
    Workload("choice of 2, auto", _LISTED, listed=2),
    Workload("choice of 1,000,000, auto", _LISTED, listed=1_000_000),
    Workload(
        "vector of 1,000, up to 30,000 devices", 'kind = "vector"\nsize = 1000', most_devices=30_000
    ),
]
