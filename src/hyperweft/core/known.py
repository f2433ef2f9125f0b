"""The labels that the user knows, and the one rule for which are unknown and which are equal."""

import operator
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count
from typing import Any, Self

import numpy as np

from hyperweft.basics.checks import counted, is_missing, listing, plain
from hyperweft.basics.errors import InputError
from hyperweft.basics.spelling import NULL, PLACEHOLDER, without_point, word_key
from hyperweft.core.ids import as_ids, encode, require
from hyperweft.core.matching import index_ids, vertices_meant

# "None" is an answer as often as not, and -1 is how scikit-learn says unknown.
UNSURE = re.compile(rf"(?i)(?!none$|nil$|[-+]?inf)(-1$|{PLACEHOLDER.removeprefix('(?i)')})")
SEVERAL = list | set | frozenset | np.ndarray
SIGNS = ({"-", "+"}, {"-1", "1"}, {"-1", "+1"})


@dataclass(frozen=True, eq=False)
class KnownLabels:
    """The vertex at `positions[i]` has the label `classes[codes[i]]`."""

    n_vertices: int
    positions: np.ndarray
    codes: np.ndarray
    classes: np.ndarray
    notes: tuple[str, ...] = ()

    @classmethod
    def read(
        cls, known: Any, vertices: np.ndarray, *, named: bool = True, keep_case: bool = False
    ) -> "KnownLabels":
        """As `of`, for labels as users give them: with marks for unknown, and in any spelling."""
        given = cls.of(known, vertices, named=named)
        marks = given.marks(each_row=not isinstance(known, Mapping))
        (labels,) = in_one_spelling([given.without(marks, "the labels")], keep_case)
        if not len(labels.classes):
            raise InputError("no label is known: at least one vertex needs one")
        return labels

    @classmethod
    def of(cls, known: Any, vertices: np.ndarray, *, named: bool = True) -> Self:
        """From a mapping by vertex id, or a sequence with `None` or NaN for unknown.

        A pandas Series is matched by its index, as `vertices_meant` has it.
        """
        if isinstance(known, Mapping):
            positions, values = require(vertices, as_ids(known), "vertex"), list(known.values())
        elif isinstance(known, str | bytes) or not hasattr(known, "__len__"):
            raise InputError("labels must be a mapping by vertex id, or a list with one for each")
        else:
            values = label_values(known)
            positions = vertices_meant(known, len(values), vertices, "the labels", named=named)
            if (positions < 0).any() and (ids := index_ids(known)) is not None:
                require(vertices, ids, "vertex")
        classes, codes = encode_labels(values)
        if not len(classes):
            raise InputError("no label is known: at least one vertex needs one")
        return cls(len(vertices), positions[codes >= 0], codes[codes >= 0], classes)

    def marks(self, each_row: bool = True) -> np.ndarray:
        """A mask of the classes that only stand for "unknown".

        `NULL` and its like always do. `NA`, `?` or -1 may be a class, and is one in a mapping or
        beside gaps. But if every row has a value, and half of them such a one, it marks the gaps.
        """
        texts = self._texts()
        null = np.array([not text or bool(re.fullmatch(NULL, text)) for text in texts], bool)
        likely = self._placeholders()
        is_full = each_row and len(self.codes) == self.n_vertices and not null.any()
        return likely if is_full and 2 * likely[self.codes].sum() >= self.n_vertices else null

    def without(self, marks: np.ndarray, source: str) -> Self:
        """Without the classes in this mask, and with a note that they were taken as unknown."""
        notes = self.notes + self._taken(marks, source, "unknown")
        kept = replace(self.select(~marks[self.codes]), notes=notes)
        return kept.renamed([None if m else c for c, m in zip(self.classes, marks, strict=True)])

    def placeholder_notes(self) -> tuple[str, ...]:
        """On the labels that could have stood for "unknown"."""
        return self._taken(self._placeholders(), "the labels", "a label")

    def _taken(self, mask: np.ndarray, source: str, meaning: str) -> tuple[str, ...]:
        words = [each for each in self.classes[mask].tolist() if str(each).strip()]
        rows = counted(np.count_nonzero(mask[self.codes]), "row")
        return (f"Took {listing(words)} in {rows} of {source} as {meaning}.",) if words else ()

    def renamed(self, names: Sequence[Any]) -> Self:
        """With a new name for each class. Some may share one; a class with no label has `None`."""
        used = np.array([name is not None for name in names], bool)
        if used.all() and all(map(operator.eq, names, self.classes)):
            return self
        numbers = np.zeros(len(names), np.intp)
        classes, numbers[used] = _encode([plain(name) for name in names if name is not None])
        return replace(self, classes=classes, codes=numbers[self.codes])

    def cells(self) -> np.ndarray:
        """The label of each vertex, or `None`."""
        cells = np.full(self.n_vertices, None)
        cells[self.positions] = self.classes.astype(object)[self.codes]
        return cells

    def _texts(self) -> list[str]:
        return [without_point(str(each).strip()) for each in self.classes.tolist()]

    def _placeholders(self) -> np.ndarray:
        texts = self._texts()
        if set(texts) in SIGNS:
            return np.zeros(len(texts), bool)
        return np.array([bool(UNSURE.match(text)) for text in texts], bool)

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


