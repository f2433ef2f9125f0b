"""`--apply`: the results for new rows, in place of those for INPUT."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.core.results import Clustering, Embedding, Labelling
from hyperweft.core.results.base import numbered
from hyperweft.io.dataset import Dataset
from hyperweft.io.formats import naming, read_table
from hyperweft.io.options import ReadOptions
from hyperweft.tables.arrow import from_numpy

SHOWN = 8

apply_option = click.option(
    "--apply",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="NEW_ROWS",
    help="Learn from INPUT, but write the results for this table of new rows.",
)


def applied(
    path: Path, data: Dataset, result: Clustering | Labelling | Embedding
) -> tuple[dict[str, Any], list[str]]:
    """The new rows with their results, and lines for the summary."""
    from hyperweft.api.new_rows import extend

    if data.hypergraph.table is None:
        raise click.UsageError(
            "--apply needs INPUT to be a table with a row for each vertex, and none of it cut away"
        )
    extension = extend(data.hypergraph, result)
    options = ReadOptions(header=data.options.header, format=None if path.suffix else "csv")
    with naming(path):
        table = read_table(path, options)
        new = extension(table.columns)
    if isinstance(result, Embedding):
        results: dict[str, Any] = numbered("x", new.coordinates)
    else:
        name = "cluster" if isinstance(result, Clustering) else "label"
        results = {name: new.labels, "confidence": from_numpy(new.confidence.round(4), new.reached)}
    lines = [f"Applied to {counted(len(new.reached), 'new row')}{_sizes(new, result)}."]
    lines += [*table.notes, *new.notes]
    if missed := np.count_nonzero(~new.reached):
        lines.append(f"No evidence reaches {counted(missed, 'new row')}.")
    return replace(data, table=table).with_results(results), lines


def _sizes(new: Any, result: Clustering | Labelling | Embedding) -> str:
    """How many of the new rows got each of the commonest answers."""
    if isinstance(result, Embedding) or not new.reached.any():
        return ""
    sizes = Counter(new.labels[new.reached].tolist()).most_common()
    link = "in cluster" if isinstance(result, Clustering) else "labelled"
    shown = [f"{size:,} {link} {name}" for name, size in sizes[:SHOWN]]
    return f": {', '.join(shown + ['...'] * (len(sizes) > SHOWN))}"
