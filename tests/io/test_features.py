import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

import hyperweft as hw
from hyperweft.io.dataset import Dataset
from hyperweft.io.features import as_features, read_features

MATRIX = np.array([[0, 1.5, 2], [3, 0, 0], [4, 5, 6]])
FRAME = pd.DataFrame(MATRIX)
WRITERS = {
    "sparse.npz": lambda path: sp.save_npz(path, sp.csr_array(MATRIX)),
    "dense.npz": lambda path: np.savez(path, MATRIX),
    "dense.npy": lambda path: np.save(path, MATRIX),
    "bare.csv": lambda path: np.savetxt(path, MATRIX, delimiter=","),
    "pandas.csv": FRAME.to_csv,
    "no-index.csv": lambda path: FRAME.to_csv(path, index=False),
    "named.tsv": lambda path: FRAME[::-1].to_csv(path, sep="\t", index_label="vertex"),
    "indexed.parquet": FRAME.rename(columns=str).iloc[[2, 0, 1]].to_parquet,
}


def rows(path):
    file, edges = read_features(path), path.with_name("edges.txt")
    edges.write_text("0 1\n1 2\n")
    return file.rows_for(Dataset.load(edges, {}, n_vertices=file.declared))


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_rows(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert_array_equal(sp.csr_array(rows(tmp_path / name)).toarray(), MATRIX)


def test_categories_gaps_and_vertices_left_out(tmp_path):
    (path := tmp_path / "f.csv").write_text("vertex,size,colour\n2,,red\n0,4,blue\n9,1,red\n")
    assert_array_equal(rows(path), [[4, 0, 1], [np.nan] * 3, [np.nan, 1, 0]])


def test_an_index_sets_the_order():
    frame = FRAME.set_axis(["c", "a", "b"])
    assert_array_equal(as_features(frame, np.array(list("abc"), object)), MATRIX[[1, 2, 0]])


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (MATRIX[:2], "2 rows for 4 vertices"),
        (np.full((4, 2), np.inf), "infinite"),
        (np.ones((4, 0)), "rows and columns"),
        ("features.npz", "matrix of real numbers"),
        ({"name": list("abcd")}, "column 'name': it holds neither"),
    ],
)
def test_refusals(features, message):
    with pytest.raises(hw.InputError, match=message):
        as_features(features, np.arange(4))


def test_files_that_hold_no_features(tmp_path):
    np.savez(tmp_path / "two.npz", MATRIX, MATRIX)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    (tmp_path / "strangers.csv").write_text("vertex,x\nann,1\nbob,2\n")
    for name in ("two.npz", "objects.npy", "strangers.csv"):
        with pytest.raises(hw.FormatError, match=name):
            rows(tmp_path / name)
