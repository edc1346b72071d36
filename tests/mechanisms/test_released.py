"""What released apps and stored files rely on. Never change a figure here to make a test pass."""

from pathlib import Path

import pytest

from tests.support.command import hubbub_json
from tests.support.plans import metric_with

RELEASED = Path(__file__).parent / "released"
LISTS = [f'kind = "choice"\nvalues = {list(range(size))}' for size in (20, 2000)]
METRICS = [*LISTS, 'kind = "text"', 'kind = "number"\nmin = 0\nmax = 1']
# By epsilon, each metric's mechanism and its number of outputs.
PICKS = {
    0.5: ["projective 40", "projective 3280", "projective 2096204", "square_wave 21627"],
    1: ["projective 31", "projective 3280", "projective 2096204", "square_wave 19054"],
    2: ["rr 21", "projective 2801", "projective 2078448", "square_wave 15860"],
    4: ["rr 21", "projective 2257", "projective 1972620", "square_wave 13368"],
    8: ["rr 21", "rr 2001", "projective 16302056", "piecewise 12832"],
}


@pytest.mark.parametrize("epsilon", PICKS)
def test_auto_keeps_its_picks(epsilon):
    picks = [metric_with(keys, epsilon).definition for keys in METRICS]
    assert [f"{each.mechanism} {each.randomizer.outputs}" for each in picks] == PICKS[epsilon]


def test_a_report_file_of_the_first_release_opens_whole():
    options = ["--plan", RELEASED / "plan.toml", "--metric=m", "--top=2"]
    result = hubbub_json("decode", *options, RELEASED / "reports.jsonl")
    assert result["reports"] == 500
    counts = {row["value"]: row["unbiased"] for row in result["estimates"]}
    assert counts == pytest.approx({"😂": 288.51, "🔥": 127.46}, abs=0.01)
