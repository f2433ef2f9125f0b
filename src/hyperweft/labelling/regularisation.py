"""Labelling by the minimiser of S(ψ) + μ‖ψ − y‖²: all that does not depend on the energy S."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from hyperweft.basics.checks import check_between, check_choice, counted
from hyperweft.basics.errors import ConvergenceError, InputError
from hyperweft.basics.threads import slices
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels
from hyperweft.core.results import Labelling
from hyperweft.labelling.cross_validation import validation_errors
from hyperweft.labelling.decision import DECISIONS, decide, reached_by
from hyperweft.labelling.spread import spread
from hyperweft.operators.laplacian import Laplacian
from hyperweft.operators.pin_operator import PinOperator
from hyperweft.solvers import dual_ascent
from hyperweft.solvers.energy import Minimisers

Setting = tuple[float, float]
Candidates = float | Iterable[float] | None
# From p, μ, the rows y, a tolerance and perhaps a start for each row.
Solve = Callable[[float, float, np.ndarray, float, np.ndarray | None], Minimisers]

VALIDATION_TOLERANCE = 1e-2
# Folds are solved together while their rows have at most this many entries.
ENTRIES_TOGETHER = 2**22
# Vertices' own scores decide if this share of them agree with their surroundings.
LEAST_AGREEMENT = 0.8


def settings(
    p: Candidates,
    mu: Candidates,
    usual: tuple[Sequence[float], Sequence[float]],
    check_p: Callable[[object], float],
) -> list[Setting]:
    """Each p with each μ. Cross-validation gives a tie to the earlier."""
    powers = [check_p(each) for each in _listed("p", p, usual[0])]
    mus = [check_between("mu", each, 0) for each in _listed("mu", mu, usual[1])]
    return [(power, each) for power in dict.fromkeys(powers) for each in dict.fromkeys(mus)]


def _listed(name: str, given: Candidates, usual: Sequence[float]) -> list[Any]:
    if given is None:
        return list(usual)
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given]
    listed = np.ravel(given).tolist() if isinstance(given, np.ndarray) else list(given)
    if not listed:
        raise InputError(f"{name} is an empty list; give a number, or several to choose from")
    return listed


@dataclass(frozen=True, eq=False)
class Regularisation:
    """A method's solver, and the way from its minimisers to labels.

    Attributes:
        measure: A weight for each vertex, such that the energy is zero at its square root.
    """

    hypergraph: Hypergraph
    laplacian: Laplacian
    measure: np.ndarray
    solve: Solve
    decision: str
    tolerance: float

    def __post_init__(self) -> None:
        check_choice("decision", self.decision, (*DECISIONS, "sign"))
        check_between("tolerance", self.tolerance, 0, 1)

    def label(
        self,
        known: KnownLabels,
        candidates: list[Setting],
        rng: np.random.Generator,
        method: str,
        **parameters: Any,
    ) -> Labelling:
        if self.decision == "sign" and len(known.classes) != 2:
            classes = counted(len(known.classes), "class", "classes")
            raise InputError(f"decision='sign' is for two classes, and the labels have {classes}")
        (p, mu), notes = candidates[0], []
        if len(candidates) > 1 and len(known.classes) > 1:
            together = max(1, ENTRIES_TOGETHER // (known.n_vertices * len(known.classes)))
            errors = validation_errors(
                known, candidates, lambda sets: self._path(sets, candidates), together, rng
            )
            p, mu = min(errors, key=errors.__getitem__)
            parameters["validation_error"] = errors[p, mu]
            notes.append(f"Chose p = {p:g} and mu = {mu:g} by cross-validation.")

        found = self.solve(p, mu, self._targets(known), self.tolerance, None)
        reading = self._read(known, p, found, slice(None))
        reached = reached_by(known, self.laplacian)
        tied = reached & reading.tied
        tied[known.positions] = False
        if reading.evidence is not reading.scores and (reached & ~reading.tied).any():
            notes.append("Labels follow the scores around each vertex, which its own contradict.")
        if tied.any():
            vertices = counted(np.count_nonzero(tied), "vertex", "vertices")
            notes.append(f"Labelled by spreading: {vertices} at which the classes' scores tie.")
        result = decide(
            known,
            (1 + reading.evidence) / 2 if self.decision == "sign" else reading.evidence,
            reading.factors,
            reached,
            tuple(notes),
            vertices=self.hypergraph.vertices,
            scores=reading.scores,
            method=method,
            parameters={"p": p, "mu": mu, "decision": self.decision, "solver": found.solver}
            | parameters,
            iterations=found.passes,
            residual=float(found.residuals.max()),
        )
        if tied.any():
            linear = spread(self.hypergraph, known, rng, laplacian=self.laplacian.kind)
            result.labels[tied] = linear.labels[tied]
            result.confidence[tied] = linear.confidence[tied]
        return result

    def _path(
        self, sets: list[KnownLabels], candidates: list[Setting]
    ) -> Iterator[tuple[Setting, list[np.ndarray]]]:
        """Predictions from each training set. A solve starts from the last with the same p."""
        targets = np.concatenate([self._targets(each) for each in sets])
        tolerance = max(self.tolerance, VALIDATION_TOLERANCE)
        starts: dict[float, np.ndarray] = {}
        for p, mu in sorted(candidates, reverse=True):
            try:
                found = self.solve(p, mu, targets, tolerance, starts.get(p))
            except ConvergenceError:
                yield (p, mu), []
                continue
            starts = {p: found.points}
            shares = zip(sets, slices(len(targets), len(sets)), strict=True)
            yield (p, mu), [self._read(each, p, found, rows).winners() for each, rows in shares]

    def _targets(self, known: KnownLabels) -> np.ndarray:
        columns = known.indicators(np.int8)
        return np.ascontiguousarray((np.diff(columns) if self.decision == "sign" else columns).T)

    def _read(self, known: KnownLabels, p: float, found: Minimisers, rows: slice) -> "_Reading":
        points, count = found.points[rows], len(known.classes)
        scores = np.stack([-points[0], points[0]] if self.decision == "sign" else [*points], axis=1)
        factors = np.ones(count)
        if self.decision == "mass":
            masses = np.bincount(known.codes, np.sqrt(self.measure[known.positions]), count)
            factors = np.divide(masses.max(), masses, out=np.zeros(count), where=masses > 0)
        # Scores within this of each other could be all error.
        errors = found.distances[rows] / math.sqrt(known.n_vertices)
        error, evidence = (errors * factors).max(), scores
        if self.decision == "mass":
            # With p near 1 and large edges, members sink to offset a known one, and their own
            # scores point to the wrong class. At p = 2 the two readings always agree.
            around = self._around(scores)
            own, nearby = scores * factors, around * factors
            voters = reduce(np.maximum, nearby.T) > error
            voters[known.positions] = False
            agreeing = voters & (own.argmax(axis=1) == nearby.argmax(axis=1))
            if agreeing.sum() < LEAST_AGREEMENT * voters.sum():
                evidence = around
        highest = reduce(np.maximum, map(np.multiply, evidence.T, factors))
        if count == 1 or (p > 1 and found.solver != dual_ascent.SOLVER):
            # Descent resolves differences far below its bound, except far from every label.
            return _Reading(scores, evidence, factors, highest <= error)
        lowest = reduce(np.minimum, map(np.multiply, evidence.T, factors))
        tied = (highest - lowest <= error) | self._levelled(points, errors)
        return _Reading(scores, evidence, factors, tied)

    def _around(self, scores: np.ndarray) -> np.ndarray:
        """The scores one step of the random walk away."""
        operator = self._operator
        units = np.where(operator.support, np.sqrt(self.measure) * operator.scales, 1)[:, None]
        return operator.dot(scores / units, scale=-1.0, shift=1.0) * units

    def _levelled(self, points: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """A mask of the components on which every score has lost all trace of the labels."""
        groups, roots = self.laplacian.components + 1, np.sqrt(self.measure)
        volumes = np.bincount(groups, self.measure).clip(min=np.finfo(float).tiny)
        level = np.ones(len(volumes), bool)
        for point, error in zip(points, errors, strict=True):
            rest = point - roots * (np.bincount(groups, roots * point) / volumes)[groups]
            level &= np.bincount(groups, np.square(rest)) <= error**2 * len(point)
        return level[groups]

    @cached_property
    def _operator(self) -> PinOperator:
        return self.laplacian.operator()


class _Reading(NamedTuple):
    """The largest of `evidence * factors` wins, but where the classes are `tied`."""

    scores: np.ndarray
    evidence: np.ndarray
    factors: np.ndarray
    tied: np.ndarray

    def winners(self) -> np.ndarray:
        return np.where(self.tied, -1, (self.evidence * self.factors).argmax(axis=1))
