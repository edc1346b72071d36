from pathlib import Path

import click

from hubbub.plan import load_plan
from hubbub.plan.costs import category_costs, metric_costs
from hubbub_cli.options import FILE, format_option, plan_option
from hubbub_cli.output import note, show


@click.command("check")
@plan_option
@click.argument("path", type=FILE, required=False)
@click.option(
    "--devices",
    type=click.IntRange(min=1),
    help="Also flag the metrics that a fleet of this size cannot measure.",
)
@format_option
def command(plan_path: Path, path: Path | None, devices: int | None, output_format: str) -> None:
    """Check the plan at PATH, or else at --plan, and show what each category costs a person."""
    plan = load_plan(path or plan_path)
    for metric in plan.metrics.values():
        metric.candidates()
    problems = []
    if devices:
        from hubbub_aggregator.advice import check_fleet

        problems = check_fleet(plan, devices)
    categories, metrics = category_costs(plan), metric_costs(plan)
    show(
        output_format,
        categories,
        {"categories": categories, "metrics": metrics, "hopeless": problems},
    )
    if output_format == "table":
        click.echo()
        show(output_format, metrics)
    for problem in problems:
        note(problem)
