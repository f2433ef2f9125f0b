"""Profiles against pandas and dense algebra, and the names that clusters get."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import hyperweft as hw
from hyperweft.metrics.community_profile import Ties
from hyperweft.metrics.names import cluster_names

CUSTOMERS = pd.read_csv(
    Path(__file__).parents[2] / "examples" / "customers.csv", index_col="customer"
)
TABLE = CUSTOMERS.drop(columns="segment").assign(
    age=CUSTOMERS.age.where(np.arange(500) % 7 > 0),
    likes=[["tea", "jam"][: 1 + i % 2] for i in range(500)],
    since=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(500) % 99, "D"),
)


@pytest.fixture(scope="module")
def result():
    return hw.cluster(TABLE, 4)


def test_every_column_by_every_cluster_and_overall(result):
    profile, groups = result.profile(), TABLE.groupby(result.labels)
    assert profile.columns.tolist() == [0, 1, 2, 3, "overall"]
    assert set(profile.index.unique("column")) == {"(size)", *TABLE.columns}
    assert set(profile.index.unique("column")[1:3]) == {"age", "basket"}
    for name in ("age", "basket"):
        for value, share in (("25%", 0.25), ("median", 0.5), ("75%", 0.75)):
            expected = [*groups[name].quantile(share), TABLE[name].quantile(share)]
            assert_allclose(profile.xs((name, value)).astype(float), expected)
    shares = pd.crosstab(TABLE.visits, result.labels, normalize="columns", margins=True)
    assert_allclose(profile.xs("visits").loc[shares.index].astype(float), shares)
    assert profile.xs(("age", "(missing)"))["overall"] == pytest.approx(TABLE.age.isna().mean())
    assert profile.xs(("likes", "jam"))["overall"] == 0.5
    assert profile.xs(("since", "median"))["overall"] == "2020-02-18"


def test_a_described_column_is_matched_by_its_index_and_comes_first(result):
    profile = result.profile(CUSTOMERS.segment.sort_values())
    shares = pd.crosstab(CUSTOMERS.segment, result.labels, normalize="columns", margins=True)
    assert profile.index[1][0] == "segment"
    assert_allclose(profile.xs("segment").loc[shares.index].astype(float), shares)


def test_names_come_from_traits_can_be_changed_and_are_saved(result, tmp_path):
    assert len(set(result.names)) == 4
    assert "high basket" in result.names[np.argmax(TABLE.basket.groupby(result.labels).median())]
    changed = result.renamed({3: "firms"})
    hw.extend(TABLE, changed).save(path := tmp_path / "m.hwm")
    assert hw.load_model(path).names == changed.names == (*result.names[:3], "firms")
    assert hw.load_model(path).renamed({0: "families"}).names[0] == "families"
    with pytest.raises(hw.InputError, match="no cluster 4"):
        result.renamed({4: "x"})


@given(
    st.lists(st.sets(st.integers(0, 7), min_size=1), min_size=1, max_size=9),
    st.lists(st.integers(-1, 2), min_size=8, max_size=8).map(np.array),
)
def test_ties_are_those_of_the_clique_expansion(edges, codes):
    h = hw.Hypergraph.from_edges(edges, np.arange(1, len(edges) + 1), range(8))
    clique = h.with_weights(h.weights / (h.edge_sizes - 1).clip(min=1)).clique_expansion().toarray()
    members = (codes == np.arange(3)[:, None]).astype(float)
    expected = (
        members @ clique @ members.T / (members @ clique.sum(axis=1))[:, None].clip(min=1e-99)
    )
    ties = Ties.of(h, codes, 3)
    assert_allclose(ties.between(np.arange(3)), expected, atol=1e-12)
    assert_allclose(ties.kept, expected.diagonal(), atol=1e-12)


def test_a_typical_member_is_not_the_one_that_is_tied_to_everyone():
    pairs = [["tea", "jam"], ["tea", "bun"], ["saw", "axe"], ["saw", "nail"], ["axe", "nail"]] * 3
    h = hw.Hypergraph.from_edges(
        [*pairs, *(["bag", x] for x in ["tea", "jam", "bun", "saw", "axe", "nail"] * 2)]
    )
    labels = np.isin(h.vertices, ["saw", "axe", "nail"]).astype(int)
    result = hw.Clustering(
        vertices=h.vertices, labels=labels, cut=1, spectrum=np.zeros(2), method="", data=h
    )
    assert result.profile().xs(("(typical members)", 1))[0] == "tea"
    assert result.names[0].startswith("tea, ")


def test_names_give_middle_ranges_by_their_numbers_and_skip_columns_that_repeat():
    weight, codes = np.arange(400) // 2, np.arange(400) // 100
    table = pd.DataFrame({"weight": weight, "length": 3 * weight + codes, "room": 500 - weight})
    names = cluster_names(hw.Hypergraph.from_table(table), codes)
    assert names == ["low weight", "weight 50 to 99", "weight 100 to 149", "high weight"]
