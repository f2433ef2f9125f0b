"""Which vertices a file of labels or features means. `core.matching` has the rule."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings, to_numpy
from hyperweft.basics.checks import counted, listing
from hyperweft.basics.errors import InputError
from hyperweft.basics.spelling import name_words
from hyperweft.core.ids import locate
from hyperweft.core.matching import only_reading
from hyperweft.io.ids import parse_ids_like
from hyperweft.io.table import id_texts
from hyperweft.tables.text import is_filled, matches, replaced

# Up to this share of the cells that a file repeats from the table may have been corrected since.
EDITED = 0.1
SAMPLE_ROWS = 2_000
# The readings that are no column of the table.
IDS, POSITIONS = 0, 1


@dataclass(frozen=True)
class Keys:
    """What a file says of which rows it means.

    Attributes:
        ids: As text; `None` if it has none.
        title: The one above them, if any.
        cells: Its other columns, which may repeat those of the table.
    """

    ids: pa.Array | None = None
    title: str | None = None
    cells: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Rows:
    """The vertices of some data and, if they are the rows of a table, its columns.

    Attributes:
        places: For each vertex, its row in a file that simply has one for each.
        named: Whether the vertices have ids of their own.
        base: The number of a table's first row.
        positions: If the vertices are only some of a table's rows, their places among all.
    """

    vertices: np.ndarray
    places: np.ndarray
    named: bool = True
    columns: Mapping[str, Any] = field(default_factory=dict)
    base: int = 0
    positions: np.ndarray | None = None

    def knows(self, text: str) -> bool:
        """Whether this is a vertex's id, or a cell of a column that could name the rows."""
        if self.positions is not None and re.search(r"\d", text):
            return True  # Its row may not be at hand; but ids have digits, and titles seldom do.
        cell = from_strings([text])
        found = (self._by_id(cell), *(self._by_column(name, cell) for name in self._key_columns))
        return any(each[0] >= 0 for each in found)

    def column_titled(self, title: str | None) -> str | None:
        if not title or title in self.columns:
            return title or None
        key = name_words(title).replace(" ", "")
        return next(
            (name for name in self.columns if key and name_words(name).replace(" ", "") == key),
            None,
        )

    def find(self, keys: Keys, needed: np.ndarray, strict: bool) -> tuple[np.ndarray, list[str]]:
        """The position of each row's vertex, or -1; and a note, if a column joined them.

        Args:
            needed: A mask of the rows that say something.
            strict: Whether all of those must be in the data.
        """
        shared = self._shared(keys)
        readings = self._readings(keys, shared, len(needed))
        usable = {how: each for how, each in readings.items() if (each[needed] >= 0).all()}
        # A number past the last row shows that the others are not row numbers either.
        if (
            keys.ids is not None
            and (readings.get(POSITIONS, needed)[is_filled(keys.ids)] < 0).any()
        ):
            usable.pop(POSITIONS, None)
        if not usable and not strict:
            usable = _fullest({h: e for h, e in readings.items() if h != POSITIONS}, needed)
        if not usable:
            raise InputError(self._stray(keys, readings, needed))
        if shared:
            agreeing = (how for how, each in usable.items() if self._agrees(shared, each))
            if (how := next(agreeing, None)) is None:
                raise InputError(
                    "its rows are not those that the data has in those places; give both a column "
                    "that names the rows, or the table in the order that it had"
                )
        elif (how := only_reading(usable)) is None:
            raise InputError(_ambiguity(list(usable)))
        is_counted = how == POSITIONS and keys.ids is not None and not shared and not self.base
        notes = ["by their numbers, counted from 0; --base 1 counts from 1"] * is_counted
        return usable[how], notes + [f"by the column {how!r}"] * isinstance(how, str)

    def _shared(self, keys: Keys) -> dict[str, Any]:
        """The file's columns that are the table's too: by their titles, or by the names in them."""
        given: dict[Any, Any] = (
            {keys.title: keys.ids} if keys.ids is not None and keys.title != "vertex" else {}
        )
        shared = {
            own: c for t, c in (given | dict(keys.cells)).items() if (own := self.column_titled(t))
        }
        for cells in keys.cells.values():
            names = id_texts(cells)
            if matches(names[:SAMPLE_ROWS], r"\pL").any():
                held = (n for n in self._key_columns if (self._by_column(n, names) >= 0).all())
                shared = dict.fromkeys(held, cells) | shared
        return shared

    def _readings(self, keys: Keys, shared: Mapping[str, Any], count: int) -> dict[Any, np.ndarray]:
        """Every way in which the file may mean the rows, the likeliest first."""
        ids = keys.ids
        found: dict[Any, np.ndarray] = {}
        if (own := self.column_titled(keys.title)) and keys.title != "vertex":
            if own not in self._key_columns:
                raise InputError(f"in the data, several rows have the same {own!r}, or none")
            return {own: self._by_column(own, id_texts(shared[own]))}
        if ids is not None:
            if self.named:
                found[IDS] = self._by_id(ids)
            # Suggestions count the rows of a table that is given no --id, and repeat their cells.
            if not self.named or shared:
                own_rows = self.places if self.positions is None else self.positions
                numbers = own_rows + self.base * (keys.title != "vertex" or not shared)
                found[POSITIONS] = locate(numbers, parse_ids_like(ids, numbers))
            is_settled = (found.get(IDS, np.array([-1])) >= 0).all() or keys.title == "row"
            if not is_settled:
                found |= {name: self._by_column(name, ids) for name in self._key_columns}
        for name in (name for name in shared if name in self._key_columns):
            joined = self._by_column(name, id_texts(shared[name]))
            found[name] = joined if name not in found or (joined >= 0).any() else found[name]
        if ids is None and count == len(self.vertices):
            found[POSITIONS] = np.argsort(self.places)
        return found

    @cached_property
    def _key_columns(self) -> dict[str, pa.Array]:
        """The columns in which every row has a value of its own."""

        def are_distinct(texts: pa.Array) -> bool:
            return len(pc.unique(texts)) == np.count_nonzero(is_filled(texts)) == len(texts)

        likely = (
            name for name, top in self.columns.items() if are_distinct(id_texts(top[:SAMPLE_ROWS]))
        )
        texts = {name: id_texts(self.columns[name]) for name in likely}
        return {name: each for name, each in texts.items() if are_distinct(each)}

    def _by_id(self, ids: pa.Array) -> np.ndarray:
        return locate(self.vertices, parse_ids_like(ids, self.vertices))

    def _by_column(self, name: str, ids: pa.Array) -> np.ndarray:
        own = self._key_columns[name]
        # A spreadsheet drops the zeros in front of a number, and pandas may add a point to it.
        for pattern in (r"^(-?\d+)\.0$", r"^0+(\d+)$"):
            if any(matches(each[:SAMPLE_ROWS], pattern).any() for each in (ids, own)):
                bare = replaced(own, pattern, r"\1")
                if len(pc.unique(bare)) == len(own):
                    ids, own = replaced(ids, pattern, r"\1"), bare
        found = pc.index_in(ids, own)
        return to_numpy(found.cast(pa.int64()).fill_null(from_numpy(np.array([-1]))[0]))

    def _agrees(self, shared: Mapping[str, Any], positions: np.ndarray) -> bool:
        """A cell that a spreadsheet has reformatted is unlike any in its column, and is skipped."""
        rows = np.flatnonzero(positions >= 0)
        rows = rows[:: len(rows) // SAMPLE_ROWS + 1]
        compared = differing = 0
        for name, cells in shared.items():
            own, given = id_texts(self.columns[name]), id_texts(cells).take(from_numpy(rows))
            usable = to_numpy(pc.is_in(given, own)) & is_filled(given)
            same = to_numpy(pc.equal(given, own.take(from_numpy(positions[rows]))))
            compared, differing = compared + usable.sum(), differing + (usable & ~same).sum()
        return differing <= EDITED * compared

    def _stray(self, keys: Keys, readings: Mapping[Any, np.ndarray], needed: np.ndarray) -> str:
        if keys.ids is None:
            rows = counted(len(needed), "row")
            return (
                f"it has {rows} for {len(self.vertices):,} vertices, and no column that names them"
            )
        how, best = next(iter((_fullest(readings, needed) or readings).items()))
        lost = (best < 0) & (needed if (best[needed] < 0).any() else is_filled(keys.ids))
        stray = parse_ids_like(keys.ids, self.vertices)[lost.argmax() :][:1].tolist()[0]
        if isinstance(how, str):
            return f"the data has no row whose {how!r} is {stray!r}"
        counting = f"; with no --id, its rows are counted from {self.base}" * (how == POSITIONS)
        return f"the data has no vertex {stray!r}{counting}"


def _fullest(readings: Mapping[Any, np.ndarray], needed: np.ndarray) -> dict[Any, np.ndarray]:
    counts = {how: np.count_nonzero(each[needed] >= 0) for how, each in readings.items()}
    return {how: readings[how] for how in counts if counts[how] == max(counts.values()) > 0}


def _ambiguity(readings: list[Any]) -> str:
    names = [how for how in readings if isinstance(how, str)]
    advice = f"say --id {shlex.quote(names[0])}"
    if POSITIONS not in readings:
        return (
            f"its ids could be those of any of the columns {listing(names)}; {advice}, or another"
        )
    return (
        f"its ids could be those of the column {listing(names)}, or count the rows from 0; "
        f"{advice}, or head them 'row'"
    )