def in_one_spelling(sources: Sequence[KnownLabels], keep_case: bool) -> list[KnownLabels]:
    """Equal labels, such as `Cat` and `cat` or 1 and `1.0`, all spelled one way.

    That is the commonest spelling in the first source that has the label.
    """
    spellings: dict[Any, Any] = {}
    unified = []
    for known in sources:
        given = known.classes.tolist()
        keys = [word_key(text, keep_case) for text in known._texts()]
        counts = np.bincount(known.codes, minlength=len(given))
        firsts = np.full(len(given), len(known.codes))
        np.minimum.at(firsts, known.codes, np.arange(len(known.codes)))
        for code in np.lexsort((firsts, -counts)).tolist():
            spellings.setdefault(keys[code], given[code])
        names = [spellings[key] for key in keys]
        if merged := {old: new for old, new in zip(given, names, strict=True) if old != new}:
            note = f"Among the labels, read {listing(merged)} as {listing(merged.values())}."
            known = replace(known, notes=(*known.notes, note))
        unified.append(known.renamed(names))
    return unified


def label_values(known: Any) -> Any:
    if np.ma.isMaskedArray(known):
        return known.tolist()
    if isinstance(getattr(known, "dtype", None), np.dtype):
        if known.ndim != 1:
            raise InputError("labels must be a list with one for each vertex, not a matrix")
        return np.asarray(known)
    return getattr(known, "to_pylist", getattr(known, "to_list", lambda: list(known)))()


def _whole(value: Any) -> Any:
    """Several tags as a tuple, which can be compared and counted as one label."""
    if isinstance(value, SEVERAL):
        return tuple(sorted(map(plain, value), key=str))
    return value


def encode_labels(values: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each label's position among them, or -1 if it is missing."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "i":
        classes, codes = encode(values.astype(np.intp))
        return classes.astype(values.dtype), codes
    if isinstance(values, np.ndarray) and values.dtype != object:
        codes, present = np.full(len(values), -1), values == values
        classes, codes[present] = np.unique(values[present], return_inverse=True)
        return classes, codes
    if any(issubclass(kind, SEVERAL) for kind in set(map(type, values))):
        values = list(map(_whole, values))
    numbers: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(numbers.__getitem__, values), np.intp, len(values))
    except TypeError as error:
        raise InputError(f"a label must be a single value ({error})") from None
    present = np.array([not is_missing(each) for each in numbers], bool)
    renumbered = np.full(len(numbers), -1)
    classes, renumbered[present] = _encode(list(compress(numbers, present)))
    return classes, renumbered[codes]


def _encode(values: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Classes in their natural dtype and ascending, or as objects if their types are mixed."""
    distinct = list(dict.fromkeys(values))
    kinds = {type(plain(value)) for value in distinct}
    if kinds == {int, float} or kinds in ({str}, {int}, {float}, {bool}):
        distinct.sort()
        classes = np.array(distinct)
    else:
        classes = np.fromiter(distinct, object, len(distinct))
    numbers = {value: number for number, value in enumerate(distinct)}
    return classes, np.fromiter(map(numbers.get, values), np.intp, len(values))
