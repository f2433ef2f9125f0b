"""Labelling in rounds: the file that `--suggest` writes, and the labels that come back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from hyperweft.basics.checks import counted, listing
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.ids import locate
from hyperweft.core.results import Labelling
from hyperweft.io.dataset import Dataset
from hyperweft.io.formats import read_table
from hyperweft.io.ids import parse_ids_like
from hyperweft.io.table import filled_text, free_name, is_filled
from hyperweft.tables.arrow import from_numpy, to_numpy
from hyperweft.tables.categories import categorise

TITLES = ["vertex", "label", "guess", "confidence"]
# Up to this share of the cells beside the labels may have been corrected since.
EDITED = 0.1


def suggestions(data: Dataset, result: Labelling, count: int, target: str | None) -> dict[str, Any]:
    """A row for each vertex to label: its id, an empty label, its own cells and the guess."""
    ids = result.suggest(count)
    if not len(ids):
        raise InputError("there is nothing to suggest: every label is known")
    rows = locate(result.vertices, ids)
    columns: dict[str, Any] = {"vertex": ids, "label": np.full(len(ids), None)}
    for name, cells in data.table.columns.items() if data.table else ():
        # Beside `label`, the target's own empty cells would be a second place for the answer.
        if name.casefold() != str(target).strip().casefold():
            columns[free_name(name, [*TITLES, *columns])] = cells.take(from_numpy(rows))
    confidence = from_numpy(result.confidence[rows].round(4), result.reached[rows])
    return columns | {"guess": result.labels[rows].astype(object), "confidence": confidence}


def keep_answers(output: Path | None) -> None:
    """Running a command again must not wipe out the labels typed into its output."""
    if output and (cells := _suggested(output)) and is_filled(cells["label"]).any():
        raise FormatError(output, "it holds labels that were filled in; choose another name")


def gathered(data: Dataset, sources: Mapping[str, Any]) -> tuple[np.ndarray, list[str]]:
    """The labels of all `sources`, of which a later overrules an earlier; and summary lines."""
    known, lines = np.full(data.hypergraph.n_vertices, None), []
    given = {name: np.flatnonzero(np.not_equal(data.labels[name], known)) for name in sources}
    cells = np.concatenate([data.labels[name][rows] for name, rows in given.items()])
    # Spellings that differ only in case are one label, which keeps the first of them.
    codes = categorise(from_numpy(cells), data.options.keep_case).codes
    spelled = cells[np.unique(codes, return_index=True)[1][codes]]
    for source, rows in zip(sources.values(), given.values(), strict=True):
        labels, spelled = np.split(spelled, [len(rows)])
        if isinstance(source, Path):
            _check_rows(source, data)
        line = f"{counted(len(rows), 'label')} from {source}"
        earlier = set(known.tolist()) - {None}
        if changed := np.count_nonzero(known[rows].astype(bool) & (known[rows] != labels)):
            line += f", of which {changed:,} overruled an earlier one"
        if earlier and (new := sorted(set(labels.tolist()) - earlier)):
            line += f"; new: {listing(new)}"
        known[rows] = labels
        lines.append(f"{line}.")
    return known, lines if len(sources) > 1 else []


def forgotten_target(data: Dataset, known: np.ndarray) -> list[str]:
    """A line if a column that is mostly empty holds the labels, and was read as evidence."""
    table, classes = data.hypergraph.table, {str(each).casefold() for each in set(known.tolist())}
    if table is None or not data.table:
        return []
    sizes = np.bincount(table.encoder.edge_columns, data.hypergraph.edge_sizes, len(table.columns))
    return [
        f"The column {each.name!r} seems to hold labels too; to use them, add --target {each.name}."
        for each, filled in zip(table.columns, sizes, strict=True)
        if 2 * filled < len(known)
        and 2 * sum(str(value).casefold() in classes for value in each.values)
        >= len(each.values)
        > 0
    ]


def _suggested(path: Path) -> dict[str, Any] | None:
    """The columns as text, if `--suggest` wrote the file."""
    try:
        columns = read_table(path).columns if path.is_file() else {}
    except InputError:
        return None
    if not set(TITLES) <= set(columns):
        return None
    return {name: filled_text(cells) for name, cells in columns.items()}


def _check_rows(path: Path, data: Dataset) -> None:
    """Refuse suggestions whose ids now stand for other rows, as after sorting the table.

    A cell that a spreadsheet has reformatted matches nothing in its column, and is passed over.
    """
    if not (data.table and (cells := _suggested(path))):
        return
    vertices = data.hypergraph.vertices
    rows = locate(vertices, parse_ids_like(cells["vertex"], vertices))
    compared = differing = 0
    for name in (set(cells) - set(TITLES)) & set(data.table.columns):
        own = filled_text(data.table.columns[name])
        usable = to_numpy(pc.is_in(cells[name], own)) & (rows >= 0)
        same = to_numpy(pc.equal(cells[name], own.take(from_numpy(rows.clip(min=0)))))
        compared, differing = compared + usable.sum(), differing + (usable & ~same).sum()
    if differing > EDITED * compared:
        raise FormatError(
            path,
            "its rows are not those that INPUT has under the same ids; give the table in the "
            "order, and with the --id, that --suggest had",
        )
