"""A sparse matrix of features, such as scaled numbers beside one-hot categories, as a table."""

from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from hyperweft.basics.arrow import from_numpy
from hyperweft.basics.errors import InputError

MEMBERSHIPS = "other columns"
# Columns of numbers are made dense, which may take this many cells for each stored entry.
SWELL = 4


def number_columns(matrix: Any) -> np.ndarray:
    """The positions of the columns that measure something. The others mark members.

    Where the entries differ within too many columns to make them dense, they are weights such as
    those of words. Only a column that is full, or signed and mostly filled, then holds numbers.
    """
    columns = _tidy(sp.csc_array(matrix, copy=True))
    used = np.flatnonzero(np.diff(columns.indptr))
    values, starts = columns.data.astype(float, copy=False), columns.indptr[used]
    filled = np.diff(columns.indptr)[used] / matrix.shape[0]
    low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    fractional = np.logical_or.reduceat(values != np.floor(values), starts)
    varied, signed = low != high, low < 0
    if varied.sum() * matrix.shape[0] <= SWELL * columns.nnz:
        return used[varied & (fractional | (filled > 0.5))]
    numbers = varied & ((filled == 1) | (signed & (filled > 0.5)))
    if (signed & fractional & varied & ~numbers).any():
        raise InputError(
            "the sparse matrix has negative numbers, in too many columns to read as a table; pass "
            "X.toarray(), or X != 0 if each entry only marks a membership"
        )
    return used[numbers]


def table_of_matrix(matrix: Any, numbers: np.ndarray) -> dict[Any, Any]:
    """The columns `numbers` under their positions, and all the others as one column of tags."""
    rows = sp.csr_array(matrix)
    table = dict(zip(numbers.tolist(), rows[:, numbers].toarray().T, strict=True))
    if len(others := np.setdiff1d(np.arange(rows.shape[1]), numbers)):
        rest = _tidy(rows[:, others])
        starts, tags = from_numpy(rest.indptr.astype(np.int64)), from_numpy(others[rest.indices])
        table[MEMBERSHIPS] = pa.LargeListArray.from_arrays(starts, tags)
    return table


def _tidy(matrix: Any) -> Any:
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix
