"""Options that several commands share."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)

plan_option = click.option(
    "--plan", "plan_path", type=FILE, default="plan.toml", help="The plan file."
)
metric_option = click.option("--metric", "metric_name", required=True, help="A metric of the plan.")
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    help="How to print the result.",
)
top_option = click.option(
    "--top", type=click.IntRange(min=0), default=20, help="How many values to list; 0 lists all."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster."
)
decimal_option = click.option(
    "--decimal",
    type=click.Choice(["point", "comma"]),
    help="The file's decimal mark, where numbers such as 1,234 leave it in doubt.",
)
