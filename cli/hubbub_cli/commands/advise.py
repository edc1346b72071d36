"""`hubbub advise`: the error that a fleet can expect, before any data is collected."""

from pathlib import Path
from typing import Any, get_args

import click
from click.core import ParameterSource

from hubbub.errors import PlanError
from hubbub.plan import load_plan
from hubbub.schema import parse_section
from hubbub_aggregator.advice import Advice, Scenario, advise, advise_plan, check_fleet
from hubbub_aggregator.advice.scenario import Subject
from hubbub_cli import output
from hubbub_cli.options import FILE, format_option

_DEFAULT = Scenario()


@click.command("advise")
@click.option("--plan", "plan_path", type=FILE, help="Advise on each metric of this plan.")
@click.option("--devices", type=int, required=True, help="Installations that take part.")
@click.option(
    "--active-share",
    default=_DEFAULT.active_share,
    help="The part of them, up to 1, that has something to report.",
)
@click.option("--days", default=_DEFAULT.days, help="Days that are added up.")
@click.option(
    "--kind",
    type=click.Choice(get_args(Subject), case_sensitive=False),
    help="Without a plan: what is collected.  [default: emoji, or choice with --domain]",
)
@click.option("--epsilon", default=_DEFAULT.epsilon, help="Without a plan: the daily budget.")
@click.option(
    "--domain",
    type=int,
    help="Without a plan: how many values, candidates, joint yes-or-no fields or dimensions.",
)
@click.option("--goal", default=_DEFAULT.goal, help="Without a plan: the share to detect.")
@format_option
def command(plan_path: Path | None, output_format: str, **given: Any) -> None:
    """Predict the error for a fleet, and pick a mechanism.

    With --plan, gives one row a metric. Without, compares the mechanisms for a new metric.
    """
    context = click.get_current_context()
    new_metric = [
        f"--{name}"
        for name in ("kind", "epsilon", "domain", "goal")
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    ]
    if new_metric and context.get_parameter_source("plan_path") is ParameterSource.COMMANDLINE:
        raise click.UsageError(f"{new_metric[0]} describes a new metric; drop it or --plan")
    scenario = _scenario(given)
    if plan_path is None or new_metric:
        _show_advice(output_format, advise(scenario))
        return
    plan = load_plan(plan_path)
    fleet = {name: given[name] for name in ("devices", "active_share", "days")}
    output.show(output_format, [row.model_dump() for row in advise_plan(plan, **fleet)])
    for problem in check_fleet(plan, **fleet):
        output.note(problem)


def _scenario(given: dict[str, Any]) -> Scenario:
    kind = given["kind"] or (_DEFAULT.kind if given["domain"] is None else "choice")
    try:
        return parse_section(Scenario, given | {"kind": kind}, "")
    except PlanError as error:
        key, _, mend = str(error).partition(": ")
        raise click.BadParameter(mend, param_hint=f"--{key.replace('_', '-')}") from None


def _show_advice(output_format: str, advice: Advice) -> None:
    mechanisms = [row.model_dump() for row in advice.mechanisms]
    if output_format != "table":
        output.show(output_format, mechanisms, advice)
        return
    sections = [
        f"{advice.headline} {advice.verdict}",
        output.table(mechanisms),
        advice.explanation,
        output.table([row.model_dump(exclude={"trusts"}) for row in advice.trust_models]),
        "\n".join(f"{row.model}: {row.trusts}" for row in advice.trust_models),
        f"For the plan:\n\n{advice.plan_entry}",
    ]
    click.echo("\n\n".join(sections))
