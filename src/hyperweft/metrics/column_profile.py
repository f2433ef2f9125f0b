"""What each group of a table's rows is like, column by column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.threads import in_parallel
from hyperweft.tables.bins import Bins, natural_values
from hyperweft.tables.column import Column
from hyperweft.tables.encoder import ORDERED
from hyperweft.tables.table import EncodedTable

QUARTILES = {"25%": 0.25, "median": 0.5, "75%": 0.75}
MISSING = "(missing)"
# Of a column with more values, tags or words, only the most telling are kept.
MOST_VALUES = 200


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """One column. Each array has a column for each group, and a last one for all the rows.

    Attributes:
        strength: The share of the column's variation that lies between the groups: the correlation
            ratio η² of numbers, and Goodman and Kruskal's τ of the others.
        values: Its categories, tags or words, the most telling first; and `MISSING`, if any is.
        shares: For each of those, the share of the rows that have it.
        quartiles: For numbers, a row for each of `QUARTILES`; NaN where a group has none.
        standing: For numbers, the share of all the rows that lie under each median.
    """

    name: Any
    kind: str
    strength: float
    values: list[Any]
    shares: np.ndarray
    quartiles: np.ndarray | None = None
    standing: np.ndarray | None = None

    def natural(self, number: float) -> Any:
        """One of `quartiles` as the user would write it: a date as text."""
        if self.kind != "date":
            return number
        return None if np.isnan(number) else natural_values(np.array([number]), self.kind)[0]


def profile_columns(table: EncodedTable, members: sp.csr_array) -> list[ColumnProfile]:
    """The most telling first. `members` is a 0/1 matrix of groups by rows; groups may overlap."""
    everyone = sp.csr_array(np.ones((1, len(table))))
    members = sp.vstack([members, everyone], format="csr", dtype=float)

    def profile(position: int) -> ColumnProfile:
        column, cells = table.columns[position], table.cells[position]
        if isinstance(column, Bins) and column.kind in ORDERED:
            return _of_numbers(column, cells, members)
        return _of_values(column, cells, members)

    profiles = in_parallel(profile, np.unique(table.encoder.without_neighbours().edge_columns))
    return sorted(profiles, key=lambda each: -each.strength)


def _of_numbers(column: Bins, values: Any, members: sp.csr_array) -> ColumnProfile:
    present = ~np.isnan(values)
    quartiles = np.full((len(QUARTILES), members.shape[0]), np.nan)
    for group, rows in enumerate(np.split(members.indices, members.indptr[1:-1])):
        if len(own := values[rows[present[rows]]]):
            # Between two dates or two answers on a scale there may be no value at all.
            method: Any = "lower" if column.kind == "date" else "linear"
            quartiles[:, group] = 2 * np.quantile(own / 2, [*QUARTILES.values()], method=method)
    ordered = np.sort(values[present])
    below, up_to = (np.searchsorted(ordered, quartiles[1], side) for side in ("left", "right"))

    scores, counts = column.scale.scores(values).astype(float), members @ present
    means = members @ scores / counts.clip(min=1)
    between = np.average(np.square(means - means[-1])[:-1], weights=counts[:-1] + 1e-12)
    missing = 1 - counts / members.sum(axis=1).clip(min=1)
    return ColumnProfile(
        column.name,
        column.kind,
        float(between / (scores[present].var() or 1)),
        [MISSING] * (not present.all()),
        missing[None][: int(not present.all())],
        quartiles,
        np.where(np.isnan(quartiles[1]), 0.5, (below + up_to) / (2 * len(ordered))),
    )


def _of_values(column: Column, cells: Any, members: sp.csr_array) -> ColumnProfile:
    values, holds = list(column.values), column.memberships(cells)
    if not sp.issparse(holds):
        codes = holds[:, 0].astype(np.intp)
        values += [MISSING] * bool(codes.min() < 0)
        entries = np.ones(len(codes)), codes % len(values), np.arange(len(codes) + 1)
        holds = sp.csr_array(entries, (len(codes), len(values)))
    sizes = members.sum(axis=1)
    shares = sp.csr_array(sp.diags_array(1 / sizes.clip(min=1)) @ (members @ holds))
    overall, weights = (
        shares[[-1]].toarray()[0],
        np.append(sizes[:-1], 0) / max(sizes[:-1].sum(), 1),
    )
    between = weights @ shares.power(2) - 2 * overall * (weights @ shares) + overall**2
    order = np.argsort(-between.round(12), kind="stable")[:MOST_VALUES]
    strength = between.sum() / ((overall * (1 - overall)).sum() or 1)
    kept = [values[code] for code in order]
    return ColumnProfile(column.name, column.kind, strength, kept, shares[:, order].toarray().T)
