"""Noticing new rows whose numbers are unlike those that were learned from."""

import numpy as np

from hyperweft.core.table_values import Range
from hyperweft.tables.bins import Bins
from hyperweft.tables.scale import MAX_SCORE
from hyperweft.tables.table import EncodedTable

# At most a ninth of the old rows can have the highest or the lowest score.
OUTSIDE = 0.25


def range_notes(table: EncodedTable) -> tuple[str, ...]:
    """`table` holds the new rows. New dates are expected to be later."""
    if not len(table):
        return ()
    notes = []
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
