"""The papers' data sets, read as the papers read them."""

import pandas as pd
import pytest
import scipy.io

import hyperweft as hw

# File, class column, and other columns to leave out.
TABLES = {
    "mushroom": ("agaricus-lepiota.data", 0, [11]),
    "cancer": ("breast-cancer-wisconsin.data", 10, [0]),
    "chess": ("kr-vs-kp.data", 36, []),
    "congress": ("house-votes-84.data", 0, []),
    "zoo": ("zoo.data", 17, [0]),
    "nursery": ("nursery.data", 8, []),
}


def load(shared, name):
    folder = shared / "data/tables"
    if name == "20news":
        content = scipy.io.loadmat(folder / "20news_w100.mat")
        return hw.Hypergraph.from_incidence(content["documents"].T), content["newsgroups"].ravel()
    file, target, others = TABLES[name]
    frame = pd.read_csv(folder / file, header=None, dtype=str)
    h = hw.Hypergraph.from_table(frame, ignore=[target, *others], columns="category")
    return h, frame[target]


@pytest.mark.parametrize(
    ("name", "counts", "second"),
    [
        ("mushroom", (8124, 112, 170604), (0.670035, 0.670274, 0.822606)),
        ("cancer", (699, 90, 6291), (0.281438, 0.285648, 0.490648)),
        ("chess", (3196, 73, 115056), (0.897560, 0.898083, 0.949846)),
        ("congress", (435, 48, 6960), (0.527783, 0.531396, 0.541264)),
        ("zoo", (101, 36, 1616), (0.674470, 0.687106, 0.782220)),
        ("20news", (16242, 100, 65451), (0.353982, 0.354511, 0.454499)),
    ],
)
def test_counts_and_eigenvalues(shared, each_backend, name, counts, second):
    h, _ = load(shared, name)
    assert (h.n_vertices, h.n_edges, h.n_pins) == counts
    found = [hw.spectrum(h, 2, kind).eigenvalues[1] for kind in ("zhou", "saito", "clique")]
    assert found == pytest.approx(second, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "kind", "rounding", "error", "slack"),
    [
        ("mushroom", "zhou", "sign", 0.110, 0.001),
        ("mushroom", "zhou", "raw-kmeans", 0.163, 0.003),
        ("mushroom", "zhou", "threshold", 0.3225, 0.001),
        ("cancer", "zhou", "raw-kmeans", 0.0300, 0.0001),
        ("cancer", "saito", "raw-kmeans", 0.0286, 0.0001),
        ("chess", "zhou", "raw-kmeans", 0.49, 0.015),
        ("congress", "zhou", "raw-kmeans", 0.1241, 0.0001),
        ("congress", "saito", "raw-kmeans", 0.1241, 0.0001),
        ("zoo", "zhou", "raw-kmeans", 0.30, 0.04),
        ("20news", "zhou", "raw-kmeans", 0.331, 0.002),
    ],
)
def test_errors(shared, name, kind, rounding, error, slack):
    h, truth = load(shared, name)
    result = hw.cluster(h, len(set(truth)), "spectral", laplacian=kind, rounding=rounding)
    assert hw.metrics.matching_error(truth, result.labels) == pytest.approx(error, abs=slack)


def test_a_full_factorial_design_has_no_best_split(shared):
    assert "arbitrary" in hw.cluster(load(shared, "nursery")[0], 5, "spectral").notes[-1]


def test_a_circuit_with_small_gaps(shared):
    from scipy.sparse import diags_array, eye_array
    from scipy.sparse.linalg import eigsh

    lines = (shared / "data/formats/hmetis/ibm01.hgr").read_text().splitlines()[1:]
    h = hw.Hypergraph.from_edges([list(map(int, line.split())) for line in lines])
    half = diags_array(h.degrees**-0.5) @ h.incidence @ diags_array(h.edge_sizes**-0.5)
    matrix = (eye_array(h.n_vertices) - half @ half.T).tocsc()
    expected = sorted(eigsh(matrix, 5, sigma=-0.01)[0])
    assert hw.spectrum(h, 5).eigenvalues == pytest.approx(expected, abs=1e-10)
