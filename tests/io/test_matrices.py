import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from samples import put, structure

import hyperweft as hw

BANNER = "%%MatrixMarket matrix coordinate real general\n"
DENSE = np.array([[1.0, 0], [2, 3], [0, 0]])


@pytest.mark.parametrize("name", ["karate", "lp_afiro", "west0067"])
def test_public_matrices_come_back_whole(shared, tmp_path, name):
    path = shared / f"data/formats/mtx/{name}.mtx"
    hw.write(hw.read(path, shape="baskets"), tmp_path / "m.mtx")
    assert (
        scipy.io.mmread(path, spmatrix=False) != scipy.io.mmread(tmp_path / "m.mtx", spmatrix=False)
    ).nnz == 0


def test_entries_are_weights_of_edges_or_else_of_pins(tmp_path):
    alike = hw.read(put(tmp_path, "a.mtx", BANNER + "2 2 4\n1 1 3\n2 1 3\n1 2 0\n2 2 5"))
    assert (alike.weights.tolist(), alike.n_pins, alike.is_plain) == ([3, 5], 3, True)
    scipy.io.mmwrite(tmp_path / "b.mtx", DENSE)
    assert hw.read(tmp_path / "b.mtx").pin_attributes["weight"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 3\n", "cannot be read as Matrix Market"),
        (BANNER + "2 2 1\n3 1 1\n", "Line 3"),
        (BANNER + "2 2 2\n1 1 1\n", "cannot be read"),
        (BANNER + "2 2 1\n1 1 2,5\n", "line 3: .* decimals with a point"),
        (BANNER + "1000000000000 1 0\n", "over the limit"),
        (BANNER + "2 2 1000000000000\n", "too short"),
        (BANNER.replace("real", "complex") + "1 1 1\n1 1 1 1\n", "real numbers"),
    ],
)
def test_faults_in_matrix_market(tmp_path, text, message):
    with pytest.raises(hw.FormatError, match=message):
        hw.read(put(tmp_path, "m.mtx", text))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_what_scipy_saves(tmp_path, layout):
    sp.save_npz(tmp_path / "m.npz", sp.csr_array(DENSE).asformat(layout))
    expected = hw.Hypergraph.from_incidence(sp.csr_array(DENSE), pin_weights=True)
    assert structure(hw.read(tmp_path / "m.npz")) == structure(expected)


def test_scipy_loads_what_we_save(tmp_path):
    h = hw.Hypergraph.from_edges({"e": ["a", 1], 2: [1]}, weights=[0, -2])
    hw.write(h, tmp_path / "m.npz")
    assert (sp.load_npz(tmp_path / "m.npz") != h.incidence).nnz == 0
    back = hw.read(tmp_path / "m.npz")
    assert (back.vertices.tolist(), back.edges.tolist()) == (["a", 1], ["e", 2])
    assert back.weights.tolist() == [0, -2]


@pytest.mark.parametrize(
    "change",
    [
        {"indices": [0, 9]},
        {"indices": [0, -1]},
        {"indptr": [0, 9, 0], "indices": np.zeros(0, int), "data": []},
        {"shape": [2, 10**12]},
        {"data": np.array([1, None])},
        {"hyperweft1_vertices": [1, 1]},
        {"hyperweft1_pin_weights": [1]},
        {"format": "lil"},
    ],
)
def test_malformed_npz_is_refused(tmp_path, change):
    sound = {
        "format": "csr",
        "shape": [2, 2],
        "indptr": [0, 1, 2],
        "indices": [0, 1],
        "data": [1, 1],
    }
    np.savez(tmp_path / "m.npz", **sound)
    assert hw.read(tmp_path / "m.npz").n_pins == 2
    np.savez(tmp_path / "m.npz", **sound | change)
    with pytest.raises(hw.FormatError):
        hw.read(tmp_path / "m.npz")


@pytest.mark.parametrize("symmetry", ["symmetric", "general"])
def test_a_symmetric_matrix_is_a_graph(tmp_path, symmetry):
    laplacian = sp.coo_array([[2.0, -2, 0, 0], [-2, 5, -3, 0], [0, -3, 3, 0], [0, 0, 0, 1]])
    scipy.io.mmwrite(path := tmp_path / "m.mtx", laplacian, symmetry=symmetry)
    h = hw.read(path)
    assert h.clique_expansion().toarray().tolist() == (-laplacian.toarray()).clip(0).tolist()
    hw.write(hw.Hypergraph.from_edges([[0, 1], [0, 1]]), path)
    assert hw.read(path).n_edges == 2


def test_an_entry_is_read_whole_or_refused(tmp_path):
    assert hw.read(put(tmp_path, "m.mtx", BANNER + "2 1 1\n1 1 1.5D+02\n")).weights == [150]
    with pytest.raises(hw.FormatError, match="line 3: '1 1 1e3'"):
        hw.read(put(tmp_path, "m.mtx", BANNER.replace("real", "integer") + "2 1 1\n1 1 1e3\n"))
