"""`hubbub simulate`, with users' files and their mistakes."""

import csv
import io

import numpy as np
import pytest

from hubbub_sim.scoring import Score
from tests.support.command import hubbub, hubbub_json
from tests.support.data import external
from tests.support.plans import plan_text
from tests.support.truth import assert_near_truth

STEPS = 'kind = "number"\nmin = 0\nmax = 40000'


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    """The command's first words, in a folder whose plan has one metric, "m"."""
    monkeypatch.chdir(tmp_path)

    def words(keys, devices=50_000):
        (tmp_path / "plan.toml").write_text(plan_text(keys), encoding="utf-8")
        return "simulate", f"--devices={devices}", "--days=1", "--seed=1"

    return words


def score_of(*arguments):
    score = Score.model_validate(hubbub_json(*arguments)["metrics"][0])
    assert_near_truth(score)
    return score


def shares(score):
    return {figure.name: figure.truth / score.active.truth for figure in score.figures}


def test_a_frequency_file_sets_the_shares_and_the_candidates(simulate, tmp_path):
    (tmp_path / "q.csv").write_text("value;count\nCafé;6\nnews;3\ncafé ;1\n", encoding="utf-8")
    score = score_of(*simulate('kind = "text"'), "--data=m=q.csv")
    assert shares(score) == pytest.approx({"café": 0.7, "news": 0.3}, abs=1e-3)


@pytest.mark.parametrize("column", ["m=Walked", "walked"])
def test_a_column_and_a_decimal_mark_can_be_named(simulate, tmp_path, column):
    (tmp_path / "s.csv").write_text("day;walked\n1;1,500\n2;\n3;2,500\n")
    words = (*simulate(STEPS), "--data=m=s.csv", f"--column={column}", "--top=1")
    assert "--decimal" in hubbub(*words, status=1).stderr
    assert score_of(*words, "--decimal=point").figures[0].truth == pytest.approx(2000, 1e-3)
    assert score_of(*words, "--decimal=comma").figures[0].truth == pytest.approx(2, 1e-3)


def test_vectors_come_from_a_matrix_and_are_clipped(simulate, tmp_path):
    np.save(tmp_path / "v.npy", [[3, 4], [0, 0], [np.nan, 1]])
    words = (*simulate('kind = "vector"\nsize = 2'), "--data=m=v.npy")
    assert [figure.truth for figure in score_of(*words).figures] == pytest.approx([0.3, 0.4], 1e-3)
    assert "left out 33%" in hubbub(*words).stderr


def test_tables_and_csv_show_the_truth_beside_the_estimate(simulate):
    words = simulate('kind = "flag"')
    rows = list(csv.DictReader(io.StringIO(hubbub(*words, "--format=csv").stdout.lstrip("\ufeff"))))
    assert [row["name"] for row in rows] == ["active", "false", "true"]
    assert f"{float(rows[1]['truth']):,.0f}" in hubbub(*words).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--data=m"], 2, "METRIC=FILE"),
        (["--data=n=empty.csv"], 1, 'no metric "n"'),
        (["--data=m=absent.csv"], 1, "absent.csv"),
        (["--data=m=empty.csv"], 1, "empty.csv"),
        (["--data=m=empty.csv", "--data=m=empty.csv"], 2, "one file"),
        (["--column=m=steps"], 2, "has --data"),
        (["--dishonest=m=many"], 1, '"many" is not a value'),
        (["--live"], 2, "--collector"),
        (["--active=nan"], 2, "--active"),
        (["--aggregator=http://127.0.0.1"], 1, "--collector"),
        (["--collector=collector"], 1, "--collector"),
        (["--truth=empty.csv/folder"], 1, "empty.csv"),
    ],
)
def test_a_mistake_gets_its_cause(simulate, tmp_path, arguments, status, cause):
    (tmp_path / "empty.csv").write_text("value\n")
    assert cause in hubbub(*simulate(STEPS), *arguments, status=status).stderr


@pytest.mark.parametrize(
    ("keys", "file", "leader"),
    [
        ('kind = "emoji"', "emoji_emojitracker_2020.csv", "😂"),
        ('kind = "text"', "query_bing_covid_2020_01.csv", "coronavirus"),
    ],
)
def test_the_leaders_of_real_data_are_recovered(simulate, keys, file, leader):
    score = score_of(*simulate(keys, 10**6), f"--data=m={external(f'data/{file}')}", "--top=3")
    assert (score.figures[0].name, score.ranking.top_found) == (leader, 3)


def test_the_mean_of_real_steps_is_recovered(simulate):
    data = f"--data=m={external('data/health_lifesnaps_2021.csv')}"
    score = score_of(*simulate(STEPS, 10**6), data, "--column=steps", "--top=1")
    assert score.figures[0].truth == pytest.approx(8262, abs=5)
