"""The search on one sample of a table's rows, from its columns to fitted models and a verdict."""

from dataclasses import dataclass, replace

import numpy as np

from hyperweft.basics.progress import report
from hyperweft.clustering.tables.amounts import scaled
from hyperweft.clustering.tables.gaps import DEEP, groups_of
from hyperweft.clustering.tables.relevance import Relevance
from hyperweft.clustering.tables.repeats import restated, without_repeats
from hyperweft.clustering.tables.resampling import Resampled
from hyperweft.clustering.tables.search import SCORE, Descent, completed, enough_components, pilots
from hyperweft.clustering.tables.selection import Choice, select
from hyperweft.clustering.tables.variables import Weights, variables_of, weighted
from hyperweft.core.results.clustering import Verdict
from hyperweft.models.cells import Variables
from hyperweft.models.student_mixture import TIED_DIAGONAL
from hyperweft.tables.table import EncodedTable

# With fewer rows, no test can tell which columns matter, or that none does.
ENOUGH_TO_TELL = 50
# Clusters must save this many nats to count as more than chance there.
LEAST_SAVING = 2.0
MOST_SET_ASIDE = 3
# The variables are chosen again while the pilot's clusters vouch for this many times as many.
MOST_REVISIONS, GROWTH = 4, 1.3
STAGE = "Fitting mixtures"


@dataclass(frozen=True, eq=False)
class Segmentation:
    """What the search found. Columns are known by their positions in the table.

    Attributes:
        choice: `None` for one cluster.
        repeats: For each column that follows from another, that other.
        set_aside: The columns that clusters only restated.
    """

    variables: Variables
    choice: Choice | None
    verdict: Verdict | None
    repeats: dict[int, int]
    set_aside: tuple[int, ...] = ()


def segmentation(
    table: EncodedTable, weights: Weights, k: int | None, rng: np.random.Generator
) -> Segmentation:
    every, few = variables_of(table, weights), len(table) < ENOUGH_TO_TELL
    variables, repeats = without_repeats(every, table)
    relevance = Relevance(variables.cells(table), variables.columns)
    telling = relevance.telling(rng)
    telling |= few and not telling.any()
    if k == 1 or len(table) < 4 or not telling.any():
        chosen = weighted(variables, weights)
        choice = _arbitrary(chosen, table, k, rng) if k and k > 1 and len(chosen.columns) else None
        return Segmentation(chosen, choice, None if few or k == 1 else "none", repeats)

    def piloted(allowed: np.ndarray) -> tuple[Variables, list[Descent], int]:
        """A first fit says which other variables belong, and what transforms suit the amounts."""
        kept = telling & allowed
        chosen = weighted(variables.keeping(kept), weights)
        top = max(enough_components(chosen.cells(table), rng), 3 * (k or 0) // 2)
        descents = pilots(chosen.cells(table), top, rng)
        for _ in range(MOST_REVISIONS):
            labels = max((each.best for each in descents), key=SCORE).labels
            before, kept = kept.sum(), (telling | relevance.told_by(labels)) & allowed
            better = weighted(_rescaled(variables.keeping(kept), every, table, labels), weights)
            if _differ(better, chosen):
                chosen, descents = better, pilots(better.cells(table), top, rng)
            if kept.sum() < GROWTH * before:
                break
        return chosen, descents, top

    set_aside: list[int] = []
    while True:
        chosen, descents, top = piloted(~np.isin(variables.columns, set_aside))
        report(STAGE, 0.3)
        choice = select(completed(descents, top, k, rng), k, rng)
        report(STAGE, 0.9)
        lone = restated(descents[0].cells, choice.chosen.fit.model, choice.chosen.clusters)
        columns = [chosen.nominals[each].column for each in lone]
        rest = telling & ~np.isin(variables.columns, set_aside + columns)
        if few or not columns or not rest.any() or len(set_aside) >= MOST_SET_ASIDE:
            break
        set_aside += columns
    if few and not choice.parted and max(choice.savings.values()) <= LEAST_SAVING:
        return Segmentation(chosen, choice if k else None, None, repeats)
    verdict: Verdict | None = "groups" if choice.parted else None if few else "continuum"
    return Segmentation(chosen, choice, verdict, repeats, tuple(set_aside))


def looked_at_again(
    found: Segmentation, table: EncodedTable, rng: np.random.Generator
) -> Segmentation:
    """A cluster may have had too few rows in the sample to show a gap, and have enough here."""
    choice = found.choice
    if found.verdict != "continuum" or choice is None or len(table) <= len(choice.chosen.labels):
        return found
    if np.bincount(choice.chosen.labels).min() >= ENOUGH_TO_TELL:
        return found
    parts = (
        int(groups_of(found.variables.cells(table), choice.chosen.fit.model, rng, DEEP).max()) + 1
    )
    return (
        replace(found, choice=replace(choice, parts=parts), verdict="groups")
        if parts > 1
        else found
    )


def _rescaled(
    variables: Variables, every: Variables, table: EncodedTable, labels: np.ndarray
) -> Variables:
    """With transforms that suit these clusters. Each amount brings its atoms, idle or not."""
    amounts = tuple(scaled(each, each.amounts(table), labels) for each in variables.amounts)
    columns = {each.column for each in amounts}
    nominals = [each for each in variables.nominals if each.column not in columns]
    atoms = [each for each in every.nominals if each.column in columns]
    return Variables(amounts, (*nominals, *atoms))


def _differ(these: Variables, those: Variables) -> bool:
    return not np.array_equal(these.columns, those.columns) or any(
        a.curved != b.curved or not 1 / 2 < a.bend / b.bend < 2 or a.blur < b.blur / 2
        for a, b in zip(these.amounts, those.amounts, strict=True)
    )


def _arbitrary(
    variables: Variables, table: EncodedTable, k: int, rng: np.random.Generator
) -> Choice:
    """Compact clusters, for a user who asks for k of them in a table that has none."""
    runs = Resampled(Descent.of(variables.cells(table), TIED_DIAGONAL, 0.0, k, rng), k, rng)
    division = runs.cut(k)
    return Choice(division, (division,), 0, {k: runs.savings[max(runs.savings)]})
