from importlib.resources import files
from pathlib import Path

import click

from hubbub_cli.options import FILE, plan_option


@click.command("init")
@plan_option
@click.argument("path", type=FILE, required=False)
def command(plan_path: Path, path: Path | None) -> None:
    """Write a commented starter plan to PATH, or else to --plan. It never overwrites a file."""
    path = path or plan_path
    with path.open("xb") as file:
        file.write(files("hubbub_cli").joinpath("starter_plan.toml").read_bytes())
    click.echo(f"Wrote {path}. Edit it, then run: hubbub check --plan {path}", err=True)
