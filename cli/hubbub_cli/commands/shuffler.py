"""hubbub shuffler"""

from pathlib import Path
from typing import Any

import click

from hubbub.plan import load_plan
from hubbub_cli.options import FILE, plan_option
from hubbub_cli.serving import admission_options, listen_options
from hubbub_shuffler import SHUFFLER_SCHEMA, ShufflerSettings, create_app
from hubbub_shuffler.settings import DEFAULT_INTERVAL
from hubbub_store import Database
from hubbub_store.serving import serve


@click.command("shuffler")
@plan_option
@click.option(
    "--db",
    "database_url",
    metavar="URL",
    default="sqlite:///shuffler.db",
    help="The shuffler's own SQLite file or PostgreSQL database.",
)
@listen_options(default_port=8002)
@admission_options
@click.option("--keys", type=FILE, required=True, help="This shuffler's keyring.")
@click.option(
    "--forward-to", metavar="URL", required=True, help="The collector, or the next shuffler."
)
@click.option(
    "--forward-token",
    required=True,
    help="The next hop's relay token. Prefer HUBBUB_FORWARD_TOKEN: `ps` shows options.",
)
@click.option(
    "--interval",
    type=float,
    metavar="SECONDS",
    default=DEFAULT_INTERVAL,
    help="Between rounds of mixing. A pool leaves once it holds min_batch and stops growing.",
)
def command(
    plan_path: Path,
    database_url: str,
    host: str,
    port: int,
    trusted_proxies: list[str],
    **settings: Any,
) -> None:
    """Serve a relay that mixes sealed reports."""
    plan = load_plan(plan_path)
    with Database.open(database_url, SHUFFLER_SCHEMA) as database:
        serve(create_app(plan, database, ShufflerSettings(**settings)), host, port, trusted_proxies)
