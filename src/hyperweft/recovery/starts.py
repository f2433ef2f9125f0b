"""Labels from which belief propagation can start where the hints do not get it going.

Each function suggests labels for one component. A suggestion is only a guess: it is kept if the
beliefs that grow from it explain the data better than those before it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hyperweft.recovery import annealing, gf2, relaxation, spectral
from hyperweft.recovery.belief import NO_VERTICES, Beliefs, propagate
from hyperweft.recovery.problem import Problem
from hyperweft.recovery.signs import settle

# A suggestion must make the data e⁴ times likelier, which on pure noise is rare.
MARGIN = 4.0
# Beliefs that expect a smaller share of wrong labels end the search.
GOOD_ENOUGH = 0.05
MAX_COMPONENTS = 500
# Beliefs that are caught between two solutions often get free with more trust in the hints.
BOLDNESS = (1, 1.5, 2.2)


class Task(NamedTuple):
    """A component, what is believed of it so far, and its share of the pins to be searched."""

    problem: Problem
    beliefs: Beliefs
    share: float
    rng: np.random.Generator


class Findings(NamedTuple):
    """The best labels, the starts that led to them, and how many are suspect and unconfirmed."""

    labels: np.ndarray
    starts: list[str]
    unconfirmed: int


def by_elimination(task: Task) -> Iterator[np.ndarray]:
    """If there is no noise. Where the edges leave a choice, the firmest beliefs make it."""
    problem, leanings = task.problem, task.beliefs.ratios
    for boldness in BOLDNESS if task.beliefs.contradicts else BOLDNESS[:1]:
        if boldness > 1:
            bolder = replace(problem, hint_scale=boldness * task.beliefs.hint_scale)
            leanings = propagate(bolder).ratios
        try:
            labels = gf2.solve(problem, leanings, gf2.QUICK_SYMBOLS)
        except gf2.TooManySymbols:
            return
        if labels is None:
            return
        yield labels


def by_restart(task: Task) -> Iterator[np.ndarray]:
    """A cheap second opinion on a large graph: spread from any vertex, taking edges backwards."""
    problem = task.problem
    if problem.groups[-1].order <= 2 and not _affordable_sweeps(task):
        groups = tuple(group.take(slice(None, None, -1)) for group in problem.groups)
        vertex = task.rng.integers(problem.n_vertices, size=1)
        yield propagate(replace(problem, groups=groups), vertex).labels


def by_imbalance(task: Task) -> Iterator[np.ndarray]:
    """If the signs lean one way, one label is commoner: that is a weak hint for every vertex."""
    groups = task.problem.groups
    if any(abs(group.signs.sum()) > 3 * np.linalg.norm(group.signs) for group in groups):
        yield from _sharpened(task.problem, np.ones(task.problem.n_vertices))


def by_spectrum(problem: Problem, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for guess in spectral.guesses(problem, rng):
        yield from _sharpened(problem, np.sign(guess))


def by_relaxation(task: Task) -> Iterator[np.ndarray]:
    """On a graph. Unlike a spectrum, it does not fade across one that is wide, such as a grid."""
    if task.problem.groups[-1].order <= 2 and (sweeps := _affordable_sweeps(task)):
        yield relaxation.relax(task.problem, task.rng, sweeps)[0]


def by_annealing(task: Task) -> Iterator[np.ndarray]:
    """If the vertices are few. On a graph it would find nothing that the spectrum has not."""
    problem = task.problem
    if problem.n_vertices <= annealing.MAX_VERTICES and problem.groups[-1].order > 2:
        yield annealing.search(problem, task.rng, int(annealing.QUICK_WORK * task.share))


STARTS: dict[str, Callable[[Task], Iterator[np.ndarray]]] = {
    "gf2": by_elimination,
    "restart": by_restart,
    "spectral": lambda task: by_spectrum(task.problem, task.rng),
    # After the spectrum: where most edges lie inside a class, one label for all is a false optimum.
    "imbalance": by_imbalance,
    "relaxation": by_relaxation,
    "annealing": by_annealing,
}


def search(beliefs: Beliefs, wanted: np.ndarray, rng: np.random.Generator) -> Findings:
    """Try the starts on each of the wanted components."""
    problem = beliefs.problem
    pins = np.bincount(problem.components, problem.degrees) * wanted
    pins[np.argsort(-pins, kind="stable")[MAX_COMPONENTS:]] = 0
    labels, used, unconfirmed = beliefs.labels.copy(), set[str](), 0
    for inside, part in problem.parts(pins > 0):
        before = beliefs if part is problem else propagate(part)
        found = _best_start(Task(part, before, part.n_pins / pins.sum(), rng))
        if found.starts:
            labels[inside] = found.labels
        used, unconfirmed = used | set(found.starts), unconfirmed + found.unconfirmed
    return Findings(labels, [name for name in STARTS if name in used], unconfirmed)


def _best_start(task: Task) -> Findings:
    problem, best, used = task.problem, task.beliefs, list[str]()
    reached = [best.labels]
    for name, suggest in STARTS.items():
        exact = name == "gf2"
        # With no more edges than vertices, almost any signs can be satisfied: that shows nothing.
        if not exact and problem.n_edges <= problem.n_vertices:
            return Findings(best.labels, used, 0)
        if not exact and _is_sure(best) and _is_confirmed(best, reached):
            break
        for start in suggest(task):
            if exact and problem.noiseless and (start * problem.hints >= 0).all():
                return Findings(start, [name], 0)
            beliefs = settle(problem, NO_VERTICES, start)
            reached.append(beliefs.labels)
            if beliefs.credit > max(best.credit, 0) + MARGIN:
                if exact:
                    return Findings(start, [name], 0)
                best, used = beliefs, [name]
                if _is_sure(best) and not best.suspect:
                    break
    unconfirmed = _is_sure(best) and not _is_confirmed(best, reached)
    return Findings(best.labels, used, problem.n_vertices * unconfirmed)


def _is_sure(beliefs: Beliefs) -> bool:
    few_doubts = beliefs.doubts.mean() < GOOD_ENOUGH
    return few_doubts and (beliefs.plainly_right or beliefs.credit > MARGIN)


def _is_confirmed(beliefs: Beliefs, reached: list[np.ndarray]) -> bool:
    """Suspect labels are believed once two starts have led to them, up to sign."""
    least = 0.98 - 2 * beliefs.doubts.mean()
    return not beliefs.suspect or sum(abs((beliefs.labels * x).mean()) > least for x in reached) > 1


def _affordable_sweeps(task: Task) -> int:
    """Of the relaxation; 0 if they are too few to be of use."""
    sweeps = int(relaxation.QUICK_WORK * task.share / task.problem.n_pins)
    return sweeps if sweeps >= 100 else 0


def _sharpened(problem: Problem, guess: np.ndarray) -> Iterator[np.ndarray]:
    """The labels that follow from taking a guess, known only up to sign, as the hints."""
    for sign in (1,) if problem.reversible.all() else (1, -1):
        yield propagate(replace(problem, hints=sign * guess, hint_scale=None), max_sweeps=60).labels
