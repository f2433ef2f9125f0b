"""The record of how a table's columns were read, which can read new rows in the same way."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hyperweft.tables.column import Column

ORDERED = ("number", "date")
TOKENS = ("tags", "words")


@dataclass(frozen=True, eq=False)
class Encoder:
    """How each column was read.

    Attributes:
        columns: In the table's order, those left out as ids included; then the neighbour edges,
            if there are any, as one more of the kind `"neighbours"`. Edges are in the same order.
    """

    columns: tuple[Column, ...]

    def without_neighbours(self) -> "Encoder":
        """The anchors of the neighbour edges are all that an encoder holds of single rows."""
        return Encoder(tuple(each for each in self.columns if each.kind != "neighbours"))

    def anonymous(self) -> "Encoder":
        """Without the ids of anchors, and the notes, which quote cells. New rows need neither."""
        return Encoder(
            tuple(
                replace(each, values=range(len(each.values)))
                if each.kind == "neighbours"
                else replace(each, notes=())
                for each in self.columns
            )
        )

    @property
    def number_columns(self) -> np.ndarray:
        """The positions in `columns` of the numbers and dates."""
        return self._positions(*ORDERED)

    @property
    def category_columns(self) -> np.ndarray:
        """The positions in `columns` of the categories."""
        return self._positions("category")

    @property
    def token_columns(self) -> np.ndarray:
        """The positions in `columns` of the tags and words."""
        return self._positions(*TOKENS)

    @cached_property
    def edge_columns(self) -> np.ndarray:
        """For each edge, the position of its column in `columns`."""
        return np.repeat(np.arange(len(self.columns)), [len(each.values) for each in self.columns])

    @property
    def edge_weights(self) -> np.ndarray:
        """The weight that each edge has from its column."""
        return np.array([each.weight for each in self.columns])[self.edge_columns]

    def edges_of_kind(self, *kinds: str) -> np.ndarray:
        """A mask of the edges whose column is of one of these kinds."""
        return np.isin(self.edge_columns, self._positions(*kinds))

    def _positions(self, *kinds: str) -> np.ndarray:
        return np.flatnonzero([each.kind in kinds and bool(each.values) for each in self.columns])
