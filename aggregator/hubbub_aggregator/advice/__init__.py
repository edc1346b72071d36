"""Says beforehand how well a fleet of a given size will do."""

from hubbub_aggregator.advice.comparison import Advice, advise
from hubbub_aggregator.advice.fleet import MetricAdvice, advise_plan, check_fleet
from hubbub_aggregator.advice.scenario import Scenario

__all__ = ["Advice", "MetricAdvice", "Scenario", "advise", "advise_plan", "check_fleet"]
