"""Prints results to standard output, and everything else to standard error."""

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click
from pydantic_core import to_json

from hubbub.tables.writing import Row, to_csv

if TYPE_CHECKING:
    from hubbub_aggregator.results import Estimates


def note(message: str) -> None:
    click.echo(message, err=True)


def show(output_format: str, rows: Sequence[Row], body: object = None) -> None:
    """Print `rows` as a table or CSV. JSON is `body` (models or plain data), or else the rows."""
    if output_format == "json":
        click.echo(to_json(rows if body is None else body))
    elif output_format == "csv":
        click.echo(to_csv(rows).encode(), nl=False)
    elif rows:
        click.echo(table(rows))


def show_estimates(output_format: str, estimates: "Estimates") -> None:
    if output_format == "json":
        show(output_format, (), estimates)
        return
    if output_format == "csv":
        click.echo(estimates.to_csv().encode(), nl=False)
    else:
        click.echo(headline(estimates))
        show(output_format, estimates.rows())
    if not estimates.enough_data:
        too_few = f"{estimates.reports:,} reports are fewer than min_reports"
        idle = "too few devices were active to tell from none"
        note(f"Not enough data: {idle if estimates.active else too_few}.")


def headline(estimates: "Estimates") -> str:
    line = (
        f"{estimates.metric}: {estimates.reports:,} reports, "
        f"{estimates.mechanism} at ε = {estimates.epsilon:g}"
    )
    if active := estimates.active:
        line += f", {active.count:,.0f} active ({active.low:,.0f} to {active.high:,.0f})"
    return line


def table(rows: Sequence[Row]) -> str:
    """Columns of numbers are right-aligned, and the rest left-aligned."""
    columns = []
    for name in rows[0]:
        cells = [_text(name), *(_text(row.get(name)) for row in rows)]
        widths = [_width(cell) for cell in cells]
        widest = max(widths)
        numeric = any(type(row.get(name)) in (int, float) for row in rows)
        columns.append(
            [
                " " * (widest - width) + cell if numeric else cell + " " * (widest - width)
                for cell, width in zip(cells, widths, strict=True)
            ]
        )
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        case _:
            # Text comes from devices: a control character must not reach the terminal.
            return "".join("�" if unicodedata.category(c) == "Cc" else c for c in str(value))


def _width(text: str) -> int:
    """Terminal columns: East Asian letters take two, as does a whole emoji sequence."""
    if text.isascii():
        return len(text)
    width = 0
    for previous, character in zip(" " + text, text, strict=False):
        if character == "\ufe0f":
            width += unicodedata.east_asian_width(previous) not in "WF"
        elif previous != "\u200d" and unicodedata.category(character) not in ("Mn", "Me", "Cf"):
            width += 2 if unicodedata.east_asian_width(character) in "WF" else 1
    return width
