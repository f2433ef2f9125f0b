"""An input file with the labels that go with it, and the way back from results to its rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import locate
from hyperweft.io.delimited import TextTable
from hyperweft.io.files import FilePath
from hyperweft.io.formats import is_table, read, read_table, table_hypergraph
from hyperweft.io.ids import parse_ids_like
from hyperweft.io.labels import LabelFile, read_labels
from hyperweft.tables.arrow import from_numpy
from hyperweft.tables.categories import categorise
from hyperweft.tables.frames import find_column
from hyperweft.tables.hypergraph import merge_notes


@dataclass(frozen=True)
class Dataset:
    """A hypergraph, the table that it came from if any, and labels held out of it.

    Attributes:
        labels: For each name given to `load`, a label or `None` for each vertex.
    """

    hypergraph: Hypergraph
    table: TextTable | None
    labels: Mapping[str, np.ndarray]

    @classmethod
    def load(
        cls,
        path: FilePath,
        labels: Mapping[str, str | Path | None],
        *,
        header: bool | None = None,
        ignore: Iterable[str] = (),
        id: str | None = None,
        keep_case: bool = False,
    ) -> Self:
        """Each of `labels` is a file's `Path`, a column's name, or `None` for not given.

        A name that is no column but is a file means the file. Only the labels called "truth"
        may name vertices that the data lacks.
        """
        table = read_table(path, header) if is_table(path) else None
        sources = {name: _source(path, table, each) for name, each in labels.items() if each}
        columns = {name: each for name, each in sources.items() if isinstance(each, str)}
        if table is None:
            hypergraph = read(path, header=header, ignore=ignore, id=id)
        else:
            try:
                hypergraph = table_hypergraph(table, [*ignore, *columns.values()], id, keep_case)
            except InputError as error:
                raise FormatError(path, str(error)) from None

        paths = {name: each for name, each in sources.items() if isinstance(each, Path)}
        files = {name: read_labels(each, hypergraph.vertices) for name, each in paths.items()}
        for name, file in files.items():
            if file.vertices is None and table is None:
                hypergraph = _declare(paths[name], hypergraph, len(file.labels))

        found, notes = {}, hypergraph.notes
        for name, source in sources.items():
            cells = files[name].labels if name in files else (table and table.columns[str(source)])
            categories = categorise(cells, keep_case)
            if not categories.values:
                raise FormatError(paths.get(name, path), f"no label is known: {source} has none")
            found[name], notes = categories.cells(), notes + merge_notes(str(source), categories)
            if name in files:
                strict = name != "truth"
                found[name] = _place(paths[name], files[name], found[name], hypergraph, strict)
        return cls(replace(hypergraph, notes=notes), table, found)

    def with_results(self, results: Mapping[str, Any]) -> dict[str, Any]:
        """The table's own columns, or the vertex ids, and then the results under free names."""
        columns = dict(self.table.columns if self.table else {"vertex": self.hypergraph.vertices})
        for wanted, values in results.items():
            taken, name, number = {each.casefold() for each in columns}, wanted, 1
            while name in taken:
                name = f"{wanted}_{(number := number + 1)}"
            columns[name] = from_numpy(values) if isinstance(values, np.ndarray) else values
        return columns


def _source(path: FilePath, table: TextTable | None, given: str | Path) -> str | Path:
    if isinstance(given, Path):
        return given
    try:
        if table is None:
            raise InputError(f"there is no file {given!r}, and only a table has columns")
        return str(find_column(table.columns, given))
    except InputError as error:
        if Path(given).exists():
            return Path(given)
        raise FormatError(path, str(error)) from None


def _declare(path: Path, hypergraph: Hypergraph, count: int) -> Hypergraph:
    """One label a line declares the vertices 0 to count − 1, whether or not they are in edges."""
    outside = locate(np.arange(count), hypergraph.vertices) < 0
    if outside.any():
        raise FormatError(
            path,
            f"one label a line stands for the vertices 0 to {count - 1}, but the data has the "
            f"vertex {hypergraph.vertices[outside].tolist()[-1]!r}; use vertex,label lines",
        )
    return hypergraph.with_vertices(range(count))


def _place(
    path: Path, file: LabelFile, cells: np.ndarray, hypergraph: Hypergraph, strict: bool
) -> np.ndarray:
    """A file's labels in the order of the vertices."""
    n, given = hypergraph.n_vertices, np.not_equal(cells, np.array(None))
    if file.vertices is None:
        if len(cells) < n or given[n:].any():
            cause = f"there are {counted(len(cells), 'label')} for {n:,} vertices"
            raise FormatError(path, f"{cause}; give one a line, or use vertex,label lines")
        return cells[:n]
    ids, cells = parse_ids_like(file.vertices, hypergraph.vertices)[given], cells[given]
    positions = locate(hypergraph.vertices, ids)
    present = positions >= 0
    if not (present.all() if strict else present.any()):
        raise FormatError(path, f"the data has no vertex {ids[~present].tolist()[0]!r}")
    labels = np.full(n, None)
    labels[positions[present]] = cells[present]
    if (clashes := present & (labels[positions] != cells)).any():
        raise FormatError(path, f"vertex {ids[clashes].tolist()[0]!r} has two different labels")
    return labels
