"""hubbub train"""

import signal
import sys
import time
from contextlib import suppress

import click
from tqdm import tqdm

from hubbub.epsilon import MAX_REPORT_EPSILON, MIN_REPORT_EPSILON
from hubbub.tables.writing import Row
from hubbub_aggregator.executors import Workers
from hubbub_aggregator.learning.curve import LearningCurve, Round
from hubbub_cli.options import format_option, scheduler_option
from hubbub_cli.output import note, show
from hubbub_sim.learning import Course, gap_closed, training

_BAR_WIDTH = 20
# A smaller fleet's work is over before a pool has started.
_POOL_DEVICES = 200_000


@click.command("train")
@click.option(
    "--devices",
    type=click.IntRange(1, 10**9),
    default=Course.devices,
    help="Training devices. Each sends one update.",
)
@click.option(
    "--rounds", type=click.IntRange(1, 1000), default=Course.rounds, help="Steps to take."
)
@click.option(
    "--epsilon",
    type=click.FloatRange(MIN_REPORT_EPSILON, MAX_REPORT_EPSILON),
    default=Course.epsilon,
    help="What a device spends on its update.",
)
@click.option(
    "--mechanism",
    type=click.Choice(["privunit", "gaussian"], case_sensitive=False),
    default=Course.mechanism,
    help="How updates are randomized.",
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=Course.seed, help="Picks the task and the fleet."
)
@click.option(
    "--stale-share",
    type=click.FloatRange(0, 1, max_open=True),
    default=Course.stale_share,
    help="Of the updates, those that arrive a round late.",
)
@click.option("--serve", is_flag=True, help="Keep the dashboard up afterwards, until Ctrl-C.")
@click.option(
    "--aggregator-port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The dashboard's port; 0 picks a free one.",
)
@scheduler_option
@format_option
def command(
    devices: int,
    rounds: int,
    epsilon: float,
    mechanism: str,
    seed: int,
    stale_share: float,
    serve: bool,
    aggregator_port: int,
    scheduler: str | None,
    output_format: str,
) -> None:
    """Train a next-emoji model over HTTP, on a simulated fleet with a synthetic language.

    Prints its top-3 accuracy on held-out devices after each round, beside popularity alone,
    central DP-SGD at the same epsilon, and no privacy.
    """
    course = Course(devices, rounds, epsilon, mechanism, seed, stale_share)
    # So that the services are stopped and the folder is removed, as on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        Workers(scheduler, processes=1 if devices < _POOL_DEVICES else None) as workers,
        training(course, workers, aggregator_port) as run,
    ):
        note(f"Dashboard: {run.aggregator_url}/")
        quiet_seconds = 0.2 if sys.stderr.isatty() else 5
        with tqdm(run.rounds(), total=rounds, unit="round", mininterval=quiet_seconds) as progress:
            for finished in progress:
                progress.set_postfix_str(f"{finished.scores['private']:.1%}", refresh=False)
        _show(output_format, run.curve())
        if serve:
            with suppress(KeyboardInterrupt):
                note(f"\nDashboard: {run.aggregator_url}/  (Ctrl-C stops it and deletes its data)")
                while True:
                    time.sleep(3600)


def _show(output_format: str, curve: LearningCurve) -> None:
    rows = [_row(each) for each in curve.rounds]
    if output_format != "table":
        show(output_format, rows, curve)
        return
    click.echo(f"{curve.measure} on held-out devices (the task is synthetic)")
    show("table", [_readable(each) for each in curve.rounds])


def _row(finished: Round) -> Row:
    counts = {"version": finished.version, "reports": finished.reports, "stale": finished.stale}
    return {**counts, **finished.scores, "gap closed": gap_closed(finished.scores)}


def _readable(finished: Round) -> Row:
    row = dict(_row(finished))
    row |= {name: f"{score:.1%}".rjust(len(name)) for name, score in finished.scores.items()}
    if (closed := gap_closed(finished.scores)) is not None:
        row["gap closed"] = f"{closed:4.0%} {'█' * round(min(closed, 1) * _BAR_WIDTH)}"
    return row
