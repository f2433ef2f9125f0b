"""Labels from which belief propagation can start where the hints do not get it going.

Each function suggests labels for one component. A suggestion is only a guess: it is kept if the
beliefs that grow from it explain the data better than those before it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hyperweft.recovery import annealing, gf2, spectral
from hyperweft.recovery.belief import NO_VERTICES, Beliefs, propagate
from hyperweft.recovery.problem import Problem
from hyperweft.recovery.signs import settle

# A suggestion must make the data e⁴ times likelier, which on pure noise is rare.
MARGIN = 4.0
# Beliefs that expect a smaller share of wrong labels end the search.
GOOD_ENOUGH = 0.05
MAX_COMPONENTS = 500


class Task(NamedTuple):
    """A component, what is believed of it so far, and its share of the pins to be searched."""

    problem: Problem
    leanings: np.ndarray
    share: float
    rng: np.random.Generator


def by_elimination(task: Task) -> Iterator[np.ndarray]:
    """If there is no noise."""
    try:
        labels = gf2.solve(task.problem, task.leanings, gf2.QUICK_SYMBOLS)
    except gf2.TooManySymbols:
        return
    if labels is not None:
        yield labels


def by_imbalance(task: Task) -> Iterator[np.ndarray]:
    """If the signs lean one way, one label is commoner: that is a weak hint for every vertex."""
    groups = task.problem.groups
    if any(abs(group.signs.sum()) > 3 * np.linalg.norm(group.signs) for group in groups):
        yield from _sharpened(task.problem, np.ones(task.problem.n_vertices))


def by_spectrum(task: Task) -> Iterator[np.ndarray]:
    for guess in spectral.guesses(task.problem, task.rng):
        yield from _sharpened(task.problem, np.sign(guess))


def by_annealing(task: Task) -> Iterator[np.ndarray]:
    """If the vertices are few. On a graph it would find nothing that the spectrum has not."""
    problem = task.problem
    if problem.n_vertices <= annealing.MAX_VERTICES and problem.groups[-1].order > 2:
        yield annealing.search(problem, task.rng, int(annealing.QUICK_WORK * task.share))


STARTS: dict[str, Callable[[Task], Iterator[np.ndarray]]] = {
    "gf2": by_elimination,
    "imbalance": by_imbalance,
    "spectral": by_spectrum,
    "annealing": by_annealing,
}


def search(
    beliefs: Beliefs, wanted: np.ndarray, names: Sequence[str], rng: np.random.Generator
) -> tuple[np.ndarray, list[str]]:
    """The labels, with better ones in the wanted components, and the starts that found any."""
    problem = beliefs.problem
    pins = np.bincount(problem.components, problem.degrees) * wanted
    pins[np.argsort(-pins, kind="stable")[MAX_COMPONENTS:]] = 0
    labels, used = beliefs.labels.copy(), set()
    for inside, part in problem.parts(pins > 0):
        before = beliefs if part is problem else propagate(part)
        task = Task(part, before.ratios, part.n_pins / pins.sum(), rng)
        if found := _best_start(task, before, names):
            labels[inside] = found[1]
            used.add(found[0])
    return labels, [name for name in names if name in used]


def _best_start(task: Task, best: Beliefs, names: Sequence[str]) -> tuple[str, np.ndarray] | None:
    problem, found = task.problem, None
    for name in names:
        exact = name == "gf2"
        # With no more edges than vertices, almost any signs can be satisfied: that shows nothing.
        if not exact and (_will_do(best) or problem.n_edges <= problem.n_vertices):
            break
        for start in STARTS[name](task):
            if exact and problem.noiseless and (start * problem.hints >= 0).all():
                return name, start
            beliefs = settle(problem, NO_VERTICES, start)
            if beliefs.credit > max(best.credit, 0) + MARGIN:
                if exact:
                    return name, start
                best, found = beliefs, (name, beliefs.labels)
                if _will_do(best):
                    break
    return found


def _will_do(beliefs: Beliefs) -> bool:
    return beliefs.doubts.mean() < GOOD_ENOUGH and (
        beliefs.plainly_right or beliefs.credit > MARGIN
    )


def _sharpened(problem: Problem, guess: np.ndarray) -> Iterator[np.ndarray]:
    """The labels that follow from taking a guess, known only up to sign, as the hints."""
    for sign in (1,) if problem.reversible.all() else (1, -1):
        yield propagate(replace(problem, hints=sign * guess, hint_scale=None), max_sweeps=60).labels
