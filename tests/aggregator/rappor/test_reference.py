"""Against files that Google's own client and decoder wrote."""

import csv

import numpy as np
import pytest

from hubbub.tables import read_list
from hubbub_aggregator.rappor.bloom import bloom_cells
from hubbub_aggregator.rappor.decoding import decode
from hubbub_aggregator.rappor.files import read_counts, read_map
from hubbub_aggregator.rappor.params import read_params
from hubbub_aggregator.rappor.summing import sum_reports
from tests.support.data import external

every_case = pytest.mark.parametrize("case", ["demo3", "zipf1_k128_2000cand"])


def rows_of(name):
    lines = external(f"reference/rappor/{name}").read_text("utf-8").splitlines()
    return list(csv.DictReader(lines))


def test_bloom_bits_are_those_of_the_client():
    vectors = rows_of("bloom_vectors.csv")
    assert len(vectors) == 40
    for row in vectors:
        cohort, hashes, bits = (int(row[key]) for key in ("cohort", "num_hashes", "num_bloombits"))
        cells = bloom_cells([row["value"].encode()], cohort + 1, hashes, bits)[0, -hashes:]
        assert (cells - cohort * bits).tolist() == [int(bit) for bit in row["bits"].split()]


def test_reports_are_summed_from_their_last_character():
    params = read_params(external("reference/rappor/demo3/params.csv"))
    expected = np.zeros((params.cohorts, params.bits + 1), int)
    for row in rows_of("reports_sample.csv"):
        expected[int(row["cohort"])] += [1, *map(int, reversed(row["irr"]))]
    assert (sum_reports(external("reference/rappor/reports_sample.csv"), params) == expected).all()


@every_case
def test_the_map_and_the_candidates_give_the_same_answer(case):
    folder = external(f"reference/rappor/{case}")
    params = read_params(folder / "params.csv")
    counts = read_counts(folder / "counts.csv", params)
    from_map = decode(params, counts, *read_map(folder / "map.csv", params))
    assert from_map == decode(params, counts, read_list(folder / "candidates.txt"))


@every_case
def test_estimates_are_closer_than_the_original_decoder_s_with_fewer_false_positives(case):
    folder = external(f"reference/rappor/{case}")
    params = read_params(folder / "params.csv")
    counts, candidates = read_counts(folder / "counts.csv", params), folder / "candidates.txt"
    rows = decode(params, counts, read_list(candidates)).estimates
    truth = {row["string"]: int(row["count"]) for row in rows_of(f"{case}/true_counts.csv")}
    theirs = {row["string"]: int(row["estimate"]) for row in rows_of(f"{case}/results.csv")}

    def distance(found):
        return sum(abs(found.get(value, 0) - truth.get(value, 0)) for value in {*found, *truth})

    assert distance({row.value: row.count for row in rows}) <= 0.9 * distance(theirs)
    ours = {row.value for row in rows if row.significant}
    assert len(ours - set(truth)) < len(set(theirs) - set(truth))
    assert np.mean([row.low <= truth.get(row.value, 0) <= row.high for row in rows]) >= 0.9
