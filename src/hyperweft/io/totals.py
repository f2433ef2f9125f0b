"""Rows of a table that are not records: totals, subtotals and footnotes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, to_numpy, whole
from hyperweft.tables.numbers import parse_numbers
from hyperweft.tables.text import is_filled, matches

WORDS = (
    "(sub|grand)?[- ]?total[es]?|totaux|totaal|sum|summe|suma|somme|(ge|zwischen)samt(summe)?"
    "|zwischensumme|insgesamt|razem|celkem|toplam|итого|всего|合计|总计|合計|小计|小計|합계"
    "|average|avg|mean|median|count"
)
TOTAL = rf"(?i)^(.*\s)?({WORDS})([\s:.(].*)?$"
# With only a gap beside it to go by, a name such as "Total Wine" will not do.
BARE_TOTAL = rf"(?i)^(.*\s)?({WORDS})\s*([:.(].*)?$"
SUBTOTAL = r"(?i)^(sub-? ?total|zwischensumme|sous-total|小计|小計):?$"
LAST_ROWS, SAMPLE_ROWS, SAMPLE_COLUMNS, SEARCHED_ROWS = 8, 50, 100, 50_000
# With nothing else to go by, fewer rows may add up by chance.
FEWEST_SUMMED = 5


def non_records(columns: Sequence[Any]) -> np.ndarray:
    """A mask of the rows that sum up the others, or remark on them."""
    columns, count = columns[:SAMPLE_COLUMNS], len(columns[0])
    if len(columns) < 2 or count < 3:
        return np.zeros(count, bool)
    filled = np.array([is_filled(each) for each in columns])
    found = _subtotals(columns, filled)
    start = max(count - LAST_ROWS - SAMPLE_ROWS, 0)
    rows = list(zip(*(each[start:].to_pylist() for each in columns), strict=True))
    for row in range(count - 1, max(count - LAST_ROWS, 2) - 1, -1):
        cells, above = rows[row - start], rows[: row - start]
        # A word that records have too, such as the rating "Average", names nothing.
        records = [each for at, each in enumerate(above, start) if not found[at]]
        names = [
            c
            for i, c in enumerate(cells[:3])
            if re.match(TOTAL, c) and all(c != r[i] for r in records)
        ]
        is_named = bool(names) and len(names[0]) < 40
        # The other last rows may be no records either.
        usual = filled[:, : max(min(row, count - LAST_ROWS), 2)].mean(axis=1) > 0.9
        has_gap = bool((usual & ~filled[:, row]).any())
        is_remark = len(cells) > 2 and has_gap and _is_remark(cells, above)
        if found[row] or is_remark:
            found[row:] = True
            continue
        if is_named or _stands_out(cells, above):
            summed = _summed(columns, row, found, is_named)
            is_sure = summed or (is_named and re.match(BARE_TOTAL, names[0]))
            if (is_sure and is_named + has_gap + bool(summed) > 1) or (
                summed > 1 and row >= FEWEST_SUMMED
            ):
                found[row:] = True
                continue
        if not is_named:
            break
    return found


def _subtotals(columns: Sequence[Any], filled: np.ndarray) -> np.ndarray:
    """Anywhere in the table: a row that is called a total, and lacks what every record has."""
    found = np.zeros(filled.shape[1], bool)
    for column in columns[:3]:
        # A subtotal comes early, if at all. A long table is searched only if it does.
        if not matches(column[:SEARCHED_ROWS], BARE_TOTAL).any():
            continue
        named = matches(column, BARE_TOTAL) & ~matches(column, ".{40}")
        is_whole = filled[filled[:, ~named].all(axis=1)].all(axis=0)
        is_usual = to_numpy(pc.is_in(column, whole(column.filter(from_numpy(named & is_whole)))))
        found |= (named & ~is_usual & (2 * named.sum() < len(named))) | matches(column, SUBTOTAL)
    return found


def _is_remark(cells: tuple[str, ...], above: list[tuple[str, ...]]) -> bool:
    """A phrase with nothing beside it."""
    is_new = all(cells[0] != row[0] for row in above)
    return is_new and not any(cells[1:]) and bool(re.search(r"\s.*\s|[:*©]", cells[0]))


def _stands_out(cells: tuple[str, ...], above: list[tuple[str, ...]]) -> bool:
    """A quick test: whether most of its numbers are above all those of the rows before."""
    numbers = [(i, size) for i, cell in enumerate(cells) if (size := _size(cell))]
    larger = sum(all(size > _size(row[i]) for row in above) for i, size in numbers)
    return 2 * larger > len(numbers)


def _size(cell: str) -> float:
    digits = re.match(r"\W*(\d{1,3}(?:[,. ]\d{3})+(?!\d)|\d{1,30})", cell)
    return float(re.sub(r"\D", "", digits[1])) if digits else 0


def _summed(columns: Sequence[Any], row: int, skipped: np.ndarray, or_mean: bool) -> int:
    """How many of the row's numbers are the sums of those above; 0 if most are not."""
    agreeing = numbers = 0
    for column in columns:
        if pc.match_substring_regex(column[row], r"\d").as_py():
            values = parse_numbers(whole(column[: row + 1])).values
            value, above = values[-1], values[:-1][~skipped[:row] & ~np.isnan(values[:-1])]
            if np.isfinite(value) and len(above) > 1:
                with np.errstate(over="ignore", invalid="ignore"):
                    aims = [above.sum(), above.mean()][: 1 + or_mean]
                    agreeing += bool(value and np.isclose(aims, value, rtol=5e-3).any())
                numbers += 1
    return agreeing if 2 * agreeing >= numbers else 0
