"""Belief propagation, which learns the noise levels as it goes.

Messages are log-likelihood ratios, one for each pin. A sweep takes the edges a block at a time:
the blocks are in series, so news travels within a sweep, and the edges of a block are in step, so
the arithmetic vectorises. Many edges are swept in a fixed number of streams, which threads share:
each has its own copy of the beliefs, and their news is pooled a few times a sweep.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from hyperweft.backends.jit import kernel, lean_kernel, prefetch
from hyperweft.basics.chunks import by_chunks, extremes, rowwise
from hyperweft.basics.progress import report_residual
from hyperweft.basics.threads import in_parallel, slices
from hyperweft.recovery import noise
from hyperweft.recovery.problem import Problem, joined
from hyperweft.recovery.sum_product import check_messages, single

MAX_SWEEPS = 200
# The most that any vertex's probability may move in the last sweep.
TOLERANCE = 0.005
# Beliefs that have not settled by then are usually going round in circles.
DAMP_AFTER = 30
BLOCK_PINS = 512
# Streams need this many pins, and between poolings a few for each vertex.
STREAMS, STREAM_PINS, POOLINGS, PINS_A_VERTEX = 8, 2**19, 4, 1.5
FIRM = 8.0
# Once all but this share of the vertices are this sure, only the edges of the rest are swept.
LOOSE_SHARE, SURE = 0.02, 14.0
NO_VERTICES = np.zeros(0, np.intp)


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Where belief propagation stopped.

    Attributes:
        ratios: The log-odds that each label is +1.
        priors: The part of `ratios` that comes from the vertex's own hint.
        messages: For each group of edges, what each tells its members, a column an edge.
        expected: For each edge, the mean of its product according to all other evidence.
    """

    problem: Problem
    ratios: np.ndarray
    priors: np.ndarray
    messages: list[np.ndarray]
    expected: np.ndarray
    edge_scale: float
    hint_scale: float
    sweeps: int
    residual: float

    @property
    def converged(self) -> bool:
        return self.residual <= TOLERANCE

    @cached_property
    def labels(self) -> np.ndarray:
        return np.sign(self.ratios).astype(np.int8)

    @cached_property
    def doubts(self) -> np.ndarray:
        """The chance that each label is wrong."""
        odds = np.exp(-np.minimum(np.abs(self.ratios), 60))
        return odds / (1 + odds)

    @cached_property
    def evidence(self) -> float:
        """The log of how much likelier the data is than pure noise, by Bethe's approximation."""
        ratios = self.ratios.astype(float)
        whole = noise.log_cosh_half(ratios)
        total = whole.sum() - noise.log_cosh_half(self.priors.astype(float)).sum()
        for group, messages in zip(self.problem.groups, self.messages, strict=True):
            step = max(2**18 // group.order, 1)
            for first in range(0, len(group.signs), step):
                members, signs = group.take(slice(first, first + step))
                others = ratios[members] - messages[:, first : first + step]
                total += (noise.log_cosh_half(others) - whole[members]).sum()
                total += _log_fit(signs, self.edge_scale, np.tanh(others / 2).prod(axis=0)).sum()
        return float(total)

    @property
    def credit(self) -> float:
        """`evidence`, which unsettled or impossible beliefs cannot claim."""
        sound = (self.converged or self.plainly_right) and not self.contradicts
        return self.evidence if sound else min(self.evidence, 0)

    @cached_property
    def contradicts(self) -> bool:
        """Whether the labels violate an edge that has no noise."""
        groups = self.problem.groups if self.problem.noiseless else ()
        return any((group.agreement(self.labels) < 0).any() for group in groups)

    @cached_property
    def suspect(self) -> bool:
        """Whether the labels may be right within regions, but with whole regions reversed.

        Good hints rule that out. Otherwise it shows as violated edges that gather at some
        vertices, which noise would not do; except on a graph, where a border can be too thin.
        """
        problem = self.problem
        if not problem.groups or (self.hint_scale > noise.FEEBLE and problem.hints.all()):
            return False
        wrong = [g.members[:, g.agreement(self.labels) < 0].ravel() for g in problem.groups]
        counts = np.bincount(np.concatenate(wrong), minlength=problem.n_vertices)
        rate, busy = counts.sum() / problem.n_pins, problem.degrees > 0
        if not 0 < rate < 1 or problem.groups[-1].order <= 2:
            return bool(rate)
        means = rate * problem.degrees[busy]
        dispersion = np.mean((counts[busy] - means) ** 2 / (means * (1 - rate)))
        return bool(dispersion > 1.2 + 5 * np.sqrt(2 / busy.sum()))

    @cached_property
    def plainly_right(self) -> bool:
        """A quick test that `evidence` is large: the edges alone outweigh all choice of labels."""
        rows = noise.sample(len(self.expected), 2**13)
        fit = _log_fit(self.problem.signs[rows], self.edge_scale, self.expected[rows])
        return fit.sum() / max(len(fit), 1) * len(self.expected) > len(self.ratios) * np.log(2) + 20


class Focus(NamedTuple):
    """A mask of vertices and, for each group, the edges that hold one."""

    vertices: np.ndarray
    edges: list[np.ndarray]


def propagate(
    problem: Problem,
    anchors: np.ndarray = NO_VERTICES,
    start: np.ndarray | None = None,
    max_sweeps: int = MAX_SWEEPS,
) -> Beliefs:
    """Pass messages until the beliefs settle, from the hints or from the labels in `start`.

    The `anchors` are held at +1, or where `start` has them.
    """
    signs, hints = rowwise(single, problem.signs), problem.hints.astype(single)
    hinted = np.flatnonzero(hints)
    hinted, sampled = hinted[noise.sample(len(hinted))], noise.sample(len(signs))
    sampled_signs, sampled_hints = signs[sampled], hints[hinted]
    held = noise.CERTAIN * (1 if start is None else np.where(start[anchors] < 0, -1, 1))

    mean_order = max(problem.n_pins / max(len(signs), 1), 1)
    edge_scale, hint_scale = _first_scales(problem, start)
    messages = [_zeros(group.members.shape) for group in problem.groups]
    expected = np.empty(len(signs), single)
    ratios, priors, means = np.zeros((3, problem.n_vertices), single)
    loudest, focus = float(max(map(abs, extremes(signs)))) if len(signs) else 0, None
    for sweeps in range(1, max_sweeps + 1):
        ratios -= priors
        priors = noise.ratios(hints, hint_scale)
        priors[anchors] = held
        if start is not None and sweeps == 1:
            priors += FIRM * start
        ratios += priors

        step, first = single(1 if sweeps <= DAMP_AFTER else 0.5), 0
        for i, (group, sent) in enumerate(zip(problem.groups, messages, strict=True)):
            rows = slice(first, first := first + len(group.signs))
            block = max(min(BLOCK_PINS // group.order, len(signs) // 32), 1)
            own, terms = (
                (group.members, signs[rows], sent, expected[rows]),
                (single(edge_scale), block, step),
            )
            if focus is None:
                _sweep_all(own, terms, ratios)
            else:
                _sweep_some(own, terms, ratios, focus.edges[i])

        before, means = means, np.tanh(ratios / 2)
        moves = np.abs(means - before) / (2 * step)
        residual = float(moves.max())
        # An edge whose members have all stood still, and would be sure without it, has no news.
        loose = (moves > TOLERANCE / 10) | (np.abs(ratios) < SURE + min(edge_scale * loudest, 17))
        if loose.mean() > LOOSE_SHARE or (start is not None and sweeps <= 3):
            focus = None
        elif residual > TOLERANCE and (focus is None or (loose > focus.vertices).any()):
            focus = Focus(loose, [_holding(group.members, loose) for group in problem.groups])
        report_residual("Passing messages", residual, TOLERANCE)
        if problem.edge_scale is None:
            said = expected[sampled]
            fitted = noise.fit_scale(sampled_signs, said, problem.repeats, len(signs))
            edge_scale = _towards(edge_scale, fitted, said, 1 / 2)
        if problem.hint_scale is None:
            said = np.tanh((ratios - priors)[hinted] / 2)
            fitted = noise.fit_scale(sampled_hints, said)
            hint_scale = _towards(hint_scale, fitted, said, 1 / 2 / mean_order)
        # A start takes a few sweeps to be forgotten.
        if residual <= TOLERANCE and (start is None or sweeps > 3):
            break
    return Beliefs(
        problem, ratios, priors, messages, expected, edge_scale, hint_scale, sweeps, residual
    )


def _zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Pages of `np.zeros` would fault twice: when read, and again when written."""
    flat = np.empty(shape, single).ravel()
    by_chunks(lambda rows: flat[rows].fill(0), flat)
    return flat.reshape(shape)


def _towards(scale: float, fitted: float, expected: np.ndarray, least_step: float) -> float:
    """Move a scale towards its fit: all the way only if the other evidence is firm.

    Weak evidence itself changes with the scales, and a whole step would overshoot.
    """
    firmness = float(np.square(expected).mean()) if len(expected) else 1
    step = least_step + (1 - least_step) * firmness**2
    return scale + step * (min(fitted, 2 * scale + 10 * firmness) - scale)


def _first_scales(problem: Problem, start: np.ndarray | None) -> tuple[float, float]:
    """Scales to begin with: those that fit `start`, else one for both that fits hints to edges."""
    samples = [g.take(noise.sample(len(g.signs), 2**15 // g.order + 1)) for g in problem.groups]
    if start is not None:
        agreement = joined([group.agreement(start) for group in samples])
        return (
            problem.edge_scale or noise.fit_scale(agreement, np.ones(len(agreement))),
            problem.hint_scale or noise.fit_scale(problem.hints, start),
        )
    scales = np.geomspace(0.5, 8, 9)
    fits = noise.log_prior(scales)
    for members, signs in samples:
        hints = problem.hints[members].astype(single)
        for i, scale in enumerate(scales.tolist()):
            expected = np.tanh(hints * ((problem.hint_scale or scale) / 2)).prod(axis=0)
            fits[i] += _log_fit(signs, problem.edge_scale or scale, expected).sum()
    best = float(scales[fits.argmax()])
    return problem.edge_scale or best, problem.hint_scale or best


def _log_fit(reports: np.ndarray, scale: float, expected: np.ndarray) -> np.ndarray:
    """The log of how much likelier each report is than a toss of a coin."""
    return np.log(np.maximum(1 + np.tanh(reports * (scale / 2)) * expected, 1e-7))


def _sweep_all(arrays: tuple[np.ndarray, ...], terms: tuple, ratios: np.ndarray) -> None:
    """`arrays` and `terms` are the first arguments of `_sweep`."""
    pins, count = arrays[0].size, arrays[0].shape[1]
    poolings = int(min(pins / (STREAMS * PINS_A_VERTEX * len(ratios)), POOLINGS))
    if pins < STREAMS * STREAM_PINS or poolings < 2:
        _sweep(*arrays, *terms, ratios, 0, count)
        return
    copies, parts = np.empty((STREAMS, len(ratios)), single), slices(count, STREAMS * poolings)

    def stream(job: tuple[np.ndarray, slice]) -> None:
        own, edges = job
        own[:] = ratios
        _sweep(*arrays, *terms, own, edges.start, edges.stop)
        own -= ratios

    for turn in range(poolings):
        in_parallel(stream, zip(copies, parts[turn::poolings], strict=True))
        ratios += rowwise(partial(np.sum, axis=1), copies.T)


def _sweep_some(
    arrays: tuple[np.ndarray, ...], terms: tuple, ratios: np.ndarray, edges: np.ndarray
) -> None:
    taken = tuple(in_parallel(lambda each: each.take(edges, axis=-1), arrays))
    _sweep_all(taken, terms, ratios)
    arrays[2][:, edges], arrays[3][edges] = taken[2:]


def _holding(members: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The edges that have a marked member."""

    def among(edges: slice) -> np.ndarray:
        found = np.zeros(members[0, edges].shape, bool)
        for row in members:
            _mark(found, row[edges], marked)
        return edges.start + np.flatnonzero(found)

    return np.concatenate(by_chunks(among, members[0]))


@lean_kernel
def _mark(found: np.ndarray, members: np.ndarray, marked: np.ndarray) -> None:
    for edge in range(len(found)):
        found[edge] |= marked[members[edge]]


@kernel
def _sweep(
    members: np.ndarray,
    signs: np.ndarray,
    messages: np.ndarray,
    expected: np.ndarray,
    scale: single,
    block: int,
    step: single,
    ratios: np.ndarray,
    start: int,
    stop: int,
) -> None:
    order, count = members.shape
    heard, told = np.zeros((order + 1, block), single), np.zeros((order + 1, block), single)
    all_members, all_messages = members.ravel(), messages.ravel()
    for first in range(start, stop, block):
        last = min(first + block, stop)
        size, reports = last - first, signs[first:last]
        for j in range(order):
            own, vertices, sent = heard[j], members[j, first:last], messages[j, first:last]
            for e in range(size):
                own[e] = ratios[vertices[e]] - sent[e]
        for e in range(size):
            heard[order, e] = scale * reports[e]
        for j in range(order):  # The next block loads during the arithmetic.
            for pin in range(j * count + last, j * count + last + block, 16):
                prefetch(all_members, pin)
                prefetch(all_messages, pin)
        check_messages(heard.ravel(), told.ravel(), order, block)
        whole = expected[first:last]
        for e in range(size):
            whole[e] = told[order, e]
        for j in range(order):
            change, vertices, sent = told[j], members[j, first:last], messages[j, first:last]
            for e in range(size):
                change[e] = step * (change[e] - sent[e])
                sent[e] += change[e]
            for e in range(size):
                ratios[vertices[e]] += change[e]
