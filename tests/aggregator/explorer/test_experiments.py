import numpy as np
import pytest

from hubbub_aggregator.explorer import clipping, composition, survey


def test_each_models_runs_scatter_by_its_stated_error():
    outcomes = [survey.run(survey.Setup(people=2000, seed=seed)) for seed in range(40)]
    for at, model in enumerate(outcomes[0].models):
        errors = np.concatenate([each.models[at].estimates for each in outcomes]) - 0.3
        # Over four standard errors, even for the heavy tails of Laplace noise.
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(model.stderr, rel=0.16), model.model
    local, shuffled, central = (model.stderr for model in outcomes[0].models)
    assert local > shuffled > central


def test_counting_more_events_trades_bias_for_noise():
    curve = clipping.run(clipping.Setup()).trade_off
    assert [row.bias for row in curve] == sorted((row.bias for row in curve), reverse=True)
    assert [row.noise for row in curve] == sorted(row.noise for row in curve)
    assert min(row.error for row in curve) < min(curve[0].error, curve[-1].error)


def test_the_populations_mix_survives_and_one_persons_does_not():
    topics = [row for seed in range(4) for row in clipping.run(clipping.Setup(seed=seed)).topics]
    crowd = np.mean([abs(row.share - row.true_share) for row in topics])
    person = np.mean([abs(row.person_share - row.person_true_share) for row in topics])
    assert crowd < 0.02 < 0.1 < person


def test_a_refusal_costs_nothing_and_reveals_nothing():
    exact, over = (composition.run(composition.Setup(budget=0.3, asks=asks)) for asks in (3, 900))
    assert (exact.refused, over.refused) == (0, 897)
    assert (over.answers, over.spent) == (exact.answers, 0.3)
    assert composition.run(composition.Setup(epsilon=1, budget=0.5)).spent == 0


def test_the_average_of_many_answers_closes_in():
    outcome = composition.run(composition.Setup(asks=1000, budget=100))
    # One answer's standard error is 14, and the average's 0.45.
    assert np.std(outcome.answers) > 10
    assert outcome.averages[-1] == pytest.approx(outcome.truth, abs=2)
