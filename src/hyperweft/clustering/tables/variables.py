"""From a table's columns to a mixture's variables."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from hyperweft.clustering.tables.amounts import atoms_of, scaled
from hyperweft.clustering.tables.answers import ranks_of
from hyperweft.models.cells import Amount, Nominal, Variables, values_of
from hyperweft.tables.table import EncodedTable

Weights = list[np.ndarray]
"""For each column, how many times each of its edges counts."""

NONE = np.zeros(0)


def variables_of(table: EncodedTable, weights: Weights) -> Variables:
    """One or two for each column that varies."""
    amounts, nominals, encoder = [], [], table.encoder
    for position in encoder.number_columns.tolist():
        amounts.append(Amount(position, NONE, atoms_of(np.asarray(table.cells[position]))))
        if count := len(atoms := amounts[-1].atoms):
            reading = sp.eye_array(count + 2, count + 1, format="csr")
            weight = weights[position].mean()
            nominals.append(Nominal(position, atoms, weight * reading))
    for position in (*encoder.category_columns.tolist(), *encoder.token_columns.tolist()):
        column, own = table.columns[position], weights[position]
        if column.kind == "category" and len(ranks := ranks_of(column.values)):
            amounts.append(Amount(position, ranks, NONE))
            continue
        reading = sp.diags_array(np.append(own, [0, 0]), format="csr")
        nominals.append(Nominal(position, NONE, reading))
    one, fitted = np.zeros(len(table), int), []
    for each in amounts:
        values = each.amounts(table)
        seen = values[~np.isnan(values)]
        heeded = weights[each.column].any()
        if heeded and len(seen) and seen.min() < seen.max():
            fitted.append(scaled(each, values, one))
    nominals = [each.keeping(_rows(values_of([each], table)) >= 2) for each in nominals]
    return Variables(tuple(fitted), tuple(each for each in nominals if each.reading.shape[1] > 1))


def weighted(variables: Variables, weights: Weights) -> Variables:
    """The amounts count as the heaviest does, and a lighter one is blurred until it fades."""
    own = [float(weights[each.column].mean()) for each in variables.amounts]
    most = max(own, default=1.0)
    pairs = zip(variables.amounts, own, strict=True)
    amounts = [replace(a, blur=a.blur + (most - w) ** 2 / (most * w)) for a, w in pairs]
    return Variables(tuple(amounts), variables.nominals, most)


def _rows(values: sp.csr_array) -> np.ndarray:
    return np.bincount(values.indices[values.data > 0], minlength=values.shape[1])
