"""hubbub aggregator"""

from pathlib import Path

import click

from hubbub.plan import load_plan
from hubbub_aggregator.service import AggregatorSettings, create_app
from hubbub_cli.options import plan_option, scheduler_option
from hubbub_cli.serving import db_option, listen_options
from hubbub_store import Database
from hubbub_store.serving import serve


@click.command("aggregator")
@plan_option
@db_option
@listen_options(default_port=8001)
@click.option(
    "--read-token",
    help="Readers must present it. Prefer HUBBUB_READ_TOKEN: `ps` shows options.",
)
@click.option("--public", is_flag=True, help="Let anyone who can connect read the estimates.")
@click.option(
    "--truth",
    type=click.Path(path_type=Path),
    help="A simulation's truth (a file or a folder), for the dashboard to overlay.",
)
@scheduler_option
def command(
    plan_path: Path,
    database_url: str,
    host: str,
    port: int,
    read_token: str | None,
    public: bool,
    truth: Path | None,
    scheduler: str | None,
) -> None:
    """Fold reports, and serve estimates and the dashboard."""
    settings = AggregatorSettings(read_token, public, truth, scheduler)
    settings.check_exposure(host)
    plan = load_plan(plan_path)
    with Database.open(database_url) as database:
        serve(create_app(plan, database, settings), host, port)
