"""Edges as linear equations over GF(2), where a label of −1 is the bit 1.

An edge with one unknown member determines it. When there is no such edge, one vertex is set aside
as a *symbol*, and peeling goes on in terms of it. Only the symbols, a small share of the vertices
in most problems, need dense elimination.
"""

from typing import NamedTuple

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.basics.progress import report
from hyperweft.core.pins import Pattern
from hyperweft.recovery.bit_rows import BIT, add_rows, flip, has, lowest_bit, substitute
from hyperweft.recovery.problem import Problem

# Time grows with the cube of the symbols, and memory with symbols times vertices.
MAX_SYMBOLS = 2**15
QUICK_SYMBOLS = 2**13
MAX_BYTES = 2**30
SYMBOL = -1


class Solution(NamedTuple):
    """Labels, and which of the wishes for single labels were needed to fix them."""

    labels: np.ndarray
    needed: np.ndarray


class TooManySymbols(Exception):
    """The dense part of the elimination is over its limit."""


def solve(problem: Problem, leanings: np.ndarray, max_symbols: int) -> np.ndarray | None:
    """Labels that satisfy every edge, if any do. Free choices follow the firmest leanings."""
    wishes = np.lexsort((-problem.degrees, -np.abs(leanings)))
    wishes = wishes[problem.degrees[wishes] > 0]
    bits = np.concatenate([problem.signs < 0, leanings[wishes] < 0])
    solution = _eliminate(problem, problem.degrees == 0, wishes, bits, max_symbols)
    return solution and np.where(problem.degrees > 0, solution.labels, np.sign(leanings))


def free_vertices(problem: Problem) -> np.ndarray:
    """One vertex for each independent way to flip labels that no edge or hint would notice."""
    fixed = (problem.hints != 0) | ~problem.observed
    if fixed.all():
        return np.zeros(0, np.intp)
    wishes = np.argsort(-problem.degrees, kind="stable")
    wishes = wishes[~fixed[wishes]]
    bits = np.zeros(problem.n_edges + len(wishes), bool)
    solution = _eliminate(problem, fixed, wishes, bits, QUICK_SYMBOLS)
    assert solution is not None
    return np.sort(wishes[solution.needed])


def _eliminate(
    problem: Problem, fixed: np.ndarray, wishes: np.ndarray, bits: np.ndarray, max_symbols: int
) -> Solution | None:
    """Impose all edges, then each wish that does not clash. `fixed` vertices are +1 throughout."""
    by_vertex, by_edge = problem.pins.both()
    busiest = np.argsort(-problem.degrees, kind="stable")
    sequence, sources = _peel(
        by_edge.starts, by_edge.indices, by_vertex.starts, by_vertex.indices, fixed, busiest
    )
    symbols = int((sources == SYMBOL).sum())
    words = symbols // 64 + 1
    if symbols > max_symbols or problem.n_vertices * words * 8 > MAX_BYTES:
        raise TooManySymbols(
            f"elimination would leave {symbols:,} of {problem.n_vertices:,} vertices to a dense "
            f"matrix, over the limit of {max_symbols:,} vertices or {MAX_BYTES:,} bytes"
        )

    equations = Pattern(
        np.concatenate([by_edge.starts, problem.n_pins + 1 + np.arange(len(wishes))]),
        np.concatenate([by_edge.indices, wishes.astype(by_edge.indices.dtype)]),
        problem.n_vertices,
    )
    system = equations.starts, equations.indices, bits
    # In a row, bit 0 is the constant and bit s is symbol s. Once s is eliminated, row s of `basis`
    # has s as its top bit, and no other eliminated symbol.
    basis = np.zeros((symbols + 1, words), np.uint64)
    rows = np.zeros((problem.n_vertices, words), np.uint64)
    independent, done = np.zeros(len(bits), np.bool_), 0
    while True:
        _express(*system, sequence, sources, basis, rows)
        if done == len(bits):
            labels = 1 - 2 * (rows[:, 0] & BIT).astype(np.int8)
            return Solution(labels, independent[problem.n_edges :])
        done = _absorb(*system, done, problem.n_edges, rows, basis, independent)
        if done < 0:
            return None
        report("Eliminating", done / len(bits))


