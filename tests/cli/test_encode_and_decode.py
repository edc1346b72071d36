import json
import subprocess

import numpy as np
import pytest

from hubbub.wire import REPORTS_PATH, Envelope
from hubbub_aggregator.files import folding
from tests.support.command import hubbub, hubbub_json
from tests.support.data import external
from tests.support.mechanisms import CASES
from tests.support.plans import plan_text
from tests.support.servers import run_servers

EMOJI = "value,count\n😂,3000\n❤,1500\n🙌🏻,500\n"
# With noise from the system, a bound of 2.5 half-widths fails once in a million.
HALF_WIDTHS = 2.5


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.toml").write_text(plan_text('kind = "emoji"'))
    (tmp_path / "values.csv").write_text(EMOJI, "utf-8")
    return tmp_path


def encode(*options, source="values.csv", status=0):
    return hubbub("encode", "--metric", "m", source, "-o", "out.jsonl", *options, status=status)


def decode(*options):
    return hubbub_json("decode", "--metric", "m", "out.jsonl", *options)


def is_near(row, truth, key="count"):
    return abs(row[key] - truth) <= HALF_WIDTHS * (row["high"] - row["low"]) / 2


@pytest.mark.parametrize("per_envelope", [1, 7, 100_000])
def test_a_file_is_recovered_beside_its_idle_devices(files, per_envelope):
    encode("--idle", 2000, "--per-envelope", per_envelope)
    lines = (files / "out.jsonl").read_bytes().splitlines()
    assert len({Envelope.from_json(line).id for line in lines}) == -(-7000 // per_envelope)
    result = decode("--top", 3)
    assert result["reports"] == 7000
    assert is_near(result["active"], 5000)
    assert [row["value"] for row in result["estimates"]] == ["😂", "❤️", "🙌"]
    assert all(map(is_near, result["estimates"], (3000, 1500, 500)))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_mechanism_goes_through_files_in_every_format(files, case):
    (files / "plan.toml").write_text(plan_text(case.keys))
    (files / "values.csv").write_text(f"value,count\n{case.values[0]},400\n", "utf-8")
    np.save(files / "rows.npy", [case.values[0]] * 400)
    encode("--idle", 100, source="rows.npy" if case.kind == "vector" else "values.csv")
    options = ["--candidates", "values.csv"] if case.kind in ("text", "discover") else []
    assert decode(*options)["reports"] == 500
    is_first_of_its_kind = case.mechanism == case.metric().kind.mechanisms[0]
    for output_format in ("table", "csv") * is_first_of_its_kind:
        printed = hubbub(
            "decode", "--metric", "m", "out.jsonl", "--format", output_format, *options
        )
        assert len(printed.stdout.splitlines()) > 1


def test_lines_posted_twice_with_curl_are_counted_once(files):
    (files / "values.csv").write_text("value,count\n😂,80\n🔥,40\n", "utf-8")
    encode()
    with run_servers(files / "plan.toml", files) as servers:
        url = servers.collector_url + REPORTS_PATH
        lines = (files / "out.jsonl").read_text().splitlines() * 2
        each = [["--next", "--silent", "--noproxy", "*", "--json", line, url] for line in lines]
        answers = subprocess.check_output(["curl", *np.ravel(each)[1:]], text=True)
        servers.settle()
        result = servers.get("/v1/metrics/m/estimates", top=1)
    assert (answers.count('"accepted"'), answers.count('"repeated"')) == (120, 120)
    assert (result["reports"], result["estimates"][0]["value"]) == (120, "😂")
    assert result["estimates"][0]["unbiased"] == pytest.approx(decode()["estimates"][0]["unbiased"])


def test_a_reports_place_in_the_file_does_not_give_its_value_away(files):
    (files / "plan.toml").write_text(plan_text('kind = "flag"', 14))
    (files / "values.csv").write_text("yes\n" * 1000 + "no\n" * 1000)
    encode("--per-envelope", 1000)
    first = Envelope.from_json((files / "out.jsonl").read_bytes().splitlines()[0])
    # Five standard deviations of the hypergeometric law.
    assert abs(first.reports.count(1) - 500) < 56


@pytest.mark.parametrize("piece_bytes", [50, 4001, 1 << 25])
def test_repeated_respelled_and_foreign_lines_change_nothing(files, monkeypatch, piece_bytes):
    (files / "values.csv").write_text("value,count\n😂,150\n", "utf-8")
    encode()
    clean = decode()
    lines = (files / "out.jsonl").read_text().splitlines()
    respelled = [json.dumps(json.loads(line), sort_keys=True) for line in lines[:70]]
    foreign = lines[-1].replace('"m"', '"other"')
    content = "\r\n".join([*respelled, "", foreign, *lines[50:], *lines])
    (files / "out.jsonl").write_text(content, "utf-8-sig")
    monkeypatch.setattr(folding, "_PIECE_BYTES", piece_bytes)
    assert decode() == clean


DAMAGE = {
    "not an envelope": lambda line: line[:40],
    "not an envelope (id: String should match": lambda line: line.replace(line[7:9], "ZZ", 1),
    "made under other settings": lambda line: json.dumps(json.loads(line) | {"digest": "0" * 16}),
    "reports must be 2 bytes each": lambda line: json.dumps(json.loads(line) | {"reports": "AA=="}),
    "a report is out of range": lambda line: line[: line.rindex('":"')] + '":"//8="}',
    "sealed for a shuffler": lambda line: line.replace('"reports"', '"sealed"'),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_line_is_named(files, cause):
    encode()
    lines = (files / "out.jsonl").read_text().splitlines()
    lines[4321] = DAMAGE[cause](lines[4321])
    (files / "out.jsonl").write_text("\n".join(lines) + "\n")
    result = hubbub("decode", "--metric", "m", "out.jsonl", status=1)
    assert f"out.jsonl, line 4322: {cause}" in result.stderr


def test_a_failed_run_leaves_the_earlier_output_whole(files):
    encode()
    before = (files / "out.jsonl").read_bytes()
    (files / "values.csv").write_text(EMOJI + "🔥,lots\n", "utf-8")
    assert "values.csv, line 5: count: not a number" in encode(status=1).stderr
    assert (files / "out.jsonl").read_bytes() == before


def test_an_input_is_never_overwritten(files):
    hubbub("encode", "--metric", "m", "values.csv", "-o", "./values.csv", status=2)
    assert (files / "values.csv").read_text("utf-8") == EMOJI


def test_a_count_past_the_limit_is_refused_at_once(files):
    (files / "values.csv").write_text("value,count\n😂,1e18\n", "utf-8")
    assert "more than 999,999,999 devices" in encode(status=1).stderr


def test_invalid_values_and_rows_become_nothing_and_are_counted(files):
    (files / "values.csv").write_text(EMOJI + "hello,9\n", "utf-8")
    assert "9 of them say nothing" in encode().stderr
    (files / "plan.toml").write_text(plan_text('kind = "vector"\nsize = 2'))
    np.save(files / "rows.npy", [[1, 0], [np.nan, 0], [0, np.inf]])
    assert "The first is on row 2" in encode(source="rows.npy").stderr
    np.save(files / "rows.npy", np.zeros((3, 5)))
    assert "needs rows of 2 numbers" in encode(source="rows.npy", status=1).stderr


@pytest.mark.parametrize(
    ("name", "column", "keys"),
    [
        ("bing_queries.tsv", "query", 'kind = "text"'),
        ("fitbit_activity.csv", "total steps", 'kind = "number"\nmin = 0\nmax = 30000'),
        ("fitbit_sleep.csv", "TotalMinutesAsleep", 'kind = "number"\nmin = 0\nmax = 900'),
    ],
)
def test_published_files_load_by_column(files, name, column, keys):
    path = external(f"data/messy/{name}")
    (files / "plan.toml").write_text(plan_text(keys))
    rows = len(path.read_text("utf-8").splitlines()) - 1
    assert encode("--column", column, source=path).stderr.startswith(f"Wrote {rows:,} reports")
