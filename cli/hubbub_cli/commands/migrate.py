"""hubbub migrate"""

import click

from hubbub_cli.serving import db_option
from hubbub_store import Database


@click.command("migrate")
@db_option
def command(database_url: str) -> None:
    """Create or upgrade the database."""
    with Database.open(database_url) as database:
        click.echo(f"{database} is at revision {database.revision}.")
