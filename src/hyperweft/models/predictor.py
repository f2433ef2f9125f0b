"""What a fitted model must be, so that it can place new rows and be saved."""

from typing import Protocol

import numpy as np

from hyperweft.tables.table import EncodedTable


class Predictor(Protocol):
    """A frozen dataclass that holds only what prediction needs.

    Its fields are arrays, sparse matrices, numbers, strings, `None`, tuples of these, and other
    such dataclasses. Saving then needs no code for it.
    """

    @property
    def uses_neighbours(self) -> bool:
        """Whether it reads the neighbour edges. If not, their anchors are not saved."""

    def predict(self, rows: EncodedTable) -> np.ndarray:
        """A row for each: probabilities of clusters or classes, all 0 where there is no evidence.

        A model that comes with a `DecisionRule` adds a last column, each row's familiarity.
        A row's answer does not depend on the other rows, so a table can come in parts.
        """
