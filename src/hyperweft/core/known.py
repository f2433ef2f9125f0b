"""The labels that the user knows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hyperweft.basics.checks import counted, is_missing, plain
from hyperweft.basics.errors import InputError
from hyperweft.core.ids import as_ids, distinct_ids, locate, require


@dataclass(frozen=True, eq=False)
class KnownLabels:
    """The vertex at `positions[i]` has the label `classes[codes[i]]`."""

    n_vertices: int
    positions: np.ndarray
    codes: np.ndarray
    classes: np.ndarray

    @classmethod
    def of(cls, known: Any, vertices: np.ndarray) -> Self:
        """From a mapping by vertex id, or a sequence with `None` or NaN for unknown.

        A pandas Series is a mapping by its index, unless that is the default or names no vertex.
        """
        if isinstance(known, Mapping):
            positions, values = require(vertices, as_ids(known), "vertex"), list(known.values())
        elif isinstance(known, str | bytes) or not hasattr(known, "__len__"):
            raise InputError("labels must be a mapping by vertex id, or a list with one for each")
        else:
            positions, values = _positions(known, vertices), _values(known)
        present = _present(values)
        if isinstance(values, np.ndarray) and values.dtype != object:
            classes, codes = np.unique(values[present], return_inverse=True)
        else:
            classes, codes = _encode([values[i] for i in np.flatnonzero(present).tolist()])
        if not len(classes):
            raise InputError("no label is known: at least one vertex needs one")
        return cls(len(vertices), positions[present], codes, classes)

    def select(self, chosen: np.ndarray) -> Self:
        """Some of the labels, by mask or by number. The classes stay."""
        return replace(self, positions=self.positions[chosen], codes=self.codes[chosen])

    def indicators(self, dtype: type = float) -> np.ndarray:
        """A 0/1 column for each class."""
        matrix: np.ndarray = np.zeros((self.n_vertices, len(self.classes)), dtype)
        matrix[self.positions, self.codes] = 1
        return matrix

    def all_codes(self) -> np.ndarray:
        """A class number for each vertex, or -1."""
        codes = np.full(self.n_vertices, -1)
        codes[self.positions] = self.codes
        return codes


def _positions(known: Any, vertices: np.ndarray) -> np.ndarray:
    complete = len(known) == len(vertices)
    if hasattr(known, "iloc"):
        try:
            index = distinct_ids(known.index.to_numpy(), "vertex")
        except InputError:
            if not complete:
                raise
        else:
            found = locate(vertices, index)
            default = np.array_equal(index, np.arange(len(vertices)))
            if (found >= 0).all() or not (complete and (default or (found < 0).all())):
                return require(vertices, index, "vertex")
    if not complete:
        raise InputError(
            f"there are {counted(len(known), 'label')} for {len(vertices):,} vertices; give one "
            "for each, with None for unknown, or a mapping by vertex id"
        )
    return np.arange(len(vertices))


def _values(known: Any) -> Any:
    if np.ma.isMaskedArray(known):
        return known.tolist()
    if isinstance(getattr(known, "dtype", None), np.dtype):
        if known.ndim != 1:
            raise InputError("labels must be a list with one for each vertex, not a matrix")
        return np.asarray(known)
    return known.to_pylist() if hasattr(known, "to_pylist") else list(known)


def _present(values: Any) -> np.ndarray:
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values == values
    return np.fromiter((v is not None and not is_missing(v) for v in values), bool, len(values))


def _encode(values: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Classes in their natural dtype and ascending, or as objects if their types are mixed."""
    try:
        distinct = list(dict.fromkeys(values))
    except TypeError as error:
        raise InputError(f"a label must be a single value ({error})") from None
    if {type(plain(value)) for value in distinct} in ({str}, {int}, {float}, {bool}):
        distinct.sort()
        classes = np.array(distinct)
    else:
        classes = np.fromiter(distinct, object, len(distinct))
    numbers = {value: number for number, value in enumerate(distinct)}
    return classes, np.fromiter(map(numbers.get, values), np.intp, len(values))
