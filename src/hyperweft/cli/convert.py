"""`hyperweft convert`."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.cli.group import printable
from hyperweft.cli.guard import check_destinations
from hyperweft.cli.inputs import Load, file_options
from hyperweft.cli.job import FILE
from hyperweft.io.formats import WRITABLE, find_writer, write_hypergraph


@click.command("convert")
@file_options
@click.argument("output", type=FILE)
@click.option(
    "--to",
    type=click.Choice(WRITABLE, case_sensitive=False),
    help="The format to write [default: from OUTPUT's extension].",
)
@click.option("--renumber", type=click.IntRange(0, 1), help="Number the vertices from 0 or 1.")
@click.option("-q", "--quiet", is_flag=True, help="Say only what the format could not hold.")
def command(load: Load, output: Path, to: str | None, renumber: int | None, quiet: bool) -> None:
    """Write INPUT as a hypergraph in another format. Either may be - for a standard stream.

    CSV, TSV and Parquet get a row for each membership. Only HIF (.json) holds everything.
    """
    find_writer(output, to)
    check_destinations([output])
    h = load().hypergraph
    if renumber is not None:
        h = replace(h, _vertices=renumber + np.arange(h.n_vertices))
    lost = write_hypergraph(h, output, to)
    sizes = counted(h.n_vertices, "vertex", "vertices"), counted(h.n_edges, "edge")
    summary = ["Wrote {} and {}.".format(*sizes), *h.notes]
    for line in lost if quiet else summary + lost:
        click.echo(printable(line), err=True)
