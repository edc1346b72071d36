"""hubbub collector"""

from pathlib import Path

import click

from hubbub.plan import load_plan
from hubbub_cli.options import FILE, plan_option
from hubbub_cli.serving import admission_options, db_option, listen_options
from hubbub_collector import CollectorSettings, create_app
from hubbub_store import Database
from hubbub_store.serving import serve


@click.command("collector")
@plan_option
@db_option
@listen_options(default_port=8000)
@admission_options
@click.option("--keys", type=FILE, help="The keyring that opens shuffled reports.")
def command(
    plan_path: Path,
    database_url: str,
    host: str,
    port: int,
    relay_token: str | None,
    rate_limit: int | None,
    trusted_proxies: list[str],
    keys: Path | None,
) -> None:
    """Serve the API that takes reports."""
    plan = load_plan(plan_path)
    settings = CollectorSettings(relay_token, rate_limit, keys)
    with Database.open(database_url) as database:
        serve(create_app(plan, database, settings), host, port, trusted_proxies)
