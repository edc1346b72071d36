import pytest

from hubbub.errors import PlanError
from hubbub_aggregator import discovery
from hubbub_aggregator.question import Question
from tests.support.discovery import SHORT, assert_found, discovering, rows_of, sketch_of


def test_strings_of_any_script_are_found_with_no_list():
    held = [
        "aurora tonight",
        "コロナウイルス",
        "погода москва",
        "ไวรัสโคโรนา",
        "😂🎉",
        "x",
        "=sum(a1)",
    ]
    counts = dict.fromkeys([*held, "9f86d081884c7d659a2feaa0c55ad015", "玡齪边鸔泼藸鮒茛"], 4000)
    metric = discovering()
    rows = rows_of(metric, sketch_of(metric, counts | {None: 50_000}))
    assert_found(rows, counts)
    assert not any(row.cut or row.listed for row in rows.values())


def test_longer_strings_are_counted_together_and_marked_as_cut():
    start = "https://www.example.org/a/b/long"
    metric = discovering()
    rows = rows_of(
        metric, sketch_of(metric, {start: 3000, start + "er": 2000, start + "est": 3000})
    )
    assert_found(rows, {start: 3000, start + "…": 5000})
    assert (rows[start].cut, rows[start + "…"].cut) == (False, True)


def test_a_very_common_string_neither_hides_nor_spawns_its_neighbours():
    counts = {"virus": 300_000, "viral": 2500, "virtu": 2500, "viruz": 2500, "cold": 2500}
    metric = discovering(SHORT)
    assert_found(rows_of(metric, sketch_of(metric, counts)), counts)


@pytest.mark.parametrize(("epsilon", "devices"), [(0.5, 200_000), (4, 400), (8, 400), (14, 400)])
def test_any_epsilon_finds_what_most_devices_hold(epsilon, devices):
    counts = {"tea": devices // 2, "coffee": devices // 4}
    metric = discovering(SHORT, epsilon)
    assert_found(rows_of(metric, sketch_of(metric, counts | {None: devices // 4})), counts)


def test_the_search_needs_no_knowledge_of_any_language():
    counts = {"qzxkvj": 3000, "the": 3000}
    metric = discovering(SHORT)
    result = discovery.estimate(Question(metric, [sketch_of(metric, counts)]), spelling=False)
    assert_found({row.value: row for row in result.estimates}, counts)


@pytest.mark.parametrize("keys", [SHORT, "max_length = 6"])
def test_the_puzzle_joins_fragments_into_strings(keys):
    metric = discovering(f'mechanism = "sfp"\n{keys}')
    rows = rows_of(metric, sketch_of(metric, {"tea": 30_000, "teapot": 30_000, "teapots": 30_000}))
    assert_found(rows, {"tea": 30_000, "teapot": 30_000, "teapot…": 30_000})


def test_candidates_are_scored_beside_the_discoveries_and_top_cuts_both():
    metric = discovering(SHORT)
    sketch = sketch_of(metric, {"tea": 9000, "qzxkvj": 250, "milk": 3000, None: 8000})
    rows = rows_of(metric, sketch, candidates=["qzxkvj", "milk", "absent"])
    # The rare one is too faint to be discovered, but not to be scored.
    assert_found(rows, {"tea": 9000, "milk": 3000, "qzxkvj": 250})
    assert [rows[value].listed for value in ("tea", "milk", "absent")] == [False, True, True]
    assert not rows["absent"].significant
    assert list(rows_of(metric, sketch, candidates=["qzxkvj", "milk"], top=2)) == ["tea", "milk"]


@pytest.mark.parametrize("reports", [0, 1, 99])
def test_too_few_reports_give_no_strings(reports):
    metric = discovering()
    result = discovery.estimate(Question(metric, [sketch_of(metric, {"tea": reports})]))
    assert (result.enough_data, result.estimates) == (False, [])


@pytest.mark.parametrize("mechanism", ["prefix", "sfp"])
def test_a_single_report_names_nothing_even_where_the_plan_allows_it(mechanism):
    metric = discovering(f'mechanism = "{mechanism}"\n{SHORT}', epsilon=14)
    assert not rows_of(metric, sketch_of(metric, {"the": 1}), min_reports=1)


def test_a_day_of_a_million_reports_is_stored_in_under_a_megabyte():
    metric = discovering()
    assert len(sketch_of(metric, {"tea": 1_000_000}).counters.to_bytes()) < 1e6


def test_a_table_too_large_to_search_is_refused_with_the_mend():
    with pytest.raises(PlanError, match="lower `max_length` or `settings"):
        discovering("max_length = 256\nsettings = {buckets = 32768}")
