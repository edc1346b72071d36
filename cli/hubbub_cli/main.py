"""Finds the command, and turns its errors into one clear message."""

from importlib import import_module
from typing import Any

import click

from hubbub.errors import HubbubError

# Each command's extra, and its line in --help, which must not have to import the command.
COMMANDS = {
    "demo": ("sim", "Run both services and a simulated fleet."),
    "init": ("", "Write a commented starter plan."),
    "check": ("", "Check a plan and show what it costs a person."),
    "advise": ("server", "Predict the error for a fleet, and pick a mechanism."),
    "audit": ("server", "Test each metric's randomizer against its epsilon."),
    "account": ("server", "Compute privacy loss over many days, or after shuffling."),
    "inspect": ("", "Show what a device spent and what it sent."),
    "collector": ("server", "Serve the API that takes reports."),
    "aggregator": ("server", "Fold reports, and serve estimates and the dashboard."),
    "migrate": ("server", "Create or upgrade the database."),
    "shuffler": ("server", "Serve a relay that mixes sealed reports."),
    "keygen": ("shuffle", "Make a key pair for a collector or a shuffler."),
    "simulate": ("sim", "Send a simulated fleet's reports, and score the estimates."),
    "train": ("sim", "Train a next-emoji model on a simulated fleet."),
    "encode": ("server", "Randomize a file of values into envelopes."),
    "decode": ("server", "Estimate from a file of envelopes."),
    "rappor": ("server", "Sum and decode the files of Google's RAPPOR."),
}
_EXTRA_OF_MODULE = {"psycopg": "postgres", "distributed": "dask", "dask": "dask"}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        ctx.meta["hubbub.extra"] = COMMANDS[cmd_name][0]
        command: click.Command = import_module(f"hubbub_cli.commands.{cmd_name}").command
        _read_environment(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HubbubError as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            module = (error.name or "").partition(".")[0]
            extra = _EXTRA_OF_MODULE.get(module) or ctx.meta["hubbub.extra"] or "server"
            raise click.ClickException(
                f"this needs the `{extra}` extra ({error}): pip install 'hubbub[{extra}]'"
            ) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}") from None


def _read_environment(command: click.Command) -> None:
    """Let HUBBUB_PER_ENVELOPE stand for --per-envelope, and so on for every option."""
    for option in command.params:
        if isinstance(option, click.Option) and option.envvar is None:
            name = max(option.opts, key=len).lstrip("-")
            option.envvar = f"HUBBUB_{name.upper().replace('-', '_')}"
    for subcommand in getattr(command, "commands", {}).values():
        _read_environment(subcommand)


@click.group(
    "hubbub",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="hubbub")
def main() -> None:
    """Telemetry with local differential privacy.

    Every option can also come from a variable: HUBBUB_PLAN stands for --plan.
    """
