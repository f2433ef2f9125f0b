"""Where a table's header ends, and the one name that its rows give each column."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from hyperweft.basics.spelling import PLACEHOLDER
from hyperweft.tables.frames import JOINT

MOST_ROWS = 4
SAMPLE_ROWS, SAMPLE_COLUMNS = 300, 100
# A number, a date or a time, however it is dressed.
FIGURE = re.compile(r"(?:[A-Z]{1,3} ?)?[^\w{]*\d[\d\W]*+(?:[a-zA-Zµ]{1,7}\b[\d\W]*+|T\d.*)?")
# What survey tools put in a header row that has nothing to add.
FILLER = re.compile(r"(?i)(open-ended )?response|\{.*\}|unnamed: \d+_level_\d+")


def count_header_rows(columns: Sequence[Any]) -> int:
    """The first row, and those after it whose cells are unlike the columns below them."""
    sample = [each[:SAMPLE_ROWS].to_pylist() for each in columns[:SAMPLE_COLUMNS]]
    count = 1
    while count < min(MOST_ROWS, len(sample[0]) - 2) and _continues_header(sample, count):
        count += 1
    return count


def is_record(columns: Sequence[Any]) -> bool:
    """Whether most cells of the first row are numbers, or come again in their own columns."""
    sample = [each[:SAMPLE_ROWS].to_pylist() for each in columns[:SAMPLE_COLUMNS]]
    titles = [cells[0] for cells in sample if cells[0]]
    if len(titles) > 2 and all(map(str.isdecimal, titles)) and titles == sorted(titles, key=int):
        steps = {int(b) - int(a) for a, b in pairwise(titles)}
        if len(steps) == 1 and steps != {0}:  # Numbered columns, or years.
            return False
    rows = [row for row in zip(*sample, strict=True) if row != tuple(c[0] for c in sample)]

    def is_value(number: int, title: str) -> bool:
        below = {row[number] for row in rows}  # A tick box may hold its own title.
        if len(sample) == 1:  # Baskets, each in a cell.
            below = {part for cell in below for part in re.split(r"\s*[,;|]\s*", cell)}
            title = re.split(r"\s*[,;|]\s*", title)[0]
        return bool(re.fullmatch(r"-?\d*[.,]\d+", title)) or (
            title in below and below != {title, ""}
        )

    values = sum(is_value(number, cells[0]) for number, cells in enumerate(sample) if cells[0])
    are_numbers = len(titles) > 1 and all(re.fullmatch(r"-?[\d.]+", each) for each in titles)
    # pandas heads two columns of measurements so, but among whole numbers that is a link.
    is_counted = titles == ["0", "1"] and any("." in cell for row in rows for cell in row)
    return 2 * values > len(titles) or (are_numbers and not is_counted)


def joined_titles(heading: Sequence[Sequence[str]]) -> list[str]:
    """One title from each column's header cells. A name over several columns holds for them all."""
    titles, spans = [], [""] * len(heading[0])
    for cells in heading:
        top = next((row for row, cell in enumerate(cells) if cell), len(cells))
        spans = [*spans[:top], *cells[top:]] if top < len(cells) else [""] * len(cells)
        parts = [each for each in dict.fromkeys(spans) if each]
        titles.append(JOINT.join(parts[:1] + [p for p in parts[1:] if not FILLER.fullmatch(p)]))
    return titles


def name_columns(titles: Sequence[str]) -> tuple[list[str], list[str]]:
    """A distinct name for each column, and notes on those that had to change."""
    names: dict[str, None] = {}
    notes, reserved = [], set(titles)
    for number, title in enumerate(titles, 1):
        name = title or str(number)
        while name in names or (name != title and name in reserved):
            name = f"{name} ({number})"
        if title and name != title:
            notes.append(f"Named the second column {title!r} {name!r}.")
        names[name] = None
    return list(names), notes


def _continues_header(sample: list[list[str]], row: int) -> bool:
    if all(cells[row] == cells[0] for cells in sample):
        return False
    if {cells[row] for cells in sample} in ({"", dash} for dash in "-–—"):  # No column has a unit.
        return True
    if not any(sample[0][:row]) and not any(cells[row] for cells in sample[1:]):
        return True  # pandas gives the name of the index a row of its own.
    fitting, neutral, unfit = 0, 0, set()
    for cells in (each for each in sample if each[row]):
        fits = False if FILLER.fullmatch(cells[row]) else _fits(cells[row], cells[row + 1 :])
        fitting, neutral = fitting + (fits is True), neutral + (fits is None)
        unfit |= {cells[row]} if fits is False else set()
        if fitting > 3 + len(unfit):
            return False
    is_called_for = any(each[row] and not each[row - 1] for each in sample[1:]) or any(
        map(FILLER.fullmatch, unfit)
    )
    return len(unfit) > 4 * fitting + 2 * neutral * (not is_called_for)


def _fits(cell: str, below: list[str]) -> bool | None:
    """Whether a cell is like those below it; `None` if they do not tell."""
    counts = Counter(each for each in below if each)
    if re.match(PLACEHOLDER, cell):
        return None
    if cell in counts:
        # The name of a tick box is also its only value.
        return True if len(counts) > 1 or counts.total() == len(below) else None
    known = {each: n for each, n in counts.items() if not re.match(PLACEHOLDER, each)}
    figures = sum(n for each, n in known.items() if FIGURE.fullmatch(each))
    if figures > 0.6 * sum(known.values()):
        return bool(FIGURE.fullmatch(cell))
    # By Good and Turing, the share of values that are seen once is the chance of a new one.
    once = sum(n == 1 for n in known.values())
    return False if 10 * (once + 1) <= sum(known.values()) else None
