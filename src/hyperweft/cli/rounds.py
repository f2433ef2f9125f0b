"""Labelling in rounds: the file that `--suggest` writes, and the labels that come back."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hyperweft.basics.arrow import from_numpy
from hyperweft.basics.checks import counted, listing
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.cli.answers import answer_columns
from hyperweft.core.ids import locate
from hyperweft.core.results import Labelling
from hyperweft.io.dataset import Dataset
from hyperweft.io.formats import read_table
from hyperweft.io.table import filled_text, free_name
from hyperweft.labelling.kinds import FEWEST_AMOUNTS
from hyperweft.tables.text import is_filled

NUMBER = re.compile(r"[\W\d]*\d[\W\d]*")
TITLES = ["vertex", "label", "guess", "confidence"]


def suggestions(
    data: Dataset, ids: np.ndarray, target: str | None, result: Labelling | None = None
) -> dict[str, Any]:
    """A row for each vertex to label: its id, an empty label, its own cells and any guess."""
    if not len(ids):
        raise InputError("there is nothing to suggest: every label is known")
    rows = locate(data.hypergraph.vertices, ids)
    columns: dict[str, Any] = {"vertex": ids, "label": np.full(len(ids), None)}
    for name, cells in data.table.columns.items() if data.table else ():
        # Beside `label`, the target's own empty cells would be a second place for the answer.
        if name.casefold() != str(target).strip().casefold():
            columns[free_name(name, [*TITLES, *columns])] = cells.take(from_numpy(rows))
    if result is None:
        return columns
    answer = answer_columns(result, result.classes, rows=rows)
    worth = {name: answer[name] for name in ("confidence", "low", "high") if name in answer}
    return columns | {"guess": answer["label"]} | {free_name(n, columns): worth[n] for n in worth}


def keep_answers(output: Path | None) -> None:
    """Running a command again must not wipe out the labels typed into its output."""
    if output and (cells := _suggested(output)) and is_filled(cells["label"]).any():
        raise FormatError(output, "it holds labels that were filled in; choose another name")


def gathered(data: Dataset, sources: Mapping[str, Any]) -> tuple[np.ndarray, list[str]]:
    """The labels of all `sources`, of which a later overrules an earlier; and summary lines."""
    known, lines = np.full(data.hypergraph.n_vertices, None), []
    for name, source in sources.items():
        rows = np.flatnonzero(np.not_equal(data.labels[name], np.array(None)))
        labels = data.labels[name][rows]
        line = f"{counted(len(rows), 'label')} from {source}"
        earlier = set(known.tolist()) - {None}
        if changed := np.count_nonzero(known[rows].astype(bool) & (known[rows] != labels)):
            line += f", of which {changed:,} overruled an earlier one"
        new = sorted(set(labels.tolist()) - earlier)
        is_news = len(new) < FEWEST_AMOUNTS or not all(map(NUMBER.fullmatch, new))
        if earlier and new and is_news:
            line += f"; new: {listing(new)}"
        known[rows] = labels
        lines.append(f"{line}.")
    return known, lines if len(sources) > 1 else []


def forgotten_target(data: Dataset, known: np.ndarray) -> list[str]:
    """A line if a column that is mostly empty holds the labels, and was read as evidence."""
    table, classes = data.hypergraph.table, {str(each).casefold() for each in set(known.tolist())}
    if table is None or not data.table:
        return []
    table = table.without_neighbours()
    sizes = np.bincount(table.encoder.edge_columns, table.edge_sizes, len(table.columns))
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
    if not set(TITLES) <= set(columns) and list(columns)[:2] != TITLES[:2]:
        return None
    return {name: filled_text(cells) for name, cells in columns.items()}
