from dataclasses import replace
from pathlib import Path

import click

from hubbub.plan import load_plan
from hubbub.tables import read_labels
from hubbub_aggregator.estimation import estimate
from hubbub_aggregator.executors import Workers
from hubbub_aggregator.files.folding import fold_file
from hubbub_aggregator.question import Question
from hubbub_cli.options import (
    FILE,
    format_option,
    metric_option,
    plan_option,
    scheduler_option,
    top_option,
)
from hubbub_cli.output import note, show_estimates


@click.command("decode")
@plan_option
@metric_option
@click.argument("file", type=FILE)
@click.option("--candidates", type=FILE, help="For text: score these, and not the plan's list.")
@click.option("--above", type=float, multiple=True, help="For a number: give the share above it.")
@top_option
@format_option
@scheduler_option
def command(
    plan_path: Path,
    metric_name: str,
    file: Path,
    candidates: Path | None,
    above: tuple[float, ...],
    top: int,
    output_format: str,
    scheduler: str | None,
) -> None:
    """Estimate from FILE, which has one envelope a line."""
    plan = load_plan(plan_path)
    metric = plan.metric(metric_name)
    if candidates and metric.kind.name != "text":
        raise click.BadParameter("only a text metric has candidates", param_hint="--candidates")
    scored = read_labels(candidates, metric.kind) if candidates else metric.candidates()
    if metric.kind.name == "text" and not scored and not metric.kind.meaning().get("discover"):
        raise click.UsageError(f"{metric.name} has no candidates to score: pass --candidates FILE")
    folded = fold_file(file, metric, scheduler)
    if folded.repeated:
        note(f"Left out {folded.repeated:,} envelopes that repeat an earlier id.")
    if folded.of_other_metrics:
        note(f"Left out {folded.of_other_metrics:,} envelopes of other metrics.")
    question = Question(
        metric,
        folded.sketches,
        candidates=scored,
        thresholds=above,
        top=top,
        min_reports=plan.min_reports,
    )
    with Workers(scheduler) as workers:
        show_estimates(output_format, estimate(replace(question, executor=workers)))
