"""hubbub simulate"""

from pathlib import Path

import click

from hubbub.plan import Plan, load_plan
from hubbub_cli.options import decimal_option, format_option, plan_option, scheduler_option
from hubbub_cli.output import note
from hubbub_cli.simulating import (
    SDK_DEVICES,
    days_option,
    devices_option,
    on_stop_signals,
    progress_bar,
    show_outcome,
)
from hubbub_sim.data_files import read_data_file
from hubbub_sim.dishonesty import Attack
from hubbub_sim.fleet import Fleet
from hubbub_sim.pipelines import Services, pipeline_for
from hubbub_sim.population import Population
from hubbub_sim.simulation import Simulation


def _pairs(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> list[tuple[str, str]]:
    pairs = [text.partition("=")[::2] for text in given]
    if not all(map(all, pairs)):
        raise click.BadParameter(f"write it as {option.metavar}")
    return pairs


def _share(context: click.Context, option: click.Parameter, given: float) -> float:
    # click's FloatRange lets "nan" through.
    if not 0 <= given <= 1:
        raise click.BadParameter("give a share from 0 to 1, such as 0.25")
    return given


@click.command("simulate")
@plan_option
@click.option(
    "--data",
    multiple=True,
    metavar="METRIC=FILE",
    # HUBBUB_DATA is the folder of the tests' and benchmarks' real data.
    envvar="HUBBUB_DATA_FILES",
    callback=_pairs,
    help="Draw a metric's values from a file. Repeat for each metric.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="[METRIC=]NAME",
    help="The file's column, if it is named neither `value` nor after the metric.",
)
@decimal_option
@devices_option
@days_option
@click.option("--seed", type=click.IntRange(min=0), help="Repeats a run exactly.")
@click.option(
    "--sdk-devices",
    type=click.IntRange(0, 500),
    show_default=f"{SDK_DEVICES}, or 0 with --seed",
    help="How many of the devices run the real SDK, which takes no seed.",
)
@click.option(
    "--active",
    type=float,
    callback=_share,
    default=Fleet.active_share,
    help="The share of devices that have an event for a metric on a day.",
)
@click.option(
    "--offline",
    type=float,
    callback=_share,
    default=Fleet.offline_share,
    help="The share of devices that are offline on a day.",
)
@click.option(
    "--dishonest",
    multiple=True,
    metavar="METRIC=VALUE",
    callback=_pairs,
    help="Add devices that promote this value.",
)
@click.option(
    "--dishonest-share",
    type=float,
    callback=_share,
    default=0.001,
    help="How many to add, as a share of --devices.",
)
@click.option(
    "--dishonest-mode",
    type=click.Choice(["forge", "lie"]),
    default="forge",
    help="Liars keep the randomizer; forgers skip its noise.",
)
@click.option(
    "--collector", metavar="URL", help="Upload there, instead of folding in this process."
)
@click.option("--relay-token", help="The collector's. Prefer HUBBUB_RELAY_TOKEN.")
@click.option("--shuffler", metavar="URL", help="Upload shuffled metrics there.")
@click.option("--shuffler-token", help="The shuffler's relay token. Prefer HUBBUB_SHUFFLER_TOKEN.")
@click.option("--aggregator", metavar="URL", help="After uploading, score what it publishes.")
@click.option("--read-token", help="The aggregator's. Prefer HUBBUB_READ_TOKEN.")
@click.option("--live", is_flag=True, help="Keep sending at the pace of the clock, until stopped.")
@click.option(
    "--truth",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the truth to this folder, for `hubbub aggregator --truth`.",
)
@click.option(
    "--top", type=click.IntRange(min=0), default=10, help="Figures to list a metric; 0 lists all."
)
@scheduler_option
@format_option
def command(
    plan_path: Path,
    data: list[tuple[str, str]],
    columns: tuple[str, ...],
    decimal: str | None,
    devices: int,
    days: int,
    seed: int | None,
    sdk_devices: int | None,
    active: float,
    offline: float,
    dishonest: list[tuple[str, str]],
    dishonest_share: float,
    dishonest_mode: str,
    live: bool,
    truth: Path | None,
    top: int,
    scheduler: str | None,
    output_format: str,
    **services: str | None,
) -> None:
    """Send a simulated fleet's reports, and score the estimates against the truth."""
    if live and not (services["collector"] or services["shuffler"]):
        raise click.UsageError("--live needs a --collector to send to")
    plan = load_plan(plan_path)
    if sdk_devices is None:
        sdk_devices = SDK_DEVICES if seed is None else 0
    attackers, forged = round(devices * dishonest_share), dishonest_mode == "forge"
    attacks = [Attack.parse(plan, name, value, attackers, forged) for name, value in dishonest]
    populations = _read_data(plan, data, columns, decimal)
    fleet = Fleet(plan, devices, min(sdk_devices, devices), populations, active, offline, attacks)
    with pipeline_for(plan, Services(**services)) as pipeline:
        simulation = Simulation(
            fleet, pipeline, days, seed=seed, scheduler=scheduler, truth_path=truth
        )
        if live:
            on_stop_signals(pipeline.stop.set)
        with progress_bar(devices, days) as progress:
            (simulation.live if live else simulation.run)(progress)
        outcome = simulation.outcome(top)
    show_outcome(output_format, outcome)
    if not outcome.metrics:
        note("Nothing was scored: --aggregator URL compares its estimates with the truth.")


def _read_data(
    plan: Plan, data: list[tuple[str, str]], given: tuple[str, ...], decimal: str | None
) -> dict[str, Population]:
    paths = dict(data)
    if len(paths) < len(data):
        raise click.BadParameter("give each metric one file", param_hint="--data")
    columns = {}
    for text in given:
        name, _, column = text.partition("=")
        if name in paths and column:
            columns[name] = column
        elif len(paths) == 1 and not (name in plan.metrics and column):
            columns = dict.fromkeys(paths, text)
        else:
            raise click.BadParameter(
                "write it as METRIC=NAME, for a metric that has --data", param_hint="--column"
            )
    populations = {}
    for name, path in paths.items():
        metric = plan.metric(name)
        file = read_data_file(Path(path).expanduser(), metric, columns.get(name), decimal)
        if file.invalid_share:
            share = f"{100 * file.invalid_share:.2g}%"
            note(f"{path}: left out {share} of its values, which are no valid {metric.kind.name}.")
        populations[name] = file.population
    return populations
