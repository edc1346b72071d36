"""hubbub account"""

from typing import Any

import click

from hubbub_aggregator import accounting
from hubbub_aggregator.accounting.batches import ASSUMPTIONS
from hubbub_aggregator.accounting.mechanisms import DEFAULT_DOMAIN, MECHANISMS
from hubbub_cli import output
from hubbub_cli.options import format_option

_COUNT = click.IntRange(min=1)
_delta_option = click.option("--delta", default=1e-6, help="The δ at which to state the total.")
_slots_option = click.option(
    "--slots", type=_COUNT, default=1, help="Reports a day: the category's reports_per_day."
)


@click.group("account")
def command() -> None:
    """Compute privacy loss over many days, or after shuffling."""


@command.command()
@click.option("--epsilon", type=float, required=True, help="What one report spends.")
@_slots_option
@click.option("--days", type=_COUNT, default=90, help="Days of reports.")
@_delta_option
@click.option("--report-delta", default=0.0, help="One report's δ, for a Gaussian mechanism.")
@format_option
def compose(
    epsilon: float, slots: int, days: int, delta: float, report_delta: float, output_format: str
) -> None:
    """The loss of many days together, beside the plain sum that a device's ledger charges."""
    reports = slots * days
    row = {
        "epsilon": accounting.composed_epsilon(epsilon, reports, delta, report_delta=report_delta),
        "delta": delta,
        "plain_sum": round(epsilon * reports, 9),
        "local_epsilon": epsilon,
        "slots": slots,
        "days": days,
    }
    _show(output_format, row)


@command.command()
@click.option("--epsilon", type=float, help="The local ε: what one report spends.")
@click.option("--target", type=float, help="Instead, find the largest local ε that costs this.")
@click.option("--devices", type=_COUNT, required=True, help="Honest devices in the smallest batch.")
@_delta_option
@click.option(
    "--mechanism",
    type=click.Choice(MECHANISMS, case_sensitive=False),
    help="Without it, the answer holds for any randomizer whose own δ is 0.",
)
@click.option(
    "--domain",
    type=_COUNT,
    show_default=f"any number for rr, else {DEFAULT_DOMAIN:,}",
    help="How many values the mechanism's list has.",
)
@_slots_option
@click.option("--days", type=_COUNT, default=1, help="Days of reports.")
@format_option
def shuffle(
    epsilon: float | None,
    target: float | None,
    devices: int,
    delta: float,
    mechanism: str | None,
    domain: int | None,
    slots: int,
    days: int,
    output_format: str,
) -> None:
    """The loss against the analyst, once reports are shuffled.

    `epsilon` is the promise: the privacy blanket where the mechanism has one, else the clones
    bound. Variation ratio can understate the loss, and is there for comparison only.
    """
    if domain and not mechanism:
        raise click.UsageError("--domain describes a mechanism; add --mechanism")
    bound_at = accounting.mechanism_bounds(mechanism, domain) if mechanism else accounting.clones
    repeats = slots * days
    if target is not None and epsilon is None:
        epsilon = accounting.local_epsilon_for(
            target, devices, delta, repeats=repeats, bound_at=bound_at
        )
    elif target is not None or epsilon is None:
        raise click.UsageError("give either --epsilon or --target")

    def loss(bound: accounting.Bound) -> float:
        return accounting.shuffled_epsilon(bound, devices, delta, repeats=repeats)

    promised = bound_at(epsilon)
    row: dict[str, Any] = {
        "epsilon": loss(promised),
        "delta": delta,
        "bound": promised.name,
        "local_epsilon": epsilon,
        "devices": devices,
        "slots": slots,
        "days": days,
        "clones": loss(accounting.clones(epsilon)),
        "variation_ratio": loss(
            accounting.variation_ratio(promised.local_epsilon, promised.favoured)
        ),
    }
    _show(output_format, row, mechanism=mechanism, assumptions=ASSUMPTIONS)
    if output_format == "table":
        output.note(f"{ASSUMPTIONS} variation_ratio is no promise: it can understate the loss.")


def _show(output_format: str, row: dict[str, Any], **only_in_json: object) -> None:
    body = row | only_in_json
    if output_format == "table":
        # A table's usual four digits could round a solved epsilon up, past its target.
        row = row | {name: f"{cell:.7g}" for name, cell in row.items() if isinstance(cell, float)}
    output.show(output_format, [row], body)
