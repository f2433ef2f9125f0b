"""Edges as links between hypervertices: the two halves into which an edge can be split.

The label of a hypervertex is the product of its members' labels, so an edge of any order reports
the product of two hypervertex labels, and the problem becomes one on a graph.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.errors import InputError
from hyperweft.basics.rows import number_rows
from hyperweft.recovery.problem import Parities

# Building the matrix takes about 150 bytes a link.
MAX_LINKS = 10**7


class Links(NamedTuple):
    """Pairs of hypervertices, each a row of members, and what is reported of their product."""

    left: np.ndarray
    right: np.ndarray
    signs: np.ndarray


@dataclass(frozen=True, eq=False)
class HypervertexGraph:
    """The hypervertices that occur, and the symmetric matrix X of the links between them.

    Attributes:
        members: A sorted row for each hypervertex, padded with `n_vertices`.
    """

    n_vertices: int
    members: np.ndarray
    matrix: sp.csr_array

    @classmethod
    def of_edges(cls, groups: Sequence[Parities], n_vertices: int) -> Self:
        """With every split of every edge, weighted so that ŷᵀXŷ is twice the score of y."""
        check_links(groups)
        return cls.of_links([_splits(group) for group in groups], n_vertices)

    @classmethod
    def of_links(cls, links: list[Links], n_vertices: int) -> Self:
        halves = [each.left for each in links] + [each.right for each in links]
        width = max(half.shape[1] for half in halves)
        padded = [
            np.pad(half, [(0, 0), (0, width - half.shape[1])], constant_values=n_vertices)
            for half in halves
        ]
        rows = np.sort(np.concatenate(padded), axis=1)
        first, numbers = number_rows(rows)
        signs = np.concatenate([each.signs for each in links])
        half = sp.csr_array((signs, tuple(numbers.reshape(2, -1))), (len(first),) * 2)
        return cls(n_vertices, rows[first], half + half.T)

    def lift(self, labels: np.ndarray) -> np.ndarray:
        """The label of each hypervertex."""
        return np.append(labels, 1)[self.members].prod(axis=1)

    def fold(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A value for each vertex, up to sign, whose products resemble `values`.

        In the matrix with a row for each vertex and a column for each rest of a hypervertex,
        true products have rank one. This is its leading singular vector.
        """
        columns = range(self.members.shape[1])
        rests = np.concatenate([np.delete(self.members, j, axis=1) for j in columns])
        places = self.members.T.ravel(), number_rows(rests)[1]
        folded = sp.csr_array((np.tile(values, len(columns)), places))
        folded.resize(self.n_vertices, folded.shape[1])  # The padding's row goes.
        vector = rng.standard_normal(self.n_vertices)
        for _ in range(200):
            before, vector = vector, folded @ (vector @ folded)
            vector /= np.linalg.norm(vector) or 1
            if np.linalg.norm(vector - before) < 1e-3:
                break
        return vector


def check_links(groups: Sequence[Parities]) -> None:
    if (count := count_links(groups)) > MAX_LINKS:
        raise InputError(
            f"the hypervertex matrix would have {count:,} links or more, over the limit of "
            f"{MAX_LINKS:,}; use method='auto'"
        )


def count_links(groups: Sequence[Parities]) -> int:
    return sum(len(group.signs) * count_splits(group.order) for group in groups)


def count_splits(order: int) -> int:
    """The ways to halve an edge, as evenly as can be. Past order 40 it is only a lower bound."""
    order = min(order, 40)
    return comb(order, order // 2) // (2 - order % 2)


def halvings(order: int) -> Iterator[tuple[list[int], list[int]]]:
    """Each way to choose half of `range(order)`, rounded down, and the other half."""
    for chosen in combinations(range(order), order // 2):
        yield list(chosen), [i for i in range(order) if i not in chosen]


def _splits(group: Parities) -> Links:
    # Of a split of an even edge and its mirror image, the one that starts with member 0 is kept.
    left, right = zip(
        *(h for h in halvings(group.order) if group.order % 2 or 0 in h[0]), strict=True
    )
    count = len(left) * len(group.signs)
    sides = (
        group.members.T[:, np.array(side, int)].reshape(count, len(side[0]))
        for side in (left, right)
    )
    return Links(next(sides), next(sides), np.repeat(group.signs / len(left), len(left)))
