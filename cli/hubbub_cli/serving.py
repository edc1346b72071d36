"""Options that the services share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from hubbub_store.serving.server import LOOPBACK_PROXIES

Command = TypeVar("Command", bound=Callable[..., Any])

db_option = click.option(
    "--db",
    "database_url",
    metavar="URL",
    default="sqlite:///hubbub.db",
    help="An SQLite file, or postgresql://user:password@host/database.",
)


def listen_options(default_port: int) -> Callable[[Command], Command]:
    """--host and --port."""
    host = click.option("--host", default="127.0.0.1", help="The address to listen on.")
    port = click.option(
        "--port", type=click.IntRange(0, 65535), default=default_port, help="0 picks a free port."
    )
    return lambda command: host(port(command))


def admission_options(command: Command) -> Command:
    """--relay-token, --rate-limit and --trusted-proxies."""
    token = click.option(
        "--relay-token",
        help="Allows many reports in an envelope. Prefer HUBBUB_RELAY_TOKEN: `ps` shows options.",
    )
    limit = click.option(
        "--rate-limit",
        type=click.IntRange(min=0),
        show_default="600, and none for loopback",
        help="Anonymous reports an hour from one address; 0 for no limit.",
    )
    proxies = click.option(
        "--trusted-proxies",
        metavar="NETWORKS",
        default=",".join(LOOPBACK_PROXIES),
        callback=lambda _context, _option, text: text.replace(",", " ").split(),
        help="Whose X-Forwarded-For to believe: addresses or networks, with commas between.",
    )
    return token(limit(proxies(command)))
