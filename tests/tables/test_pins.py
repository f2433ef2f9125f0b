"""What a table says of its pins without listing them, against the listed ones."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import hyperweft as hw
from hyperweft.tables import anchors, table


def mixed(rows: int) -> dict[str, np.ndarray]:
    """Two halves that share no category, and some rows that are wholly empty."""
    rng = np.random.default_rng(0)
    half, empty = np.arange(rows) % 2, rng.random(rows) < 0.05
    return {
        "size": np.where(empty | (rng.random(rows) < 0.1), np.nan, rng.normal(9 * half)),
        "town": np.where(
            empty, "", np.array(list("abcdef"))[3 * half + rng.integers(3, size=rows)]
        ),
        "likes": np.where(empty, "", np.array(["p|q", "q|p", "r", "r|s"])[2 * half + (half > 2)]),
    }


@pytest.mark.parametrize("ignore", [(), ("size",)])
def test_counts_and_components_agree_with_the_incidence(ignore, monkeypatch):
    whole = hw.Hypergraph.from_table(mixed(400), ignore=ignore).incidence.toarray()
    monkeypatch.setattr(table, "RUN_ROWS", 64)
    h = hw.Hypergraph.from_table(mixed(400), ignore=ignore)
    own = whole[:, ~h.table.encoder.edges_of_kind("neighbours")]
    assert h.n_pins == whole.sum()
    assert np.array_equal(h.memberships, whole.sum(axis=1))
    assert np.array_equal(h.table.edge_sizes, own.sum(axis=0))
    for count in (3, 300):
        classes = np.arange(400) % (count + 1) - 1
        expected = (classes == np.arange(count)[:, None]) @ own
        assert np.array_equal(h.table.counts(classes, count).toarray(), expected)
    ours, (count, theirs) = h.components(), connected_components(whole @ whole.T)
    assert len(set(zip(ours, theirs, strict=True))) == count == ours.max() + 1
    assert np.array_equal(h.incidence.toarray(), whole)


def test_the_mixture_searches_for_no_neighbours_until_its_cut_is_read(monkeypatch):
    searches, search = [], anchors.nearest_among
    monkeypatch.setattr(anchors, "nearest_among", lambda *a: searches.append(1) or search(*a))
    result = hw.cluster(hw.Hypergraph.from_table(mixed(300)))
    assert repr(result) and result.names and not searches
    assert result.ncut == pytest.approx(hw.metrics.ncut(result.data, result.labels))
    assert len(searches) == 1
