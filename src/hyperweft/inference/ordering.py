"""Orders in which variables can be eliminated without making large tables."""

from typing import NamedTuple

import numpy as np

from hyperweft.backends.jit import kernel
from hyperweft.inference.factors import Factors

# Rules for the next variable: the first in line, the smallest table, or the fewest new links.
IN_LINE, MIN_TABLE, MIN_FILL = range(3)

_RANKS = 1024
_WAITING, _ELIMINATED, _HELD = range(3)


class Plan(NamedTuple):
    """Variables to eliminate, and at most how many entries the table that each leaves has."""

    order: np.ndarray
    lengths: np.ndarray

    @property
    def cost(self) -> int:
        return int(self.lengths.sum())


def plan_exact(factors: Factors, max_entries: int, rng: np.random.Generator) -> Plan:
    """Cover as many whole components as `max_entries` allows. Small models get several tries."""
    n, work = len(factors.sizes), factors.sweep_cost
    line = np.arange(n, dtype=np.int32)
    tries = [MIN_FILL, IN_LINE] + [MIN_TABLE, MIN_FILL] * min(8, 10**5 // max(len(factors.pins), 1))
    best = None
    for attempt, rule in enumerate(tries):
        line = line if attempt < 2 else rng.permutation(line)
        plan = Plan(*_greedy(factors, line, rule, max_entries // 2, max_entries, False))
        if best is None or (-len(plan.order), plan.cost) < (-len(best.order), best.cost):
            best = plan
        # Another order is worth looking for only while eliminating costs more than looking.
        if len(best.order) == n and best.cost <= 8 * work * (attempt + 1):
            break
    assert best is not None
    return best


def plan_part(factors: Factors, line: np.ndarray, max_table: int, max_entries: int) -> Plan:
    """Cover many of the variables in `line`, given that all others keep their labels."""
    return Plan(*_greedy(factors, line.astype(np.int32), MIN_TABLE, max_table, max_entries, True))


@kernel
def _greedy(
    factors: Factors, line: np.ndarray, rule: int, max_table: int, budget: int, hold: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Simulate elimination on scopes alone, so that no clique is ever written out pair by pair.

    When no table fits, either `hold` the neighbours that are in the way, or stop and keep only the
    components that are finished.
    """
    sizes, n, n_factors = factors.sizes, len(factors.sizes), len(factors.starts) - 1
    widest = int(np.log2(max_table)) + 1

    # Scopes, old and new. Each variable links its pins into a list; node `room + v` is its head.
    room = len(factors.members) + min(len(line) * widest, budget)
    members, owners = np.empty(room, np.int32), np.empty(room, np.int32)
    starts, used = np.empty(n_factors + n + 1, np.int64), np.empty(n_factors + n, np.bool_)
    following, last = np.empty(room + n, np.int32), np.empty(n, np.int32)
    state, seen = np.empty(n, np.int8), np.empty(n, np.int64)
    # A ring of waiting variables for each rank; node `n + rank` is its head.
    before, after = np.empty(n + _RANKS, np.int32), np.empty(n + _RANKS, np.int32)
    unranked = np.empty(len(line) + widest, np.int32)
    order, lengths = np.empty(n, np.int32), np.empty(n, np.int64)
    for node in range(n + _RANKS):
        before[node] = after[node] = node
    for v in range(n):
        state[v], seen[v], last[v], following[room + v] = _HELD, 0, room + v, -1
    for place in range(len(line)):
        state[line[place]], unranked[place] = _WAITING, line[place]
    for scope in range(n_factors + 1):
        starts[scope] = factors.starts[scope]
    for pin in range(len(factors.members)):
        members[pin], owners[pin] = factors.members[pin], factors.owners[pin]

    n_unranked, n_scopes, n_linked, done, lowest, visit = len(line), n_factors, 0, 0, 0, 0
    while True:
        for scope in range(n_linked, n_scopes):
            used[scope] = False
            if starts[scope + 1] - starts[scope] > 1:
                for pin in range(starts[scope], starts[scope + 1]):
                    following[last[members[pin]]], following[pin] = pin, -1
                    last[members[pin]] = pin
        n_linked = n_scopes

        eliminating = n_unranked == 0
        if eliminating:
            while lowest < _RANKS and after[n + lowest] == n + lowest:
                lowest += 1
            if lowest == _RANKS:
                break
            v = after[n + lowest]
        else:
            n_unranked -= 1
            v = unranked[n_unranked]
        after[before[v]], before[after[v]] = after[v], before[v]
        if state[v] == _HELD:
            continue

        # Gather the neighbours of v, at the front of `unranked` if v is to go now.
        visit += 1
        seen[v], table, count, clique, fits = visit, np.int64(sizes[v]), 0, 0, True
        previous, pin = room + v, following[room + v]
        while pin >= 0 and (fits or (hold and eliminating)):
            scope = owners[pin]
            if used[scope]:
                following[previous] = following[pin]
                if last[v] == pin:
                    last[v] = previous
            else:
                previous, used[scope] = pin, eliminating
                clique = max(clique, starts[scope + 1] - starts[scope] - 1)
                for other in range(starts[scope], starts[scope + 1]):
                    u = members[other]
                    if seen[u] != visit and state[u] == _WAITING:
                        seen[u] = visit
                        if table * sizes[u] <= max_table:
                            if eliminating:
                                unranked[count] = u
                            table, count = table * sizes[u], count + 1
                        else:
                            fits = False
                            if hold and eliminating:
                                state[u] = _HELD
            pin = following[pin]

        if not eliminating:
            if rule == IN_LINE:
                rank = 0
            elif not fits:
                rank = _RANKS - 1
            elif rule == MIN_TABLE:
                rank = int(2 * np.log2(table // sizes[v]))
            else:  # Pairs within the largest scope are linked already.
                rank = count * (count - 1) - clique * (clique - 1) + count
            rank = min(max(rank, 0), _RANKS - 1)
            before[v], after[v], lowest = n + rank, after[n + rank], min(lowest, rank)
            before[after[v]] = after[n + rank] = v
            continue

        budget -= table // sizes[v]
        if budget < 0 or not (fits or hold):
            break
        state[v], order[done], lengths[done] = _ELIMINATED, v, table // sizes[v]
        for place in range(count):
            members[starts[n_scopes] + place] = unranked[place]
            owners[starts[n_scopes] + place] = n_scopes
        starts[n_scopes + 1] = starts[n_scopes] + count
        n_scopes, done, n_unranked = n_scopes + 1, done + 1, 0 if rule == IN_LINE else count

    if not hold:
        for step in range(done - 1, -1, -1):
            for pin in range(starts[n_factors + step], starts[n_factors + step + 1]):
                if state[members[pin]] != _ELIMINATED:
                    state[order[step]] = _HELD
    kept = 0
    for step in range(done):
        if state[order[step]] == _ELIMINATED:
            order[kept], lengths[kept] = order[step], lengths[step]
            kept += 1
    return order[:kept], lengths[:kept]
