"""Observations in the form that the methods work on: distinct edges, grouped by order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from hyperweft.backends.jit import kernel, lean_kernel
from hyperweft.basics.chunks import by_chunks, rowwise
from hyperweft.basics.rows import number_rows
from hyperweft.core.observations import Observations
from hyperweft.core.pins import Pattern, Pins
from hyperweft.recovery.noise import NO_REPEATS, NOISELESS, Repeats

# Wider edges are searched for repeated members by sorting, not pair by pair.
WIDEST_BY_PAIRS = 16


class Parities(NamedTuple):
    """Edges of one order: a column of distinct members for each, and a sign that is not 0."""

    members: np.ndarray
    signs: np.ndarray

    @property
    def order(self) -> int:
        return len(self.members)

    def take(self, edges: np.ndarray | slice) -> "Parities":
        return Parities(np.ascontiguousarray(self.members[:, edges]), self.signs[edges])

    def agreement(self, labels: np.ndarray) -> np.ndarray:
        """Each sign times the product of its members' labels."""
        return self.signs * labels[self.members].prod(axis=0)


@dataclass(frozen=True, eq=False)
class Problem:
    """Edges and hints.

    Attributes:
        groups: The edges, by ascending order.
        repeats: What the repeated edges told of the noise.
        edge_scale: What turns a sign into a log-likelihood ratio; `None` if it is not known.
        hint_scale: The same for hints.
    """

    groups: tuple[Parities, ...]
    hints: np.ndarray
    repeats: Repeats = NO_REPEATS
    edge_scale: float | None = None
    hint_scale: float | None = None

    @classmethod
    def of(cls, observations: Observations) -> Self:
        """Cancel repeated members in pairs, and add up the signs of repeated edges."""
        pieces = defaultdict(list)
        for listed in _by_order(observations.sizes, observations.members, observations.signs):
            for piece in _cancelled(listed):
                pieces[piece.order].append(piece)
        groups, before, after = [], [], []
        for order in sorted(pieces.keys() - {0}):
            group, repeated, totals = _merged(pieces[order])
            groups += [group] if len(group.signs) else []
            before.append(repeated)
            after.append(totals)
        return cls(tuple(groups), observations.hints, Repeats.of(joined(before), joined(after)))

    @property
    def n_vertices(self) -> int:
        return len(self.hints)

    @property
    def n_edges(self) -> int:
        return sum(len(group.signs) for group in self.groups)

    @property
    def n_pins(self) -> int:
        return sum(group.members.size for group in self.groups)

    @property
    def noiseless(self) -> bool:
        return self.edge_scale == NOISELESS

    @cached_property
    def signs(self) -> np.ndarray:
        """The signs of all groups, one after another."""
        return joined([group.signs for group in self.groups])

    @cached_property
    def pins(self) -> Pins:
        sizes = [np.full(len(group.signs), group.order) for group in self.groups]
        starts = np.cumsum(np.concatenate([[0], *sizes]))
        members = joined([group.members.T.ravel() for group in self.groups])
        return Pins(by_edge=Pattern.of_rows(starts, members, self.n_vertices))

    @cached_property
    def degrees(self) -> np.ndarray:
        counts = (np.bincount(g.members.ravel(), minlength=self.n_vertices) for g in self.groups)
        return sum(counts, np.zeros(self.n_vertices, int))

    @cached_property
    def observed(self) -> np.ndarray:
        """Which vertices are in an edge or have a hint."""
        hinted = self.hints != 0
        return hinted if hinted.all() else hinted | (self.degrees > 0)

    @cached_property
    def components(self) -> np.ndarray:
        """The number of each vertex's component."""
        parents, trees = np.arange(self.n_vertices, dtype=np.uint32), self.n_vertices
        for group in self.groups:
            trees = _link(group.members, parents, trees)
        while ((above := parents[parents]) != parents).any():
            parents = above
        return (np.cumsum(parents == np.arange(self.n_vertices)) - 1)[parents]

    @cached_property
    def reversible(self) -> np.ndarray:
        """For each component: is every edge even, so that none changes if all labels do?"""
        even = np.ones(self.components.max() + 1, bool)
        for group in self.groups:
            if group.order % 2:
                even[self.components[group.members[0]]] = False
        return even

    @cached_property
    def hinted(self) -> np.ndarray:
        """For each component: has it a hint?"""
        hinted = np.zeros_like(self.reversible)
        hinted[self.components[self.hints != 0]] = True
        return hinted

    def score(self, labels: np.ndarray) -> float:
        """Σ sign · Π labels, which stage one maximises."""
        return sum(float(group.agreement(labels).sum()) for group in self.groups)

    def satisfied_by(self, labels: np.ndarray) -> bool:
        # Noise nearly always shows in the first few edges.
        samples = [group.take(slice(1000)) for group in self.groups]
        return all((group.agreement(labels) > 0).all() for group in [*samples, *self.groups])

    def parts(self, wanted: np.ndarray | None = None) -> Iterator[tuple[np.ndarray, Self]]:
        """The vertices of each component that is wanted or has edges, and the problem on them."""
        if wanted is None:
            wanted = np.bincount(self.components, self.degrees) > 0
        if len(wanted) == 1 and wanted[0]:
            yield np.arange(self.n_vertices), self
            return
        vertices = _sort_into(self.components, len(wanted))
        edges = [_sort_into(self.components[g.members[0]], len(wanted)) for g in self.groups]
        position = np.zeros(self.n_vertices, np.uint32)
        for component in np.flatnonzero(wanted).tolist():
            inside = vertices.row(component)
            position[inside] = np.arange(len(inside))
            taken = (g.take(e.row(component)) for g, e in zip(self.groups, edges, strict=True))
            groups = tuple(Parities(position[g.members], g.signs) for g in taken if len(g.signs))
            yield inside, replace(self, groups=groups, hints=self.hints[inside])


