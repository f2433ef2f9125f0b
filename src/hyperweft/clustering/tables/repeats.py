"""Columns that only repeat another, and clusters that only restate one column."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from scipy.special import xlogy

from hyperweft.clustering.tables.dependence import TESTED_VALUES
from hyperweft.models.cells import Cells, Variables
from hyperweft.models.student_mixture import StudentMixture
from hyperweft.tables.table import EncodedTable

# A column can determine another by chance, unless its values have about this many rows each.
ROWS_PER_VALUE = 10
# A column follows from another that leaves no more than this share of its entropy.
LEFT_OVER = 0.08
# Comparing more takes memory in their square, and a repeat among so many does little harm.
MOST_NOMINALS = 500
# Clusters restate a variable if they explain this much of it, and only such a share of that without
# its help.
RESTATED, UNSUPPORTED = 0.4, 0.3


def without_repeats(variables: Variables, table: EncodedTable) -> tuple[Variables, dict[int, int]]:
    """Also, for each column that follows from another as a country does from a city, that other.

    A single value can repeat too, as "no internet" does in each question about the internet. It
    then counts as missing but for the first time.
    """
    if not 0 < len(nominals := variables.nominals) <= MOST_NOMINALS:
        return variables, {}
    cells = variables.cells(table)
    held, owners = (cells.values > 0).astype(np.float32), cells.owners
    together, sizes = (held.T @ held).tocoo(), held.sum(axis=0)
    sources = {a: nominals[b].column for a, b in _sources(together, owners).items()}
    if 2 * len(sources) >= len(variables.columns):  # Then their agreement is the structure.
        return variables, {}
    sources |= {a: variables.amounts[b].column for a, b in _bands(cells).items()}
    same = (together.data == sizes[together.row]) & (together.data == sizes[together.col])
    same &= (owners[together.row] < owners[together.col]) & (together.data >= ROWS_PER_VALUE)
    same &= ~np.isin(owners[together.row], list(sources))
    fresh = ~np.isin(np.arange(len(owners)), together.col[same]) & ~np.isin(owners, list(sources))
    kept = [each.keeping(fresh[owners == number]) for number, each in enumerate(nominals)]
    return (
        replace(variables, nominals=tuple(each for each in kept if each.reading.shape[1] > 1)),
        {nominals[copy].column: source for copy, source in sources.items()},
    )


def _sources(together: sp.coo_array, owners: np.ndarray) -> dict[int, int]:
    """By Theil's uncertainty coefficient, on the rows that have both variables."""
    members = sp.csr_array((np.ones(len(owners)), owners, np.arange(len(owners) + 1)))

    def spread(counts: sp.sparray) -> sp.sparray:
        counts = counts.astype(float)
        counts.data *= np.log(counts.data)
        return counts

    margins = members.T @ together
    rows, joint = (margins @ members).toarray(), (members.T @ spread(together) @ members).toarray()
    # Entry (a, b) is Σ n log n over the values of b.
    apart = (spread(margins) @ members).toarray()
    entropy, left = rows * np.log(rows.clip(min=1)) - apart, apart.T - joint
    follows = (left < LEFT_OVER * entropy) & (entropy > 3 * ROWS_PER_VALUE)
    follows &= (ROWS_PER_VALUE * np.bincount(owners)[:, None] <= rows) & (
        2 * rows > rows.diagonal()
    )
    np.fill_diagonal(follows, False)
    sources: dict[int, int] = {}
    for source in np.argsort(-entropy.diagonal().round(6), kind="stable").tolist():
        if source not in sources:
            copies = set(np.flatnonzero(follows[source]).tolist()) - {*sources, *sources.values()}
            sources |= dict.fromkeys(sorted(copies), source)
    return sources


def _bands(cells: Cells) -> dict[int, int]:
    """The nominal variables that are ranges of an amount, as age groups are, and that amount."""
    sources: dict[int, int] = {}
    firsts = np.flatnonzero(np.diff(cells.owners, prepend=-1))
    codes = np.full((len(firsts), len(cells)), -1)
    held = cells.values.tocoo()
    codes[cells.owners[held.col], held.row] = held.col
    counts = np.bincount(cells.owners)
    whole = (codes >= 0).all(axis=1) & (ROWS_PER_VALUE * counts <= len(cells))
    for amount in np.flatnonzero(cells.observed.all(axis=1)).tolist():
        order = np.argsort(cells.numbers[amount])
        changes = np.diff(codes[:, order]) != 0
        splits_ties = changes[:, np.diff(cells.numbers[amount, order]) == 0].any(axis=1)
        follows = whole & ~splits_ties & (changes.sum(axis=1) < counts)
        sources |= dict.fromkeys(np.flatnonzero(follows).tolist(), amount)
    return sources if len(cells) >= 5 * ROWS_PER_VALUE else {}


def restated(cells: Cells, mixture: StudentMixture, clusters: np.ndarray) -> list[int]:
    """The nominal variables that the clusters follow although the other variables hardly would."""
    scores, found = mixture.expect(cells).scores, []
    labels = clusters[scores.argmax(axis=0)]
    for variable in np.flatnonzero(np.bincount(cells.owners) <= TESTED_VALUES).tolist():
        values = cells.values[:, np.flatnonzero(cells.owners == variable)]
        if (explained := _explained(values, labels)) > RESTATED:
            others = scores - mixture.log_odds[:, cells.owners == variable] @ values.T
            if _explained(values, clusters[others.argmax(axis=0)]) < UNSUPPORTED * explained:
                found.append(variable)
    # Where most variables are like that, there are just too few to vouch for each other.
    return found if 3 * len(found) <= len(cells.blur) + cells.owners.max(initial=0) else []


def _explained(values: sp.csr_array, labels: np.ndarray) -> float:
    """The share of the values' entropy that the labels take away."""
    counts = (labels == np.unique(labels)[:, None]) @ values

    def entropy(rows: np.ndarray) -> float:
        return -xlogy(rows, rows / (rows.sum(axis=-1, keepdims=True) + 1e-9)).sum()

    return 1 - entropy(counts) / (entropy(counts.sum(axis=0)) + 1e-9) if values.nnz else 0.0
