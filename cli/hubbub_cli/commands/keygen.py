"""hubbub keygen"""

from pathlib import Path

import click

from hubbub.sealing import Keyring
from hubbub_cli.options import FILE
from hubbub_cli.output import note


@click.command("keygen")
@click.option("--keys", type=FILE, default="hubbub.keys", help="The keyring to make or add to.")
@click.option("--show", is_flag=True, help="Print the newest public key, and make none.")
@click.option("--retire", metavar="PUBLIC_KEY", help="Delete this key, and make none.")
def command(keys: Path, show: bool, retire: str | None) -> None:
    """Make a key pair for a collector or a shuffler, and print the public key for the plan.

    Run it again to rotate: the keyring keeps the older keys, for apps with an older plan.
    """
    if retire:
        Keyring.retire_key(keys, retire)
        note(f"Deleted that key from {keys}.")
    elif show:
        click.echo(Keyring.load(keys).public_keys[-1])
    else:
        click.echo(Keyring.add_key(keys))
        note(f"The private key is in {keys}. Keep it secret, and give it to its server as --keys.")
