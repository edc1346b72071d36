import time
from pathlib import Path

import click

from hubbub.client.arguments import default_state_dir
from hubbub.client.inspection import Inspection, inspect_state
from hubbub.plan import load_plan
from hubbub.tables.writing import Row
from hubbub_cli.options import format_option, plan_option
from hubbub_cli.output import show


@click.command("inspect")
@click.argument("state_dir", type=click.Path(file_okay=False, path_type=Path), required=False)
@plan_option
@format_option
def command(state_dir: Path | None, plan_path: Path, output_format: str) -> None:
    """Show what the device at STATE_DIR has spent, and exactly what has left it.

    Without STATE_DIR, it looks in the default folder of --plan. CSV lists the requests alone.
    """
    folder = state_dir or default_state_dir(load_plan(plan_path).name)
    found = inspect_state(folder.expanduser(), time.time())
    if output_format == "table":
        click.echo(f"{folder}: consent is {'on' if found.consent else 'off'}\n\nEpsilon spent")
        show(output_format, _spending(found))
        dropped = "".join(f", {count:,} dropped ({why})" for why, count in found.dropped.items())
        click.echo(f"\nRequests: {len(found.sent):,} sent, {found.queued:,} waiting{dropped}")
    show(output_format, _requests(found), found)


def _spending(found: Inspection) -> list[Row]:
    return [
        {
            "category": name,
            "status": budget.status,
            "daily_limit": budget.daily_epsilon,
            "today": budget.today.spent,
            "90_days": budget.last_90_days.spent,
            "90_days_left": budget.last_90_days.left,
            "lifetime": budget.lifetime.spent,
            "lifetime_left": budget.lifetime.left,
            "lifetime_delta": budget.lifetime.delta,
        }
        for name, budget in found.budget.items()
    ]


def _requests(found: Inspection) -> list[Row]:
    return [
        {
            "sent_at": sent.sent_at.isoformat(timespec="seconds"),
            "metric": sent.metric,
            "day": sent.day.isoformat(),
            "outcome": sent.outcome,
            "attempts": sent.attempts,
            "path": sent.path,
            "body": sent.body.decode(),
        }
        for sent in found.sent
    ]
