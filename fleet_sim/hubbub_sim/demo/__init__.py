"""The demo: its plan, and both services on SQLite."""

from hubbub_sim.demo.plan import write_demo_plan
from hubbub_sim.demo.services import running_demo

__all__ = ["running_demo", "write_demo_plan"]