@kernel
def _peel(
    edge_starts: np.ndarray,
    members: np.ndarray,
    vertex_starts: np.ndarray,
    edges: np.ndarray,
    fixed: np.ndarray,
    busiest: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The vertices in an order in which each follows from an edge or is a symbol, and which."""
    n, n_edges = len(fixed), len(edge_starts) - 1
    settled, unknowns = fixed.copy(), np.zeros(n_edges, np.int32)
    # Stacks of the edges that came down to one unknown member, and to two.
    stacks, heights = np.empty((3, n_edges), np.int64), np.zeros(3, np.int64)
    for edge in range(n_edges):
        for pin in range(edge_starts[edge], edge_starts[edge + 1]):
            unknowns[edge] += not fixed[members[pin]]
        left = unknowns[edge]
        if left == 1 or left == 2:
            stacks[left, heights[left]] = edge
            heights[left] += 1

    sequence, sources, count, cursor = np.empty(n, np.int64), np.empty(n, np.int64), 0, 0
    while cursor < n:
        vertex, source, wanted = busiest[cursor], SYMBOL, 1 if heights[1] > 0 else 2
        if heights[1] > 0 or (heights[2] > 0 and count > 0):
            heights[wanted] -= 1
            edge = stacks[wanted, heights[wanted]]
            if unknowns[edge] != wanted:
                continue
            for pin in range(edge_starts[edge], edge_starts[edge + 1]):
                if not settled[members[pin]]:
                    vertex = members[pin]
            source = edge if wanted == 1 else SYMBOL
        elif settled[vertex]:
            cursor += 1
            continue
        settled[vertex], sequence[count], sources[count] = True, vertex, source
        count += 1
        for pin in range(vertex_starts[vertex], vertex_starts[vertex + 1]):
            unknowns[edges[pin]] -= 1
            left = unknowns[edges[pin]]
            if left == 1 or left == 2:
                stacks[left, heights[left]] = edges[pin]
                heights[left] += 1
    return sequence[:count], sources[:count]


@kernel
def _express(
    starts: np.ndarray,
    members: np.ndarray,
    bits: np.ndarray,
    sequence: np.ndarray,
    sources: np.ndarray,
    basis: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Write each vertex in terms of the symbols that are still free."""
    symbol = 0
    for step in range(len(sequence)):
        vertex, edge = sequence[step], sources[step]
        row = rows[vertex]
        row[:] = 0
        if edge == SYMBOL:
            symbol += 1
            row[:] = basis[symbol]
            flip(row, symbol)
        else:
            rows[vertex] = _sum(members[starts[edge] : starts[edge + 1]], bits[edge], rows)


@kernel
def _absorb(
    starts: np.ndarray,
    members: np.ndarray,
    bits: np.ndarray,
    first: int,
    n_edges: int,
    rows: np.ndarray,
    basis: np.ndarray,
    independent: np.ndarray,
) -> int:
    """Add equations to the basis, and say where it stopped: at −1, if an edge clashed.

    It stops early once equations that taught nothing have cost as much as `_express` would.
    """
    words, wasted = rows.shape[1], 0
    eliminated, terms = np.zeros(words, np.uint64), np.empty(len(basis), np.int64)
    for symbol in range(1, len(basis)):
        if has(basis[symbol], symbol):
            flip(eliminated, symbol)
    for equation in range(first, len(bits)):
        row, steps = _sum(members[starts[equation] : starts[equation + 1]], bits[equation], rows), 0
        for word in range(words):
            found = row[word] & eliminated[word]
            while found:
                terms[steps], steps = 64 * word + lowest_bit(found), steps + 1
                found &= found - BIT
        add_rows(row, basis, terms[:steps], words)
        top = len(basis) - 1
        while top > 0 and not has(row, top):
            top -= 1 if row[top // 64] else top % 64 + 1
        if top > 0:
            substitute(basis[top:], top, row, top // 64 + 1)
            basis[top], independent[equation] = row, True
            flip(eliminated, top)
        elif row[0] and equation < n_edges:
            return -1
        elif (wasted := wasted + steps) > 4 * len(rows) + 64 * len(basis):
            return equation + 1
    return len(bits)


@kernel
def _sum(vertices: np.ndarray, bit: bool, rows: np.ndarray) -> np.ndarray:
    total = np.zeros(rows.shape[1], np.uint64)
    total[0] = bit
    add_rows(total, rows, vertices, len(total))
    return total
