"""A profile as lines, with a value for each group and one for all: in frames, pages and sheets."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hyperweft.basics.errors import InputError, NotDistributedError
from hyperweft.io.spreadsheet import Styled
from hyperweft.metrics.column_profile import MISSING, QUARTILES, ColumnProfile
from hyperweft.report.subject import Subject
from hyperweft.report.words import amount, percent

if TYPE_CHECKING:
    from pandas import DataFrame

OVERALL = "overall"
TYPICAL = 5
SHOWN_COLUMNS, SHOWN_VALUES = 60, 8
# How a sheet is shaded above and below the whole.
ABOVE, BELOW = (230, 159, 0), (86, 180, 233)


class Line(NamedTuple):
    """`leads` say, from -1 to 1, how far each group lies below or above the whole."""

    column: Any
    value: Any
    cells: list[Any]
    leads: Any = None
    is_share: bool = False


def profile_frame(result: Any, describe: Any = None) -> "DataFrame":
    """See `Result.profile`."""
    import pandas as pd

    describe = describe.to_frame() if hasattr(describe, "to_frame") else describe
    subject = Subject.of(result, describe)
    subject = Subject.of(result, describe, describe=list(subject.cells))
    if subject.hypergraph is not None and subject.hypergraph.is_sharded:
        raise NotDistributedError("a profile")
    if subject.is_table and subject.table is None:
        raise InputError("a profile needs the hypergraph of a whole table, with no part cut away")
    found = list(lines(subject))
    index = pd.MultiIndex.from_tuples([each[:2] for each in found], names=["column", "value"])
    groups = subject.groups
    names = range(len(groups.names)) if groups.is_numbered else groups.names
    return pd.DataFrame([each.cells for each in found], index, [*names, OVERALL])


def profile_sheet(subject: Subject) -> list[list[Any]]:
    groups = subject.groups
    rows: list[list[Any]] = [
        ["column", "value", *map(groups.title, range(len(groups.names))), OVERALL]
    ]
    for line in lines(subject):
        base = {"num_format": "0%"} if line.is_share else {}
        leads = np.zeros(len(line.cells)) if line.leads is None else line.leads
        cells = (Styled(c, base | _shade(lead)) for c, lead in zip(line.cells, leads, strict=True))
        rows.append([str(line.column), str(line.value), *cells])
    return rows


def described_lines(subject: Subject) -> list[str]:
    """The described columns of the largest groups, for a terminal."""
    groups, found = subject.groups, []
    codes = sorted(groups.largest(SHOWN_VALUES + 4))
    titles = [*(code if groups.is_numbered else groups.names[code] for code in codes), OVERALL]
    for column, own in page_lines(subject, codes)[: len(subject.described)]:
        for line in own:
            texts = (percent(cell) if line.is_share else amount(cell[1]) for cell in line.cells)
            pairs = "; ".join(f"{title}: {text}" for title, text in zip(titles, texts, strict=True))
            found.append(f"{column.name}{'=' if line.is_share else ', '}{line.value}, in {pairs}.")
    return found


def lines(subject: Subject) -> Iterator[Line]:
    sizes = [*subject.groups.sizes.tolist(), len(subject.groups.codes)]
    yield Line("(size)", f"{subject.thing}s", sizes)
    for column in subject.profile:
        if column.quartiles is not None:
            for title, numbers in zip(QUARTILES, column.quartiles.tolist(), strict=True):
                leads = _standing(column) if title == "median" else None
                yield Line(column.name, title, list(map(column.natural, numbers)), leads)
        yield from _shares(column, range(len(column.values)))
    if (ties := subject.ties) is not None:
        whole = ties.inside.sum() / (ties.total.sum() or 1)
        yield Line("(ties)", "inside", [*ties.kept.tolist(), float(whole)], is_share=True)
        found = ties.typical(TYPICAL, subject.groups.confidence)
        typical = [subject.ids[each].tolist() for each in found]
        for rank in range(TYPICAL):
            cells = [str(each[rank]) if len(each) > rank else None for each in typical]
            yield Line("(typical members)", rank + 1, [*cells, None])


def page_lines(subject: Subject, codes: list[int]) -> list[tuple[ColumnProfile, list[Line]]]:
    """For a few groups and the whole, and a few values. A cell of numbers holds the quartiles."""
    places, found = [*codes, -1], []
    for column in subject.profile[:SHOWN_COLUMNS]:
        own = list(_shares(column, _telling(column, codes)))
        if column.quartiles is not None:
            cells = [tuple(map(column.natural, each)) for each in column.quartiles.T.tolist()]
            own.insert(0, Line(column.name, "median", cells, _standing(column)))
        kept = [
            line._replace(cells=[line.cells[at] for at in places], leads=line.leads[places])
            for line in own
        ]
        found.append((column, kept))
    return found


def _telling(column: ColumnProfile, codes: list[int]) -> list[int]:
    """Of many values, the most telling and each group's own. One of two says it all."""
    if not column.values or column.quartiles is not None:
        return [0] * bool(column.values and column.shares.max() >= 0.05)
    if column.kind == "category" and len(column.values) == 2:
        names = [str(each).casefold() for each in column.values]
        return [int(names[0] in ("no", "false", "0", "n", "f", MISSING))]
    if len(column.values) <= SHOWN_VALUES:
        return list(range(len(column.values)))
    leads = column.shares[:, codes] - column.shares[:, [-1]]
    return sorted({0, 1, 2, *leads.argmax(axis=0).tolist()})


def _shares(column: ColumnProfile, rows: Any) -> Iterator[Line]:
    for row in rows:
        shares = column.shares[row]
        yield Line(column.name, column.values[row], shares.tolist(), shares - shares[-1], True)


def _standing(column: ColumnProfile) -> np.ndarray:
    assert column.standing is not None
    return 2 * (column.standing - column.standing[-1]).clip(-0.5, 0.5)


def _shade(lead: float) -> dict[str, str]:
    if not (strength := round(5 * abs(lead)) / 5):
        return {}
    mixed = (round(255 + strength * (part - 255)) for part in (ABOVE if lead > 0 else BELOW))
    return {"bg_color": f"#{bytes(mixed).hex()}"}
