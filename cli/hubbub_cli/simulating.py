"""What `simulate` and `demo` share: their options, the progress bar and the printed scores."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from tqdm import tqdm

from hubbub.tables.writing import Row
from hubbub_cli.output import note, show
from hubbub_sim.scoring import Figure, Score
from hubbub_sim.simulation import Outcome

SDK_DEVICES = 10
LOG_SECONDS = 5

devices_option = click.option(
    "--devices", type=click.IntRange(1, 10**10), default=1_000_000, help="The size of the fleet."
)
days_option = click.option(
    "--days", type=click.IntRange(1, 366), default=7, help="How many days, ending with today."
)


@contextmanager
def progress_bar(devices: int, days: int) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal. A log, which shows only whole lines, gets one now and then."""
    title = f"{_many(devices, 'device')} × {_many(days, 'day')}"
    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    logged_at = time.monotonic()
    with tqdm(desc=title, total=1.0, bar_format=layout, disable=None) as bar:

        def advance(done: float) -> None:
            nonlocal logged_at
            bar.update(done - bar.n)
            if not sys.stderr.isatty() and (
                done == 1 or time.monotonic() > logged_at + LOG_SECONDS
            ):
                logged_at = time.monotonic()
                note(f"{title}: {int(100 * done)}%")
            if done == 1:
                bar.close()

        yield advance


def on_stop_signals(action: Callable[[], None]) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, frame: action())


def show_outcome(output_format: str, outcome: Outcome) -> None:
    if output_format == "table":
        for score in outcome.metrics:
            click.echo(_headline(score))
            show("table", [_row(figure) for figure in _figures(score)])
            click.echo()
        click.echo(_summary(outcome))
    else:
        rows = [
            {"metric": score.metric, **figure.model_dump()}
            for score in outcome.metrics
            for figure in _figures(score)
        ]
        show(output_format, rows, outcome)
    for score in outcome.metrics:
        if score.reports != score.sent:
            note(
                f"{score.metric}: the estimates rest on {score.reports:,} reports, but this run "
                f"sent {score.sent:,}, so they are not comparable with its truth."
            )


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _figures(score: Score) -> list[Figure]:
    return [score.active, *score.figures] if score.active and score.figures else score.figures


def _row(figure: Figure) -> Row:
    row = figure.model_dump(exclude={"name"})
    # Last, because terminals disagree about the width of an emoji.
    return row | {"figure": figure.name}


def _headline(score: Score) -> str:
    line = f"{score.metric}: {_many(score.reports, 'report')}, "
    line += f"{score.mechanism} at ε = {score.epsilon:g}"
    if not score.enough_data:
        return f"{line}; not enough data"
    if ranking := score.ranking:
        line += (
            f"\ntop {ranking.top}: {ranking.top_found} found; "
            f"false discoveries: {ranking.false_discoveries}; "
            f"total variation: {ranking.total_variation:.1%}"
        )
    return line


def _summary(outcome: Outcome) -> str:
    senders = {"crowd": outcome.crowd, "SDK": outcome.sdk, "dishonest": outcome.dishonest}
    lines = [f"{outcome.first_day} to {outcome.last_day}, seed {outcome.seed}"]
    lines += [
        f"{_many(sent.reports, 'report')} from {_many(sent.devices, who + ' device')}"
        for who, sent in senders.items()
        if sent.devices
    ]
    intervals = [
        figure.covered
        for score in outcome.metrics
        for figure in _figures(score)
        if figure.covered is not None
    ]
    if intervals:
        lines.append(f"{sum(intervals)} of these {len(intervals)} 95% intervals hold the truth.")
    return "\n".join(lines)
