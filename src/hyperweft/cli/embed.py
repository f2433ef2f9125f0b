"""`hyperweft embed`."""

import click

from hyperweft.api.spectra import embed
from hyperweft.basics.checks import counted
from hyperweft.cli.inputs import Load, input_options, laplacian_option
from hyperweft.cli.job import Job, job_options
from hyperweft.cli.summary import headline


@click.command("embed")
@click.option("-d", "--dimensions", default=2, show_default=True, help="How many coordinates.")
@laplacian_option
@input_options
@job_options
def command(job: Job, load: Load, dimensions: int, laplacian: str | None) -> None:
    """Give each row or vertex coordinates, so that similar ones lie close together."""
    data = load()
    result = embed(data.hypergraph, dimensions, laplacian or "zhou", random_state=job.seed)
    results = {f"x{axis}": values for axis, values in enumerate(result.coordinates.T, 1)}
    lines = [
        f"{headline(data)} in {counted(dimensions, 'dimension')}.",
        f"Eigenvalues: {', '.join(f'{value:.4g}' for value in result.eigenvalues)}.",
    ]
    job.finish(data.with_results(results), result, lines, {"eigenvalues": result.eigenvalues})