def joined(arrays: list[np.ndarray]) -> np.ndarray:
    """Side by side, without copying a lone array."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays or [np.zeros(0)], axis=-1)


def _sort_into(bins: np.ndarray, count: int) -> Pattern:
    """Row b lists the positions at which `bins` is b."""
    return Pattern(np.arange(len(bins) + 1), bins, count).transposed()


def _by_order(sizes: np.ndarray, members: np.ndarray, signs: np.ndarray) -> Iterator[Parities]:
    if len(sizes) and (sizes == sizes[0]).all():
        yield Parities(_columns(members.reshape(len(sizes), sizes[0])), signs)
        return
    starts = np.cumsum(sizes) - sizes
    for order in np.unique(sizes):
        edges = np.flatnonzero(sizes == order)
        yield Parities(_columns(members[starts[edges, None] + np.arange(order)]), signs[edges])


def _columns(rows: np.ndarray) -> np.ndarray:
    columns = np.empty(rows.shape[::-1], np.uint32)
    by_chunks(lambda part: np.copyto(columns[:, part], rows[part].T, "unsafe"), rows)
    return columns


def _cancelled(group: Parities) -> list[Parities]:
    """The same edges without the pairs of equal members, whose labels multiply to 1."""
    suspect = np.full(len(group.signs), group.order > WIDEST_BY_PAIRS)

    def compare(edges: slice) -> None:
        for one, other in combinations(group.members[:, edges], 2):
            suspect[edges] |= one == other

    if group.order <= WIDEST_BY_PAIRS:
        by_chunks(compare, suspect)
    if not suspect.any():
        return [group]
    rows = np.sort(group.members.T[suspect], axis=1)
    fresh = np.ones(rows.shape, bool)
    fresh[:, 1:] = rows[:, 1:] != rows[:, :-1]
    runs = np.flatnonzero(fresh)
    kept = runs[np.diff(runs, append=rows.size) % 2 == 1]
    sizes = np.bincount(kept // group.order, minlength=len(rows))
    return [group.take(~suspect), *_by_order(sizes, rows.ravel()[kept], group.signs[suspect])]


def _merged(pieces: list[Parities]) -> tuple[Parities, np.ndarray, np.ndarray]:
    """One edge for each set of members, and the signs that were added up, before and after.

    In a repeated edge, belief propagation would hear its own echo.
    """
    group = Parities(*(joined(list(arrays)) for arrays in zip(*pieces, strict=True)))
    keys = np.zeros(len(group.signs), np.uint32)
    by_chunks(lambda part: [_add_hashes(keys[part], row[part]) for row in group.members], keys)
    suspects = np.flatnonzero(_maybe_repeated(keys))
    suspects = suspects[_maybe_repeated(keys[suspects].byteswap())]  # Again, by the other bits.
    first, which = number_rows(np.sort(group.members.T[suspects], axis=1))
    before = group.signs[suspects]
    after = np.bincount(which, before)
    if len(first) < len(suspects):
        group = Parities(group.members, group.signs.copy())
        group.signs[suspects] = 0
        group.signs[suspects[first]] = after
    return group if group.signs.all() else group.take(group.signs != 0), before, after


@kernel
def _link(members: np.ndarray, parents: np.ndarray, trees: int) -> int:
    """Join the trees of each edge's members, and count those left. A parent precedes its child."""
    order, count = members.shape
    for edge in range(count):
        if trees == 1:
            break
        for j in range(1, order):
            one, other = parents[members[0, edge]], parents[members[j, edge]]
            while one != other:
                if one < other:
                    one, other = other, one
                above = parents[one]
                parents[one] = min(above, other)
                if above == one:
                    trees -= 1
                    break
                one = above
            parents[members[0, edge]] = parents[members[j, edge]] = other
    return trees


@lean_kernel
def _add_hashes(keys: np.ndarray, members: np.ndarray) -> None:
    """A sum of hashes ignores the order of an edge's members."""
    for edge in range(len(keys)):
        mixed = np.uint32((members[edge] + 1) * 0x9E3779B1)
        mixed = np.uint32((mixed ^ (mixed >> 15)) * 0x85EBCA77)
        keys[edge] += mixed ^ (mixed >> 13)


def _maybe_repeated(keys: np.ndarray) -> np.ndarray:
    """Marks every key that occurs twice, and about one in ten of the others."""
    # Two sets of bits, side by side: the keys met once, and those met again.
    met = np.zeros((1 << (len(keys) // 8).bit_length(), 2), np.uint64)
    _meet(keys, met)
    return rowwise(lambda part: _met_again(part, met), keys)


@lean_kernel
def _meet(keys: np.ndarray, met: np.ndarray) -> None:
    for key in keys:
        word, bit = np.uint32((key >> 6) & (len(met) - 1)), np.uint64(1) << np.uint64(key & 63)
        met[word, 1] |= met[word, 0] & bit
        met[word, 0] |= bit


@kernel
def _met_again(keys: np.ndarray, met: np.ndarray) -> np.ndarray:
    marks = np.empty(len(keys), np.bool_)
    for i, key in enumerate(keys):
        word = met[np.uint32((key >> 6) & (len(met) - 1)), 1]
        marks[i] = word >> np.uint64(key & 63) & np.uint64(1)
    return marks
