"""What holds for every verb, with its default method."""

import dataclasses
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

import hyperweft as hw

H = hw.Hypergraph
PATH = H.from_edges([[0, 1, 2], [2, 3]])
TABLE = {"colour": list("rrrrbbbb"), "shape": list("oooxxxxx"), "size": list("ssssslll")}


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame(TABLE),
        pl.DataFrame(TABLE),
        pa.table(TABLE),
        np.array(list(TABLE.values())).T,
        H.from_table(TABLE).incidence,
    ],
    ids=lambda data: type(data).__module__,
)
def test_any_kind_of_data(data):
    assert hw.cluster(data, 2, "spectral").labels.tolist() == [0] * 4 + [1] * 4
    assert hw.label(data, {0: "a", 7: "b"}, method="spread").labels.tolist() == [*"aaaabbbb"]
    assert hw.embed(data).coordinates.shape == (8, 2)


@pytest.mark.parametrize(
    ("known", "expected"),
    [
        ({0: 5, 3: 9}, np.array([5, 5, 9, 9])),
        ([True, None, None, False], np.array([True, True, False, False])),
        (np.array([1, np.nan, np.nan, 2], "f4"), np.array([1, 1, 2, 2], "f4")),
        (pd.Series(["a", None, None, "b"]), np.array([*"aabb"])),
        (pd.Series([1, None, None, 2], dtype="Int64"), np.array([1, 1, 2, 2])),
        (pd.Series(["b", "a"], index=[3, 0]), np.array([*"aabb"])),
        (pl.Series([1, None, None, 2]), np.array([1, 1, 2, 2])),
        ({0: "a", 3: 1}, np.array(["a", "a", 1, 1], object)),
    ],
)
def test_labels_are_the_users_own_values(known, expected):
    assert_array_equal(hw.label(PATH, known, method="spread").labels, expected, strict=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hw.cluster(PATH, 5), "5 clusters"),
        (lambda: hw.cluster(PATH, 0), "at least 1"),
        (lambda: hw.cluster(PATH, 2.5), "whole number"),
        (lambda: hw.cluster(PATH, 2, "best"), "method must be one of"),
        (lambda: hw.cluster(PATH, 2, "spectral", alpha=1), "no option 'alpha'"),
        (lambda: hw.cluster(PATH, 3, "spectral", rounding="sign"), "two clusters"),
        (lambda: hw.cluster(H.from_edges([]), 2), "empty"),
        (lambda: hw.cluster(sp.csr_array((3, 2)), 2), "empty"),
        (lambda: hw.cluster([[0, 1]], 2), "from_edges"),
        (lambda: hw.embed(PATH, 4), "4 dimensions"),
        (lambda: hw.spectrum(PATH, 2, "other"), "laplacian must be one of"),
        (lambda: hw.spectrum(H.from_edges([[0], [1]]), 1, "saito"), "the data has 0"),
        (lambda: hw.label(PATH, {}), "no label is known"),
        (lambda: hw.label(PATH, [None] * 4), "no label is known"),
        (lambda: hw.label(PATH, [1, 2]), "2 rows for 4 vertices"),
        (lambda: hw.label(PATH, {9: "a"}), "no vertex 9"),
        (lambda: hw.label(PATH, {0: "a"}, method="spread", alpha=1), "below 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(hw.InputError, match=message):
        call()


def test_results_are_frozen_and_repeatable_and_progress_is_told(capsys):
    h, stages = hw.generators.planted_partition(900, 3_000, 3).hypergraph, []
    with hw.on_progress(lambda *event: stages.append(event)):
        result = hw.cluster(h, 3)
    assert_array_equal(result.labels, hw.cluster(h, 3).labels)
    assert stages and all(0 <= fraction <= 1 for _, fraction in stages)
    assert capsys.readouterr() == ("", "")
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.labels = None


@pytest.mark.parametrize("kind", ["zhou", "clique"])
def test_one_huge_edge_takes_memory_in_proportion_to_its_pins(kind):
    h = H.from_edges([np.arange(200_000)])
    tracemalloc.start()
    try:
        assert hw.cluster(h, 2, "spectral", laplacian=kind).n_clusters == 2
        assert hw.embed(h, 2, kind).eigenvalues == pytest.approx([1, 1], abs=1e-4)
        assert hw.label(h, {0: "a", 1: "b"}, method="spread", laplacian=kind).reached.all()
        assert tracemalloc.get_traced_memory()[1] < 600 * h.n_pins
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", ["p-spectral", "total-variation", "range"])
def test_listing_an_edge_twice_is_doubling_its_weight(method):
    edges = np.random.default_rng(0).integers(20, size=(40, 3)).tolist()
    twice = hw.Hypergraph.from_edges(edges + edges[:9])
    once = hw.Hypergraph.from_edges(edges, [2] * 9 + [1] * 31)
    if method == "range":
        first, second = (hw.label(h, {0: "a", 1: "b"}, method=method).scores for h in (twice, once))
    else:
        first, second = (hw.cluster(h, 3, method).labels for h in (twice, once))
    assert np.array_equal(first, second)


def test_spectral_invents_no_clusters():
    chains = hw.Hypergraph.from_edges([[b + i, b + i + 1] for b in (0, 10, 20) for i in range(9)])
    assert hw.cluster(chains, method="spectral").n_clusters == 3
    assert hw.cluster(hw.Hypergraph.from_edges([range(40)]), method="spectral").n_clusters == 1


def test_as_many_clusters_as_edges():
    assert hw.cluster(hw.Hypergraph.from_edges([[0, 1], [1, 2]]), 2).n_clusters == 2


@pytest.mark.parametrize("labels", ["aabbb", "bbbaaaaaa", "a" * 11 + "b" * 9])
def test_with_no_evidence_the_commonest_label_is_a_guess(labels):
    result = hw.label(hw.Hypergraph.from_edges([range(100)]), dict(enumerate(labels)))
    assert result.labels[-1] == max("ab", key=labels.count)
    assert result.confidence[-1] < 0.8
