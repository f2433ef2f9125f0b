"""`hyperweft rank`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from hyperweft.api.ranking import rank
from hyperweft.basics.arrow import from_numpy, from_strings
from hyperweft.basics.checks import counted, listing
from hyperweft.cli.inputs import Load, file_options
from hyperweft.cli.job import Job, job_options
from hyperweft.cli.report import Reporting
from hyperweft.cli.summary import column_facts, headline
from hyperweft.core.ids import locate
from hyperweft.io.files import names_something
from hyperweft.io.ids import parse_ids_like
from hyperweft.io.labels import read_ids
from hyperweft.io.table import FileTable


@click.command("rank", cls=Reporting)
@click.option(
    "--seeds",
    metavar="FILE|ID",
    multiple=True,
    required=True,
    help="The id of a seed, or a file with one on each line. More may follow it.",
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Write only the best N.")
@file_options
@click.argument("more", nargs=-1, metavar="")
@job_options
def command(
    job: Job, load: Load, seeds: tuple[str, ...], more: tuple[str, ...], top: int | None
) -> None:
    """List the rows or vertices most like a few seeds, best first."""
    data = load()
    vertices = data.hypergraph.vertices
    result = rank(data.hypergraph, [id for each in seeds + more for id in _ids(each, vertices)])
    order = result.order[:top]
    columns: dict[str, Any] = {"vertex": vertices[order]}
    table = FileTable(columns).beside({"score": result.scores[order].round(6)})
    if data.table:
        cells = {name: each.take(from_numpy(order)) for name, each in data.table.columns.items()}
        table = table.beside(cells)
    seeded = counted(len(result.seeds), "seed")
    lines = [f"Of {headline(data)}, {len(result.order):,} are near enough to the {seeded} to rank."]
    lines += [f"Most alike: {listing(vertices[order[:5]].tolist())}."] * bool(len(order))
    facts = {"seeds": vertices[result.seeds], "ranked": len(result.order), **column_facts(data)}
    job.finish(table, result, lines, facts, data)


def _ids(given: str, vertices: np.ndarray) -> list[Any]:
    """A vertex goes before a file of the same name."""
    ids = parse_ids_like(from_strings([given]), vertices)
    if locate(vertices, ids)[0] < 0 and names_something(given):
        ids = read_ids(Path(given), vertices)
    return ids.tolist()
