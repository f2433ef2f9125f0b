"""`hyperweft embed`."""

from pathlib import Path

import click

from hyperweft.api.spectra import embed
from hyperweft.basics.checks import counted
from hyperweft.cli.apply import applied, apply_option
from hyperweft.cli.inputs import Load, input_options, laplacian_option
from hyperweft.cli.job import Job, job_options
from hyperweft.cli.report import Reporting
from hyperweft.cli.summary import column_facts, headline
from hyperweft.core.results.base import numbered


@click.command("embed", cls=Reporting)
@click.option("-d", "--dimensions", default=2, show_default=True, help="How many coordinates.")
@laplacian_option
@apply_option
@input_options
@job_options
def command(
    job: Job, load: Load, dimensions: int, laplacian: str | None, apply: Path | None
) -> None:
    """Give each row or vertex coordinates, so that similar ones lie close together."""
    data = load()
    result = embed(data.hypergraph, dimensions, laplacian or "zhou", random_state=job.seed)
    lines = [
        f"{headline(data)} in {counted(dimensions, 'dimension')}.",
        f"Eigenvalues: {', '.join(f'{value:.4g}' for value in result.eigenvalues)}.",
    ]
    columns = data.with_results(numbered("x", result.coordinates))
    if apply:
        columns, more = applied(apply, data, result)
        lines += more
    facts = {"eigenvalues": result.eigenvalues, **column_facts(data)}
    job.finish(columns, result, lines, facts, data)
