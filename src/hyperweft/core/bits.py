"""Arrays of 0 and 1, as users bring them."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.checks import plain
from hyperweft.basics.errors import InputError


def bit_array(name: str, values: Any) -> np.ndarray:
    """As contiguous bytes, with no copy if they are so already."""
    array = numbers(name, values)
    if array.dtype == bool:
        array = array.view(np.uint8)
    if array.dtype != np.uint8 or array.max(initial=0) > 1:
        wrong = (array != 0) & (array != 1)
        if wrong.any():
            value = plain(array[wrong][0])
            advice = "; for signs of +1 and -1, give signs < 0" * (value == -1)
            raise InputError(f"{name} must hold only 0 and 1, not {value!r}{advice}")
    return np.asarray(array, np.uint8, order="C")


def bit_matrix(name: str, matrix: Any) -> sp.csr_array:
    """With sorted indices and no stored zeros."""
    if not sp.issparse(matrix):
        matrix = bit_array(name, matrix)
    if matrix.ndim != 2:
        raise InputError(f"{name} must be a matrix, not an array of shape {matrix.shape}")
    rows = sp.csr_array(matrix, copy=True)
    rows.sum_duplicates()
    rows.data = bit_array(name, rows.data)
    rows.eliminate_zeros()
    return rows


def numbers(name: str, values: Any) -> np.ndarray:
    try:
        array = np.asarray(values.toarray() if sp.issparse(values) else values)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length") from None
    if array.dtype.kind not in "biuf":
        given = values if not array.ndim else plain(array.ravel()[0])
        raise InputError(f"{name} must be an array of numbers, not of {type(given).__name__}")
    return array
