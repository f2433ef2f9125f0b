"""Vertex features: from a matrix, a table or a file, to a matrix with a row for each vertex."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from hyperweft.basics.arrow import from_strings
from hyperweft.basics.errors import FormatError, InputError
from hyperweft.core.ids import distinct_ids
from hyperweft.core.matching import inverse, rows_meant
from hyperweft.io.dataset import Dataset
from hyperweft.io.files import FilePath, extension, parsing, read_bytes
from hyperweft.io.formats import naming, read_table
from hyperweft.io.limits import open_archive
from hyperweft.io.matching import Keys
from hyperweft.io.npz import load_npz
from hyperweft.io.options import ReadOptions
from hyperweft.io.table import FileTable, id_texts
from hyperweft.tables.categories import categorise
from hyperweft.tables.frames import columns_of, in_column
from hyperweft.tables.kinds import ID_ROWS, named_as_code
from hyperweft.tables.numbers import parse_numbers
from hyperweft.tables.text import as_arrow, floats, matches, strays, trimmed
from hyperweft.tables.vectors import coordinates_of

# A first column with one of these titles names the vertices. pandas gives its index none.
ID_TITLES = ("vertex", "id", "node", "row", "")
MAX_CATEGORIES = 200


def as_features(features: Any, vertices: np.ndarray, named: bool = True) -> Any:
    """A checked dense or CSR matrix, in the order of the vertices."""
    matrix = _matrix(features)
    rows = rows_meant(features, matrix.shape[0], vertices, "the features", named=named)
    return matrix if np.array_equal(rows, np.arange(matrix.shape[0])) else matrix[rows]


@dataclass(frozen=True)
class FeatureFile:
    """A matrix, and the ids of its rows if the file names them."""

    path: FilePath
    matrix: Any
    keys: Keys | None = None

    @property
    def declared(self) -> int | None:
        """How many vertices the rows stand for, unless they have names other than 0, 1, ..."""
        ids = self.keys.ids if self.keys else None
        return self.matrix.shape[0] if ids is None or _count_from_zero(ids.to_pylist()) else None

    def rows_for(self, data: Dataset) -> Any:
        """A vertex that the file does not name gets a row of NaN."""
        whole, count = data.whole, self.matrix.shape[0]
        with naming(self.path):
            if self.keys is None:
                rows_meant(None, count, whole.vertices, "the features")
                return self.matrix[whole.places[data.kept]]
            positions = whole.find(self.keys, np.ones(count, bool), strict=False)[0]
            distinct_ids(whole.vertices[positions[positions >= 0]], "vertex")
        rows = inverse(positions, len(whole.vertices))[data.kept]
        return np.where(rows[:, None] < 0, np.nan, self.matrix[rows])


def read_features(path: FilePath) -> FeatureFile:
    """From SciPy's or NumPy's .npz, from .npy, or from a table with or without a header."""
    with naming(path):
        if extension(path) in (".npz", ".npy"):
            return FeatureFile(path, _matrix(_stored_array(path)))
        table = _table(path)
        first = next(iter(table.row_names or table.columns))
        ids, is_titled = id_texts(table.columns[first]), any(table.heading.get(first, [first]))
        is_key = bool(table.row_names) or first.casefold() in ID_TITLES or named_as_code(first)
        is_key |= _could_name_rows(ids)
        unused = (*table.row_names, *[first] * is_key)
        matrix = _of_columns([each for each in table.columns.items() if each[0] not in unused])
        return FeatureFile(
            path, matrix, Keys(ids, first if is_titled else None) if is_key else None
        )


def _table(path: FilePath) -> FileTable:
    options = ReadOptions(header=False, format="csv" if extension(path) in ("", ".txt") else None)
    table = read_table(path, options)
    if table.is_typed or extension(path) == ".arff":
        return table
    first = [each[0].as_py() for each in table.columns.values()]
    # A word in the first cell alone may be the id of a vertex.
    has_words = len(_words(from_strings(first[1:] or first))) > 0
    is_header = has_words or first[0].casefold() in ID_TITLES or _count_from_zero(first, least=3)
    return (
        read_table(path, replace(options, header=True))
        if is_header
        else replace(table, heading=dict.fromkeys(table.columns, ()))
    )


def _could_name_rows(cells: pa.Array) -> bool:
    """Whether they all differ, and are words or whole numbers that leave few out between them."""
    if len(cells) < 3 or len(pc.unique(cells)) < len(cells):
        return False
    if len(cells) >= ID_ROWS and matches(cells, r"^\d+$").all():
        return bool(np.ptp(floats(cells)) < 2 * len(cells))
    return len(_words(cells)) == len(cells)


def _words(cells: pa.Array) -> pa.Array:
    return strays(cells, parse_numbers(cells).values)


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
    except TypeError, ValueError:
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
            vectors = list(coordinates_of(name, cells).values())
            blocks.append(np.transpose(vectors) if vectors else _encoded(as_arrow(cells)))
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
