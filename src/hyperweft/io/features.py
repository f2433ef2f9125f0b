"""Vertex features: from a matrix, a table or a file, to a matrix with a row for each vertex."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.ids import distinct_ids, locate
from hyperweft.io.dataset import Dataset
from hyperweft.io.files import FilePath, extension, parsing, read_bytes
from hyperweft.io.formats import naming, read_table
from hyperweft.io.ids import parse_ids_like
from hyperweft.io.limits import open_archive
from hyperweft.io.npz import load_npz
from hyperweft.io.options import ReadOptions
from hyperweft.tables.arrow import from_strings
from hyperweft.tables.categories import categorise
from hyperweft.tables.frames import columns_of, in_column, index_ids
from hyperweft.tables.numbers import parse_numbers
from hyperweft.tables.text import as_arrow, floats, strays, trimmed

# A first column with one of these titles names the vertices. pandas gives its index none.
ID_TITLES = ("vertex", "id", "node", "")
MAX_CATEGORIES = 200


def as_features(features: Any, vertices: np.ndarray) -> Any:
    """A checked dense or CSR matrix. A pandas index that names every vertex sets the order."""
    matrix = _matrix(features)
    if hasattr(features, "iloc") and (ids := index_ids(features)) is not None:
        rows = locate(ids, vertices)
        if (rows >= 0).all() and not np.array_equal(ids, np.arange(len(vertices))):
            return matrix[rows]
    _check_rows(matrix, len(vertices))
    return matrix


@dataclass(frozen=True)
class FeatureFile:
    """A matrix, and as text the vertex of each row, if the file names them."""

    path: FilePath
    matrix: Any
    ids: pa.Array | None = None

    @property
    def declared(self) -> int | None:
        """How many vertices the rows stand for, unless they have names other than 0, 1, ..."""
        count = self.matrix.shape[0]
        return count if self.ids is None or _count_from_zero(self.ids.to_pylist()) else None

    def rows_for(self, data: Dataset) -> Any:
        """A vertex that the file does not name gets a row of NaN."""
        vertices = data.hypergraph.vertices
        with naming(self.path):
            if self.ids is None:
                _check_rows(self.matrix, data.n_rows)
                return self.matrix[data.rows]
            rows = locate(distinct_ids(parse_ids_like(self.ids, vertices), "vertex"), vertices)
            if (rows < 0).all():
                raise InputError(f"the data has no vertex {self.ids[0].as_py()!r}, nor the others")
        return np.where(rows[:, None] < 0, np.nan, self.matrix[rows])


def read_features(path: FilePath) -> FeatureFile:
    """From SciPy's or NumPy's .npz, from .npy, or from a table with or without a header."""
    with naming(path):
        if extension(path) in (".npz", ".npy"):
            return FeatureFile(path, _matrix(_stored_array(path)))
        if extension(path) == ".parquet":
            table = read_table(path)
            titles, columns = list(table.columns), list(table.columns.values())
            if table.row_names:
                at = titles.index(table.row_names[0])
                titles, columns = ["", *titles], [columns[at], *columns]
                del titles[at + 1], columns[at + 1]
        else:
            form = "csv" if extension(path) in ("", ".txt") else None
            columns = [*read_table(path, ReadOptions(header=False, format=form)).columns.values()]
            titles = [str(column[0].as_py() or "").strip() for column in columns]
            if _is_header(titles):
                columns = [column[1:] for column in columns]
            else:
                titles = [str(number) for number in range(1, len(columns) + 1)]
        named = titles[0].casefold() in ID_TITLES
        matrix = _of_columns(list(zip(titles, columns, strict=True))[named:])
        return FeatureFile(path, matrix, trimmed(as_arrow(columns[0])) if named else None)


def _stored_array(path: FilePath) -> Any:
    data = read_bytes(path)
    with parsing(path, "an array saved by NumPy or SciPy"):
        if extension(path) == ".npy":
            return np.load(io.BytesIO(data), allow_pickle=False)
        names = open_archive(path, data).namelist()
        if len(names) == 1:
            return np.load(io.BytesIO(data), allow_pickle=False)[names[0]]
    if "format.npy" not in names:
        raise FormatError(path, "this holds several arrays; save the features alone")
    return load_npz(path)[0]


def _is_header(cells: list[str]) -> bool:
    """Whether a first row holds words, or the numbers that pandas gives columns with no names."""
    words = len(strays(text := from_strings(cells), parse_numbers(text).values))
    return bool(words) or _count_from_zero(cells[1:] if cells[0] == "" else cells, least=3)


def _count_from_zero(cells: list[str], least: int = 1) -> bool:
    return len(cells) >= least and cells == list(map(str, range(len(cells))))


def _matrix(features: Any) -> Any:
    if isinstance(features, Mapping) or hasattr(features, "columns"):
        return _of_columns(list(columns_of(features).items()))
    try:
        if not sp.issparse(features):
            features = np.ma.asarray(features)
        if features.dtype.kind not in "biufO":
            raise TypeError
        matrix = features.astype(float)
    except (TypeError, ValueError):
        raise InputError("features must be a matrix of real numbers, or a data frame") from None
    if matrix.ndim == 1:
        matrix = matrix.reshape(-1, 1)
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"features need rows and columns, not the shape {matrix.shape}")
    matrix = sp.csr_array(matrix) if sp.issparse(matrix) else np.asarray(matrix.filled(np.nan))
    if np.isinf(matrix.data if sp.issparse(matrix) else matrix).any():
        raise InputError("a feature is infinite; use NaN for a value that is missing")
    return matrix


def _of_columns(columns: list[tuple[Any, Any]]) -> np.ndarray:
    if not columns:
        raise InputError("the features have no columns")
    blocks = []
    for name, cells in columns:
        with in_column(name):
            blocks.append(_encoded(as_arrow(cells)))
    return np.hstack(blocks, dtype=float)


def _encoded(cells: pa.Array) -> np.ndarray:
    """Numbers as they are, and categories as a 0/1 column for each."""
    try:
        return floats(cells)[:, None]
    except pa.ArrowException:
        text = trimmed(cells)
    if not len(strays(text, values := parse_numbers(text).values)):
        return values[:, None]
    categories = categorise(text)
    if len(categories.values) > min(MAX_CATEGORIES, max(len(text) // 2, 3)):
        raise InputError(
            "it holds neither numbers nor a few categories; leave it out or, if it names the "
            "vertices, put it first and head it 'vertex' (in Python, make it the index)"
        )
    return categories.codes[:, None] == np.arange(len(categories.values))


def _check_rows(matrix: Any, count: int) -> None:
    if matrix.shape[0] != count:
        rows, vertices = counted(matrix.shape[0], "row"), counted(count, "vertex", "vertices")
        raise InputError(f"the features have {rows} for {vertices}; give a row for each")
