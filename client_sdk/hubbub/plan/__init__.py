"""The plan: one TOML file that an app ships and its servers are given."""

from hubbub.plan.category import Category
from hubbub.plan.loading import load_plan, parse_plan
from hubbub.plan.metric import Metric
from hubbub.plan.plan import OTHER, Plan

__all__ = ["OTHER", "Category", "Metric", "Plan", "load_plan", "parse_plan"]
