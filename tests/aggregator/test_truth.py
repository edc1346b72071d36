from datetime import date

import pytest

from hubbub.errors import HubbubError
from hubbub_aggregator.truth import Cell, Tally, Truth, load_truth, truth_stamp

MONDAY, TUESDAY = date(2027, 1, 4), date(2027, 1, 5)


def truth_of(day, locale, counts):
    active = sum(counts.values())
    total = sum(float(value) * count for value, count in counts.items())
    tally = Tally(reports=active + 1, active=active, counts=counts, sums=[total])
    return Truth(cells=[Cell(metric="m", day=day, segment={"locale": locale}, tally=tally)])


def test_the_files_of_a_folder_add_up_and_can_be_filtered(tmp_path):
    truth_of(MONDAY, "en", {"10.0": 3, "9.0": 1}).save(tmp_path / "a.json")
    truth_of(TUESDAY, "fr", {"10.0": 1, "1.0": 5}).save(tmp_path / "b.json")
    truth = load_truth(tmp_path)
    total = truth.total("m")
    assert (total.reports, total.mean(), total.quantile(0.6)) == (12, [5.4], 9.0)
    assert total.share_between(9, 11) == 0.5
    assert truth.total("m", first=TUESDAY).active == 6
    assert truth.total("m", segment={"locale": "en"}).active == 4
    assert truth.total("another") == Tally()


def test_a_rewritten_file_is_read_again(tmp_path):
    assert load_truth(tmp_path / "absent").cells == []
    stamps = set()
    for count in (1, 100):
        truth_of(MONDAY, "en", {"1.0": count}).save(tmp_path / "a.json")
        stamps.add(truth_stamp(tmp_path))
        assert load_truth(tmp_path).total("m").active == count
    assert len(stamps) == 2


def test_another_file_is_named(tmp_path):
    (tmp_path / "notes.json").write_text("[]")
    with pytest.raises(HubbubError, match=r"notes\.json is not a truth file"):
        load_truth(tmp_path)
