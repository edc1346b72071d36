"""The plan and the date that the services' own tests share."""

from datetime import UTC, datetime

from hubbub.plan import load_plan

NOON = datetime(2027, 3, 10, 12, tzinfo=UTC).timestamp()
DAY_SECONDS = 86_400

PLAN = """
name = "orchard"
retention_days = 30

[segments]
locale = ["en", "fr"]

[categories.all]
daily_epsilon = 4

[metrics.fruit]
category = "all"
kind = "choice"
values = ["apple", "pear", "fig", "=SUM(A1)"]
mechanism = "rr"
by = ["locale"]

[metrics.query]
category = "all"
kind = "text"
mechanism = "cms"
settings = { rows = 16, buckets = 256 }
candidates_file = "queries.txt"

[metrics.steps]
category = "all"
kind = "number"
min = 0
max = 30000
"""


def write_plan(folder, text=PLAN):
    """Writes plan.toml and its candidates, and returns the plan."""
    (folder / "queries.txt").write_text("weather\nnews\n")
    (folder / "plan.toml").write_text(text)
    return load_plan(folder / "plan.toml")
