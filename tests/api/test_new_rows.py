import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import hyperweft as hw
from hyperweft import extend
from hyperweft.operators.extension import RIDGE, EdgeVotes
from hyperweft.tables.table import EncodedTable


def planted(rows, seed):
    """Three classes, of which one is small."""
    rng = np.random.default_rng(seed)
    classes = rng.choice(3, rows, p=[0.6, 0.3, 0.1])
    columns = {"x": 4 * classes + rng.normal(size=rows)}
    for name in "abcd":
        codes = np.where(rng.random(rows) < 0.85, classes, rng.integers(0, 3, rows))
        columns[name] = np.array(["low", "mid", "top"])[codes]
    return pd.DataFrame(columns), classes


OLD, OLD_CLASSES = planted(200, 0)
NEW, NEW_CLASSES = planted(200, 1)
H = hw.Hypergraph.from_table(OLD)
KNOWN = {row: "pqr"[OLD_CLASSES[row]] for row in range(40)}
STRANGER = pd.DataFrame({"x": [np.nan], **{name: ["new"] for name in "abcd"}})


@pytest.mark.parametrize("method", ["auto", "spectral"])
def test_clusters(method):
    result = hw.cluster(H, 3, method)
    extension = pickle.loads(pickle.dumps(extend(H, result)))
    np.testing.assert_array_equal(extension(OLD).labels, result.labels)
    assert np.mean(extension(NEW).labels == NEW_CLASSES) > 0.93
    stranger = extension(STRANGER)
    assert (stranger.labels[0], stranger.reached[0], stranger.confidence[0]) == (-1, False, 0)


@pytest.mark.parametrize("method", ["auto", "spread"])
def test_labels(method):
    extension = pickle.loads(pickle.dumps(extend(H, hw.label(H, KNOWN, method=method))))
    new = extension(NEW)
    assert np.mean(new.labels == np.array(list("pqr"))[NEW_CLASSES]) > 0.93
    np.testing.assert_allclose(new.probabilities.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(extension(NEW[5:6]).probabilities, new.probabilities[5:6], atol=1e-6)
    assert extension(pd.concat([NEW[:1], STRANGER])).labels.tolist() == [new.labels[0], None]


def test_the_default_methods_score_new_rows_with_their_own_models():
    for result in (hw.cluster(H, 3), hw.label(H, KNOWN)):
        expected = result.model.predict(EncodedTable.of(NEW, H.table.encoder))
        np.testing.assert_allclose(extend(H, result)(NEW).probabilities, expected[:, :3])


@pytest.mark.parametrize("laplacian", ["zhou", "saito", "clique"])
def test_old_rows_get_their_own_coordinates_again(laplacian):
    result = hw.embed(H, 3, laplacian)
    extension = extend(H, result)
    np.testing.assert_allclose(extension(OLD).coordinates, result.coordinates, atol=1e-5)
    assert not extension(STRANGER).coordinates.any()


def test_votes_are_kernel_ridge_regression(each_backend):
    codes = np.where(np.arange(200) < 190, OLD_CLASSES, -1)
    votes = EdgeVotes.fit(H, codes, 3)
    old, new = H.incidence.toarray()[:190], EncodedTable.of(NEW, H.table.encoder)
    roots, couplings = np.sqrt(H.degrees[:190, None]), H.weights / H.edge_sizes
    kernel = (old / roots * couplings) @ (old / roots).T
    duals = np.linalg.solve(kernel + RIDGE * np.eye(190), np.eye(3)[codes[:190]] * roots)
    expected = ((new.incidence().toarray() * couplings) @ (old / roots).T @ duals).clip(min=0)
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(votes.predict(new), expected, atol=0.01)


def test_new_vertices_of_an_incidence_matrix():
    matrix = sp.csr_array(np.kron(np.eye(2), np.ones((4, 2))))
    extension = extend(matrix, hw.label(matrix, {0: "a", 4: "b"}, method="spread"))
    new = sp.csr_array([[0, 0, 0, 5], [1, 0, 0, 0], [0, 0, 0, 0]])
    assert extension(new).labels.tolist() == ["b", "a", None]
    with pytest.raises(hw.InputError, match="4 columns"):
        extension(new[:, :3])


def test_a_result_must_belong_to_the_data():
    result = hw.embed(H)
    with pytest.raises(hw.InputError, match="other vertices"):
        extend(H, replace(result, vertices=result.vertices[1:]))
    with pytest.raises(hw.InputError, match="must be a table"):
        extend(H, result)(H.incidence)


def test_old_rows_keep_a_cluster_that_the_model_would_not_give_them():
    result = hw.cluster(H, 3)
    labels = result.labels.copy()
    labels[:5] = (labels[:5] + 1) % 3
    model = extend(H, replace(result, labels=labels))
    np.testing.assert_array_equal(model(OLD).labels, labels)
    nearby = OLD[:5].assign(x=OLD["x"][:5] + 1e-9)
    np.testing.assert_array_equal(model(nearby).labels, result.labels[:5])


def test_new_vertices_of_an_edge_list_take_the_mean_of_their_edges_means():
    old = hw.Hypergraph.from_edges([["a", "b"], ["b", "c"], ["c", "d"], ["d", "e"]])
    new = hw.Hypergraph.from_edges([["a", "b", "x"], ["e", "x", "y"], ["x", "z"]], [3, 1, 5])
    result = hw.embed(old)
    a, b, _, _, e = result.coordinates
    expected = [a, b, e, (3 * (a + b) / 2 + e) / 4, e, 0 * e]
    np.testing.assert_allclose(extend(old, result)(new).coordinates, expected)
    labelled = hw.label(old, {"a": 1, "c": 2, "e": 3}, method="spread")
    again = extend(old, labelled)(old)
    assert again.labels.tolist() == labelled.labels.tolist()
    np.testing.assert_allclose(again.confidence, labelled.confidence)
    np.testing.assert_allclose(again.probabilities.sum(axis=1), 1)


def test_a_row_far_from_every_cluster_is_unfamiliar_and_others_are_unaffected(tmp_path):
    result = hw.cluster(H)
    extend(H, result).save(tmp_path / "model.hwm")
    model = hw.load_model(tmp_path / "model.hwm")
    usual = model(NEW)
    assert usual.unfamiliar.mean() < 0.02
    assert (usual.confidence == usual.probabilities.max(axis=1))[~usual.unfamiliar].all()
    assert model(NEW.assign(a=None, b=None)).unfamiliar.mean() < 0.02
    for x in (20, 1e12):
        far = model(NEW.assign(x=x))
        assert far.unfamiliar.all()
        assert far.reached.all()
        assert far.confidence.max() < 0.5


def test_a_row_filled_only_in_a_column_that_was_left_out_has_no_cluster():
    old = OLD.assign(region=np.random.default_rng(2).choice(["north", "south"], len(OLD)))
    old.loc[0, list(OLD)] = None
    h = hw.Hypergraph.from_table(old)
    result = hw.cluster(h)
    assert np.flatnonzero(result.labels < 0).tolist() == [0]
    assert "Left unassigned: 1 row with no cell in a column that counts." in result.notes
    new = extend(h, result)(pd.concat([old[:1].assign(region="north"), old[:2]]))
    assert new.labels.tolist() == [-1, -1, result.labels[1]]
    assert not new.unfamiliar[:2].any()
