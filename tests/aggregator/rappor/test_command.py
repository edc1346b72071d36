"""`hubbub rappor` on files that the test writes in Google's formats."""

import csv
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from tests.support.command import hubbub
from tests.support.frequencies import RARELY, names

BITS, HASHES, COHORTS = 32, 2, 8
ZERO_RATE, ONE_RATE = 0.1875, 0.8125
TRUTH = {"Café": 5000, "a, b": 3000, "=1+1": 2000, "unlisted": 2000}
CANDIDATES = ["Café", "café", "a, b", "=1+1", *names(300)]
DECODE = "decode --params params.csv --counts counts.csv --format json --top 0"


def bloom(value, cohort):
    digest = hashlib.md5(cohort.to_bytes(4, "big") + value.encode()).digest()
    return [byte % BITS for byte in digest[:HASHES]]


def write(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture(scope="module")
def collection():
    random = np.random.default_rng(0)
    values = np.repeat(list(TRUTH), list(TRUTH.values())).tolist()
    cohorts = random.integers(COHORTS, size=len(values))
    rates = np.full((len(values), BITS), ZERO_RATE)
    for row, value, cohort in zip(rates, values, cohorts.tolist(), strict=True):
        row[bloom(value, cohort)] = ONE_RATE
    return cohorts, random.random(rates.shape) < rates


@pytest.fixture(autouse=True)
def files(collection, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohorts, bits = collection
    write("params.csv", ["khmpqf", [BITS, HASHES, COHORTS, 0.125, 0.875, 1 / 6]])
    write(
        "counts.csv",
        [[(cohorts == c).sum(), *bits[cohorts == c].sum(axis=0)] for c in range(COHORTS)],
    )
    Path("candidates.txt").write_text("\n".join(CANDIDATES), "utf-8")
    write(
        "map.csv",
        [
            [value, *(c * BITS + bit + 1 for c in range(COHORTS) for bit in bloom(value, c))]
            for value in CANDIDATES[:20]
        ],
    )


def write_reports(collection, count=None):
    cohorts, bits = (part[:count] for part in collection)
    strings = [bytes(row[::-1] + np.uint8(48)).decode() for row in bits]
    rows = [("c", cohort, "", "", irr) for cohort, irr in zip(cohorts, strings, strict=True)]
    write("reports.csv", [("client", "cohort", "bloom", "prr", "irr"), *rows])


def run(arguments, status=0):
    return hubbub("rappor", *arguments.split(), status=status)


def decoded(arguments="--candidates candidates.txt"):
    return json.loads(run(f"{DECODE} {arguments}").stdout)


def edit(name, change):
    Path(name).write_text(change(Path(name).read_text("utf-8")), "utf-8")


def test_sum_writes_the_counts_file(collection):
    write_reports(collection)
    assert run("sum --params params.csv reports.csv").stdout == Path("counts.csv").read_text()
    run("sum --params params.csv reports.csv reports.csv -o twice.csv")
    once, twice = (np.loadtxt(name, delimiter=",") for name in ("counts.csv", "twice.csv"))
    assert (twice == 2 * once).all()


@pytest.mark.parametrize("source", ["--candidates candidates.txt", "--map map.csv"])
def test_decode_finds_the_candidates_exactly_as_spelled(source):
    body = decoded(source)
    assert (body["reports"], body["epsilon"]) == (12_000, pytest.approx(5.8653, abs=1e-4))
    assert [row["value"] for row in body["estimates"][:3]] == ["Café", "a, b", "=1+1"]
    for row in body["estimates"]:
        assert abs(row["unbiased"] - TRUTH.get(row["value"], 0)) < RARELY * row["stderr"]


def test_the_results_file_holds_every_significant_value_whatever_is_printed():
    body = decoded("--candidates candidates.txt --top 1 --results results.csv")
    header, *rows = csv.reader(Path("results.csv").read_text("utf-8").splitlines())
    assert ",".join(header) == (
        "string,estimate,std_error,proportion,prop_std_error,prop_low_95,prop_high_95"
    )
    assert [row[0] for row in rows[:3]] == ["Café", "a, b", "'=1+1"]
    (first,) = body["estimates"]
    assert int(rows[0][1]) == round(first["count"])
    assert float(rows[0][5]) < float(rows[0][3]) < float(rows[0][6])


def test_a_filter_of_one_bit_is_a_boolean():
    write("params.csv", ["khmpqf", [1, 1, 2, 0.25, 0.75, 0]])
    write("counts.csv", [[4000, 1400], [6000, 2100]])
    rows = decoded("")["estimates"]
    assert [(row["value"], row["unbiased"]) for row in rows] == [("FALSE", 8000), ("TRUE", 2000)]
    assert rows[0]["stderr"] == rows[1]["stderr"] == pytest.approx(86.6, abs=0.1)


def test_empty_cohorts_are_left_out():
    edit("counts.csv", lambda text: "0," * BITS + "0\n" + text.split("\n", 1)[1])
    assert [row["value"] for row in decoded()["estimates"][:3]] == ["Café", "a, b", "=1+1"]


@pytest.mark.parametrize("reports", [0, 1])
def test_too_few_reports_give_no_ranking(collection, reports):
    write_reports(collection, reports)
    run("sum --params params.csv reports.csv -o counts.csv")
    body = decoded()
    assert (body["reports"], body["enough_data"], body["estimates"]) == (reports, False, [])


RESAVED = {
    "semicolons": lambda text: text.replace(",", ";").replace("a; b", "a, b").replace(".", ","),
    "title": lambda text: f"Collection 7\n\n{text}",
    "empty rows": lambda text: text.replace("\n", "\n,,\n\n", 2),
    "spaces": lambda text: text.replace(",1", ", 1"),
    "empty columns": lambda text: text.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("change", RESAVED.values(), ids=RESAVED)
def test_files_as_spreadsheets_save_them_give_the_same_result(collection, change):
    write_reports(collection, 200)
    before = decoded("--map map.csv"), run("sum --params params.csv reports.csv").stdout
    for name in ("params.csv", "counts.csv", "map.csv", "reports.csv"):
        edit(name, change)
    assert (decoded("--map map.csv"), run("sum --params params.csv reports.csv").stdout) == before


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("params.csv", lambda text: text.replace("32", "31.5"), "line 2: k must be a whole"),
        ("params.csv", lambda text: text.replace("0.875", "nan"), "q must be a number from 0 to 1"),
        ("params.csv", lambda text: text.replace("0.875", "0.125"), "p below q"),
        ("params.csv", lambda text: text.replace(",f", ",g"), 'no column is named "f"'),
        ("params.csv", lambda text: text + "1,1,1,0,1,0\n", "line 3: a second row"),
        ("params.csv", lambda text: text.replace("32", "16"), "k + 1 = 17 cells, not 33"),
        ("params.csv", lambda text: text.replace(",8,", ",1000000,"), "k × m may be at most"),
        ("counts.csv", lambda text: text.split("\n", 1)[1], "7 rows of counts for m = 8"),
        ("counts.csv", lambda text: text + text, "line 9: more rows than"),
        ("counts.csv", lambda text: text.replace(",", ",-", 1), "line 1: cell 2 must be a whole"),
        ("counts.csv", lambda text: text.replace(",", ",99", 1), "counted more often than"),
        ("map.csv", lambda text: text.replace(",", ",99", 1), "outside its cohort"),
        ("map.csv", lambda text: text.replace("v1,", "v0,"), "other bits in an earlier row"),
        ("map.csv", lambda text: "", "no candidates"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(name, change, message):
    edit(name, change)
    assert message in run(f"{DECODE} --map map.csv", status=1).stderr


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (f"c,8,,,{'0' * BITS}", "cohort must be a whole number from 0 to 7"),
        (f"c,-1,,,{'0' * BITS}", "cohort must be"),
        ("c,0,,,101", "leading zeros"),
        (f"c,0,,,{'2' * BITS}", "each 0 or 1"),
        ("c,0", "irr must be"),
    ],
)
def test_a_wrong_report_is_refused_by_its_line_and_nothing_is_written(collection, row, message):
    write_reports(collection, 5)
    edit("reports.csv", lambda text: f"{text}{row}\n")
    result = run("sum --params params.csv reports.csv -o out.csv", status=1)
    assert not Path("out.csv").exists()
    assert "reports.csv, line 7" in result.stderr
    assert message in result.stderr


def test_an_input_is_never_overwritten():
    before = Path("map.csv").read_bytes()
    assert "also an input" in run(f"{DECODE} --map map.csv --results ./map.csv", 2).stderr
    assert Path("map.csv").read_bytes() == before


def test_decode_needs_one_list_of_candidates():
    for arguments in ("", "--map map.csv --candidates candidates.txt"):
        assert "either --candidates or --map" in run(f"{DECODE} {arguments}", 2).stderr
