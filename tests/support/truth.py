"""Holds a simulation's score to the truth."""

from hubbub_aggregator.results import Z_95

# A normal error passes 5.5 standard errors once in 26 million, so a suite that checks a thousand
# figures fails by chance once in 26,000 runs.
SIGMAS = 5.5


def assert_near_truth(score):
    assert score.reports == score.sent, score.metric
    assert score.figures, score.metric
    for figure in (score.active, *score.figures):
        assert figure.estimate is not None, (score.metric, figure)
        reach = max(figure.high - figure.estimate, figure.estimate - figure.low)
        assert abs(figure.estimate - figure.truth) <= reach * SIGMAS / Z_95, (score.metric, figure)
