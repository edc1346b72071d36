"""Hubbub's SDK: randomizes reports on the device, under daily privacy budgets."""

from importlib import import_module
from typing import TYPE_CHECKING

from hubbub.errors import HubbubError, PlanError

if TYPE_CHECKING:
    from hubbub.client import Client
    from hubbub.plan import Plan, load_plan

__all__ = ["Client", "HubbubError", "Plan", "PlanError", "load_plan"]

_HOMES = {"Client": "hubbub.client", "Plan": "hubbub.plan", "load_plan": "hubbub.plan"}


def __getattr__(name: str) -> object:
    # Lazy, so that a command which needs neither numpy nor httpx does not wait for them.
    if name not in _HOMES:
        raise AttributeError(f"module 'hubbub' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
