"""The published test vectors hold for the SDK, and for a port written from the manual alone."""

import hashlib
import json
import math
import re

import pytest

from hubbub.definition import Definition
from hubbub.wire import Envelope
from tests.support.mechanisms import CASES
from tests.support.pages import ROOT
from tests.support.plans import metric_with

DOCS = ROOT / "docs"
PAGE = (DOCS / "wire-format.md").read_text("utf-8")
VECTORS = json.loads((DOCS / "wire-vectors.json").read_text("utf-8"))
DEFINED_BY_CODE = ("laplace", "gaussian", "privunit", "prefix", "sfp")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_reports_mean_what_was_published(case):
    """A change here would misread released apps. It needs a new mechanism version."""
    vector, definition = VECTORS[str(case)], case.metric().definition
    assert (definition.to_json(), definition.digest) == (vector["definition"], vector["digest"])
    assert hashlib.sha256(vector["definition"].encode()).hexdigest()[:16] == vector["digest"]
    randomizer = definition.randomizer
    codes = randomizer.encode(vector["values"])
    for report, expected in vector["reports"].items():
        reports = randomizer.split(bytes.fromhex(report))
        assert randomizer.well_formed(reports).tolist() == [True]
        found = [randomizer.log_probability(codes, pick, reports)[0] for pick in range(3)]
        assert found == pytest.approx(expected, abs=1e-6)


def test_the_example_envelope_is_written_as_the_sdk_writes_it():
    [example] = re.findall(r'^\{"id".*', PAGE, re.MULTILINE)
    envelope = Envelope.from_json(example)
    assert envelope.to_json().decode() == example
    assert envelope.digest == VECTORS["emoji-projective"]["digest"]


def test_the_table_of_spellings_is_true():
    rows = re.findall(r'^\| `(\w+)` \| (`".*) \| `(".*")` \|$', PAGE, re.MULTILINE)
    assert len(rows) == 4
    for kind, spellings, canonical in rows:
        for spelling in json.loads(f"[{spellings.replace('`', '')}]"):
            assert metric_with(f'kind = "{kind}"').kind.canonical(spelling) == json.loads(canonical)


def little(raw):
    return int.from_bytes(raw, "little")


class Port:
    """The law of each mechanism in the manual's table, with none of Hubbub's arithmetic."""

    def __init__(self, vector):
        self.definition = json.loads(vector["definition"])
        self.epsilon = self.definition["epsilon_units"] / 1e6
        self.given = self.definition["settings"] | vector["parameters"]
        self.list = [None, *getattr(Definition.from_json(vector["definition"]).kind, "labels", ())]

    def boost(self, outputs, favoured, is_favoured):
        extra = favoured * math.expm1(self.epsilon)
        chance = extra / (extra + outputs)
        return math.log((1 - chance) / outputs + is_favoured * chance / favoured)

    def rate(self, x):
        rates = (math.ceil(2**k / (1 + math.exp(x))) / 2**k for k in range(1, 64))
        return next(r for r in rates if math.log((1 - r) / r) >= 0.9975 * x)

    def bucket(self, value, row, buckets):
        if value is None:
            return 0
        seed = self.given["seed"].to_bytes(8, "little")
        key = little(hashlib.sha256(seed + value.encode()).digest()[:8])
        multiplier = little(hashlib.shake_128(seed).digest(8 * row + 8)[-8:]) | 1
        return 1 + (key * multiplier % 2**64 // 2**32) * (buckets - 1) // 2**32

    def flipped(self, differences, length, rate):
        flips = differences.bit_count()
        return flips * math.log(rate) + (length - flips) * math.log(1 - rate)

    def rr(self, value, report):
        return self.boost(len(self.list), 1, little(report) == self.list.index(value))

    def unary(self, value, report):
        others = little(report) & ~(1 << self.list.index(value))
        return self.flipped(others, len(self.list) - 1, self.rate(self.epsilon)) - math.log(2)

    def projective(self, value, report):
        points, hyperplane = self.given["points"], self.given["hyperplane"]
        row, point = divmod(little(report), points)
        is_text = self.definition["kind"] == "text"
        rows = max(8, 2**21 // points) if is_text else 1
        number = self.bucket(value, row, points) if is_text else self.list.index(value)
        is_favoured = (point - number) % points in hyperplane
        return self.boost(points, len(hyperplane), is_favoured) - math.log(rows)

    def cms(self, value, report):
        buckets = self.given["buckets"]
        differences = little(report[2:]) ^ 1 << self.bucket(value, little(report[:2]), buckets)
        rate = self.rate(self.epsilon / 2)
        return self.flipped(differences, buckets, rate) - math.log(self.given["rows"])

    def hcms(self, value, report):
        cell, sign = divmod(little(report), 2)
        row, column = divmod(cell, buckets := self.given["buckets"])
        parity = (column & self.bucket(value, row, buckets)).bit_count() % 2
        return self.boost(2, 1, sign == parity) - math.log(self.given["rows"] * buckets)

    def rappor(self, value, report):
        bits, hashes = self.given["bits"], self.given["hashes"]
        md5 = hashlib.md5(little(report[:2]).to_bytes(4, "big") + (value or "").encode()).digest()
        differences = little(report[2:]) ^ sum({1 << byte % bits for byte in md5[:hashes]})
        rate = self.rate(self.epsilon / (2 * hashes))
        return self.flipped(differences, bits, rate) - math.log(self.given["cohorts"])

    def square_wave(self, value, report, centred=False):
        window, output = self.given["window"], little(report)
        idle = 12_601 if centred else 12_600 + window
        low, high = (self.definition["values"][end] for end in ("min", "max"))
        start = idle if value is None else round(12_600 * (value - low) / (high - low))
        if centred and value is not None:
            start = min(max(start - window // 2, 0), idle - window)
        merged = window if output == idle else 1
        is_favoured = start <= output < start + window
        return self.boost(idle + window, window, is_favoured) + math.log(merged)

    piecewise = square_wave

    def bipartite(self, value, report):
        return self.square_wave(value, report, centred=True)


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.mechanism not in DEFINED_BY_CODE], ids=str
)
def test_the_manual_is_enough_for_a_port(case):
    vector = VECTORS[str(case)]
    law = getattr(Port(vector), case.mechanism)
    for report, expected in vector["reports"].items():
        found = [law(value, bytes.fromhex(report)) for value in vector["values"]]
        assert found == pytest.approx(expected, abs=1e-6)
