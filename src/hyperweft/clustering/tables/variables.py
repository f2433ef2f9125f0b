"""From a table's columns to a mixture's variables, in which each fact is counted once."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from hyperweft.clustering.tables.amounts import atoms_of, scaled
from hyperweft.clustering.tables.answers import ranks_of
from hyperweft.models.cells import Amount, Nominal, Variables
from hyperweft.tables.table import EncodedTable

NONE = np.zeros(0)
# A column can determine another by chance, unless its values have about this many rows each.
ROWS_PER_VALUE = 10
# A column follows from another that leaves no more than this share of its entropy.
LEFT_OVER = 0.08


def variables_of(table: EncodedTable, weights: np.ndarray) -> Variables:
    """One or two for each column that varies. An edge counts `weights` times."""
    amounts, nominals, encoder = [], [], table.encoder
    for position in encoder.number_columns.tolist():
        amounts.append(Amount(position, NONE, atoms_of(np.asarray(table.cells[position]))))
        if count := len(atoms := amounts[-1].atoms):
            reading = sp.eye_array(count + 2, count + 1, format="csr")
            weight = weights[encoder.edge_columns == position].mean()
            nominals.append(Nominal(position, atoms, weight * reading))
    for position in (*encoder.category_columns.tolist(), *encoder.token_columns.tolist()):
        column, own = table.columns[position], weights[encoder.edge_columns == position]
        if column.kind == "category" and len(ranks := ranks_of(column.values)):
            amounts.append(Amount(position, ranks, NONE))
            continue
        reading = sp.diags_array(np.append(own, [0, 0]), format="csr")
        nominals.append(Nominal(position, NONE, reading))
    one, fitted = np.zeros(len(table), int), []
    for each in amounts:
        values = each.amounts(table)
        seen = values[~np.isnan(values)]
        heeded = weights[encoder.edge_columns == each.column].any()
        if heeded and len(seen) and seen.min() < seen.max():
            fitted.append(scaled(each, values, one))
    nominals = [_keeping(each, _rows(each.values(table)) >= 2) for each in nominals]
    return Variables(tuple(fitted), tuple(each for each in nominals if each.reading.shape[1] > 1))


def weighted(variables: Variables, table: EncodedTable, weights: np.ndarray) -> Variables:
    """The amounts count as the heaviest does, and a lighter one is blurred until it fades."""
    columns = table.encoder.edge_columns
    own = [float(weights[columns == each.column].mean()) for each in variables.amounts]
    most = max(own, default=1.0)
    pairs = zip(variables.amounts, own, strict=True)
    amounts = [replace(a, blur=a.blur + (most - w) ** 2 / (most * w)) for a, w in pairs]
    return Variables(tuple(amounts), variables.nominals, most)


def without_repeats(variables: Variables, table: EncodedTable) -> tuple[Variables, dict[int, int]]:
    """Also, for each column that follows from another as a country does from a city, that other.

    A single value can repeat too, as "no internet" does in each question about the internet. It
    then counts as missing but for the first time.
    """
    nominals, cells = variables.nominals, replace(variables, amounts=()).cells(table)
    held, owners = (cells.values > 0).astype(np.float32), cells.owners
    together, sizes = (held.T @ held).tocoo(), _rows(held)
    sources = _sources(together, owners, len(nominals))
    if 2 * len(sources) > len(variables.columns):  # Then their agreement is the structure.
        return variables, {}
    same = (together.data == sizes[together.row]) & (together.data == sizes[together.col])
    same &= (owners[together.row] < owners[together.col]) & (together.data >= ROWS_PER_VALUE)
    same &= ~np.isin(owners[together.row], list(sources))
    fresh = ~np.isin(np.arange(len(owners)), together.col[same]) & ~np.isin(owners, list(sources))
    kept = [_keeping(each, fresh[owners == number]) for number, each in enumerate(nominals)]
    return (
        replace(variables, nominals=tuple(each for each in kept if each.reading.shape[1] > 1)),
        {nominals[copy].column: nominals[source].column for copy, source in sources.items()},
    )


def _sources(together: sp.coo_array, owners: np.ndarray, count: int) -> dict[int, int]:
    """By Theil's uncertainty coefficient, on the rows that have both variables."""
    if not count:
        return {}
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


def _rows(values: sp.csr_array) -> np.ndarray:
    return np.bincount(values.indices[values.data > 0], minlength=values.shape[1])


def _keeping(nominal: Nominal, values: np.ndarray) -> Nominal:
    return replace(nominal, reading=nominal.reading[:, np.flatnonzero(values)])
