"""Noticing new rows that are unlike those that were learned from."""

import numpy as np

from hyperweft.core.table_values import Range
from hyperweft.tables.bins import Bins
from hyperweft.tables.column import filled_share
from hyperweft.tables.scale import MAX_SCORE
from hyperweft.tables.table import EncodedTable

# At most a ninth of the old rows can have the highest or the lowest score.
OUTSIDE = 0.25
# A column has emptied if it lost this share of its values, and so many rows should have had one.
LOST, FEWEST_EXPECTED = 0.75, 5


def drift_notes(table: EncodedTable) -> tuple[str, ...]:
    """`table` holds the new rows. New dates are expected to be later."""
    if not len(table):
        return ()
    notes = [
        f"In column {column.name!r}, {filled_share(cells):.0%} of the new rows have a value that "
        f"can be used, and {column.filled:.0%} of the old ones had. Their results are less sure."
        for column, cells in zip(table.columns, table.cells, strict=True)
        if column.values
        and column.kind != "neighbours"
        and column.filled * len(table) >= FEWEST_EXPECTED
        and filled_share(cells) < (1 - LOST) * column.filled
    ]
    for position, scores in zip(table.encoder.number_columns, table.scores.T, strict=True):
        column = table.columns[position]
        if isinstance(column, Bins) and column.kind == "number":
            old = Range(column.steps[0].low, column.steps[-1].high)
            low, high = column.scale.scores(np.array([old.low, old.high], float))
            share = np.mean((scores < low) | (scores > high) | (np.abs(scores) >= MAX_SCORE))
            if share > OUTSIDE:
                notes.append(
                    f"In column {column.name!r}, {share:.0%} of the new rows lie at or beyond the "
                    f"ends of the old range, {old}. If the unit differs, their results are wrong."
                )
    return tuple(notes)
