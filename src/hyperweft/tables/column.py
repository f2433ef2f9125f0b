"""What is kept of a column once it has been read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse as sp

type Memberships = np.ndarray | sp.csr_array
"""Which of a column's edges each row is in: a row of ascending edge numbers, with -1 for none,
or a 0/1 matrix where the count varies widely."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Column:
    """How a column became edges. This base class has none: it is a column that was left out.

    Attributes:
        kind: `"category"`, `"number"`, `"date"`, `"tags"` or `"words"`; `"id"` or `"empty"` if it
            was left out; `"neighbours"` for the edges that join rows near each other.
        reading: How it was read, in words.
        values: What each of its edges stands for.
        weight: The weight of each of its edges.
        notes: What was assumed or merged.
        filled: The share of the rows that were in one of its edges.
    """

    name: Any
    kind: str
    reading: str
    values: Sequence[Any] = field(default_factory=list, repr=False)
    weight: float = field(default=1.0, repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
    filled: float = field(default=1.0, repr=False)

    def parse(self, cells: Any) -> tuple[Any, list[Any]]:
        """New cells in the form that `memberships` takes, and the values that fit no edge."""
        raise NotImplementedError

    def memberships(self, parsed: Any) -> Memberships:
        return parsed


def filled_share(parsed: Any) -> float:
    """Of a column's parsed cells: a matrix of tokens, numbers, or a column of codes."""
    if sp.issparse(parsed):
        return float(np.mean(np.diff(parsed.indptr) > 0))
    return float(np.mean(~np.isnan(parsed) if parsed.ndim == 1 else parsed >= 0))


Read = tuple[Column, Any]
"""A column, and its cells in the form that its `memberships` takes."""
