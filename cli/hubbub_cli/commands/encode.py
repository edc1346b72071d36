from pathlib import Path

import click

from hubbub.plan import load_plan
from hubbub_aggregator.files.encoding import encode_file
from hubbub_aggregator.files.sources import MAX_DEVICES, read_groups
from hubbub_cli.options import FILE, decimal_option, metric_option, plan_option
from hubbub_cli.output import note


@click.command("encode")
@plan_option
@metric_option
@click.argument("file", type=FILE)
@click.option("-o", "--output", type=FILE, required=True, help="The file of envelopes to write.")
@click.option("--column", help="The column of values, if it is not named `value`.")
@decimal_option
@click.option(
    "--idle",
    type=click.IntRange(0, MAX_DEVICES),
    default=0,
    help="Add this many devices that recorded nothing.",
)
@click.option(
    "--per-envelope",
    type=click.IntRange(min=1),
    default=1,
    help="Reports in a line. Posting more than one takes the relay token.",
)
@click.option("--segment", multiple=True, metavar="NAME=VALUE", help="Label the reports.")
@click.option("--seal", is_flag=True, help="Seal a shuffled metric's reports, for its shuffler.")
def command(
    plan_path: Path,
    metric_name: str,
    file: Path,
    output: Path,
    column: str | None,
    decimal: str | None,
    idle: int,
    per_envelope: int,
    segment: tuple[str, ...],
    seal: bool,
) -> None:
    """Randomize FILE into envelopes, one a line, as if each value were one device's day.

    FILE is a table with a `value` column and an optional `count` column, or a plain list. For a
    vector metric it is a .npy file with a row for each device.
    """
    plan = load_plan(plan_path)
    metric = plan.metric(metric_name)
    if output.exists() and any(map(output.samefile, (file, plan_path))):
        raise click.BadParameter("it would overwrite an input", param_hint="--output")
    labels = dict(label.partition("=")[::2] for label in segment)
    if not labels.items() <= {(name, value) for name in metric.by for value in plan.segments[name]}:
        known = "; ".join(f"{name}={'|'.join(plan.segments[name])}" for name in metric.by)
        raise click.BadParameter(f"{metric.name} has {known or 'none'}", param_hint="--segment")
    if seal and not metric.shuffled:
        raise click.BadParameter(f"the plan does not shuffle {metric.name}", param_hint="--seal")
    labels = plan.segment_for(metric, labels)
    groups = read_groups(file, metric, idle, column, decimal)
    encoded = encode_file(
        groups, output, metric, labels, per_envelope, plan.shuffle if seal else None
    )
    note(f"Wrote {encoded.reports:,} reports in {encoded.envelopes:,} envelopes to {output}.")
    if metric.shuffled and not seal:
        note(f"{metric.name} is shuffled, so the collector refuses these: to POST, add --seal.")
    if encoded.invalid:
        note(
            f"{encoded.invalid:,} of them say nothing, as on a device, because the value is not "
            f"a valid {metric.kind.name}. The first is on {encoded.first_invalid}."
        )
