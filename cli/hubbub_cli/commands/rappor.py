from pathlib import Path

import click

from hubbub.errors import FileError
from hubbub.tables import read_list
from hubbub_aggregator.rappor.decoding import decode
from hubbub_aggregator.rappor.files import counts_csv, read_counts, read_map, results_csv
from hubbub_aggregator.rappor.params import read_params
from hubbub_aggregator.rappor.summing import sum_reports
from hubbub_cli.options import FILE, format_option, top_option
from hubbub_cli.output import note, show_estimates

params_option = click.option(
    "--params", "params_path", type=FILE, required=True, help="The header k,h,m,p,q,f and one row."
)


@click.group("rappor")
def command() -> None:
    """Sum and decode the files of Google's RAPPOR."""


@command.command("sum")
@params_option
@click.argument("reports", type=FILE, nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, help="Write the counts here, not to standard output.")
def sum_command(params_path: Path, reports: tuple[Path, ...], output: Path | None) -> None:
    """Add up REPORTS, files with the columns cohort and irr, into a counts file."""
    _refuse_overwriting(output, "--output", params_path, *reports)
    params = read_params(params_path)
    counts = sum_reports(reports[0], params)
    for path in reports[1:]:
        counts += sum_reports(path, params)
    if output:
        output.write_text(counts_csv(counts), "utf-8")
    else:
        click.echo(counts_csv(counts), nl=False)
    note(f"Summed {counts[:, 0].sum():,} reports.")


@command.command("decode")
@params_option
@click.option("--counts", "counts_path", type=FILE, required=True, help="A row for each cohort.")
@click.option("--candidates", type=FILE, help="The strings to look for, one a line.")
@click.option("--map", "map_path", type=FILE, help="Or the strings with their Bloom bits.")
@click.option("--results", type=FILE, help="Also write every significant value here, as Google's.")
@top_option
@format_option
def decode_command(
    params_path: Path,
    counts_path: Path,
    candidates: Path | None,
    map_path: Path | None,
    results: Path | None,
    top: int,
    output_format: str,
) -> None:
    """Estimate how many reports were about each candidate."""
    _refuse_overwriting(results, "--results", params_path, counts_path, candidates, map_path)
    params = read_params(params_path)
    if (candidates and map_path) or not (candidates or map_path or params.bits == 1):
        raise click.UsageError("pass either --candidates or --map")
    counts = read_counts(counts_path, params)
    values, cells = read_map(map_path, params) if map_path else ([], None)
    if candidates and not (values := list(dict.fromkeys(read_list(candidates)))):
        raise FileError(f"{candidates}: it holds no candidates")
    found = decode(params, counts, values, cells, top=0 if results else top)
    if results:
        results.write_text(results_csv(found), "utf-8")
    listed = found.model_copy(update={"estimates": found.estimates[: top or None]})
    show_estimates(output_format, listed)


def _refuse_overwriting(output: Path | None, option: str, *inputs: Path | None) -> None:
    if output and output.resolve() in {path.resolve() for path in inputs if path}:
        raise click.BadParameter("this file is also an input; name another", param_hint=option)
