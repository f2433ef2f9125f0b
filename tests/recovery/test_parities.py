"""What people who hold a code give to `recover`."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from codes import planar_code, random_code
from numpy.testing import assert_allclose, assert_array_equal

import hyperweft as hw

HAMMING = np.array([[1, 1, 1, 0, 1, 0, 0], [1, 1, 0, 1, 0, 1, 0], [1, 0, 1, 1, 0, 0, 1]])
EDGES = [np.flatnonzero(row).tolist() for row in HAMMING]
SIGNS, HINTS = [1, -1, 1], [1.0, -1.2, 0.7, 1.1, 2.0, 1.0, 0.9]
BITS = np.array([0, 0, 1, 0, 0, 0, 0], np.uint8)


def code(checks):
    return hw.Hypergraph.from_incidence(checks.T)


@pytest.mark.parametrize(
    "form",
    [np.array, np.ndarray.tolist, sp.csr_array, sp.csr_matrix, pd.DataFrame, np.bool_, np.float32],
)
@pytest.mark.parametrize("hints", [None, HINTS])
def test_a_check_matrix_is_not_taken_for_edges(form, hints):
    with pytest.raises(hw.InputError, match=r"check matrix.*hw\.decode"):
        hw.recover(form(HAMMING), SIGNS, hints)


@pytest.mark.parametrize(
    ("signs", "hints", "message"),
    [
        ([0, 1, 0], HINTS, "signs look like bits"),
        ([0, 0, 0], HINTS, "signs look like bits"),
        (["0", "1", "1"], HINTS, "signs look like bits"),
        (1 - 2 * BITS[:3], HINTS, "unsigned"),
        ((1 - 2 * BITS[:3]).tolist(), HINTS, "unsigned"),
        (SIGNS, BITS, "hints look like bits"),
        (SIGNS, BITS.astype(float), "hints look like bits"),
        (SIGNS, dict(enumerate(BITS)), "hints look like bits"),
        (SIGNS, pd.Series(BITS), "hints look like bits"),
        (SIGNS, 1 - 2 * BITS.astype(np.uint16), "unsigned"),
        (SIGNS, [0.1, 0.2, 0.9, 0.1, 0.3, 0.05, 0.1], "probabilities"),
    ],
)
def test_bits_are_not_taken_for_signs(signs, hints, message):
    with pytest.raises(hw.InputError, match=message):
        hw.recover(EDGES, signs, hints)


@pytest.mark.parametrize(
    "text", ["0 a b\n1 b c\n", "+1 a b\n-1 b c\n0 a\n1 b\n", "+1 1 1 0\n-1 0 1 1\n"]
)
def test_nor_in_a_file(tmp_path, text):
    (tmp_path / "seen.txt").write_text(text)
    with pytest.raises(hw.FormatError, match=r"look like (bits|a 0/1)"):
        hw.read_observations(tmp_path / "seen.txt")


def alist(matrix):
    """Columns first."""
    lists = [[np.flatnonzero(row) + 1 for row in side] for side in (matrix.T, matrix)]
    sizes = [list(map(len, side)) for side in lists]
    lines = [map(len, lists), map(max, sizes), *sizes, *lists[0], *lists[1]]
    return "\n".join(" ".join(map(str, line)) for line in lines)


@pytest.mark.parametrize("checks", [HAMMING, np.vstack([HAMMING] * 3)], ids=["few", "many"])
@pytest.mark.parametrize("checks_first", [False, True])
def test_the_hints_settle_which_way_round_an_alist_is(tmp_path, checks, checks_first):
    (path := tmp_path / "code.alist").write_text(alist(checks.T if checks_first else checks))
    (hints := tmp_path / "word.txt").write_text("\n".join(map(str, HINTS)))
    data = hw.read_observations(path, hints)
    assert_array_equal(data.members, checks.nonzero()[1])
    assert_array_equal(hw.read_alist(path, 7).incidence.toarray(), checks.T)
    hints.write_text("-1\n1\n" * 6)
    with pytest.raises(hw.FormatError, match="12 hints"):
        hw.read_observations(path, hints)


@pytest.mark.parametrize("options", [{}, {"hint_scale": 1}, {"method": "belief-propagation"}])
def test_errors_of_weight_2_in_a_surface_code(options):
    checks, logical = planar_code(5)
    pairs = [pair for pair in combinations(range(41), 2) if checks[:, pair].all(axis=1).any()]
    methods = set()
    for pair in pairs[::3]:
        error = np.isin(np.arange(41), pair)
        signs = 1 - 2 * (checks @ error % 2)
        result = hw.recover(code(checks), signs, np.full(41, 4.0), edge_noise=0, **options)
        left = (result.labels < 0) ^ error
        assert result.labels.all() and not (np.vstack([checks, logical]) @ left % 2).any()
        methods.add(result.method)
    assert "belief-propagation+elimination" in methods


@pytest.mark.parametrize("punctured", [0, 20])
def test_a_hopeless_word_meets_the_checks_and_is_called_a_failure(punctured):
    checks, rng = random_code(240, 0), np.random.default_rng(0)
    hints = 1 + 1.3 * rng.standard_normal(240)
    hints[:punctured] = 0
    result = hw.recover(code(checks), np.ones(120), hints, edge_noise=0)
    assert result.labels.all() and not (checks @ (result.labels < 0) % 2).any()
    assert result.failed and result.expected_errors > 10


def test_past_the_tableau_s_limit_peeling_meets_the_checks():
    from hyperweft.recovery.ordered_statistics import MAX_CHECKS

    edges = np.arange(2 * MAX_CHECKS + 2).reshape(-1, 2)
    signs, hints = -np.ones(len(edges)), np.ones(edges.size)
    result = hw.recover(edges, signs, hints, edge_noise=0, hint_noise=0.1)
    assert_array_equal(result.labels[edges].prod(axis=1), signs)
    assert result.failed


def test_true_ratios_give_the_true_posterior():
    hints, words = 3 * np.array(HINTS), 1 - 2 * (np.arange(128)[:, None] >> np.arange(7) & 1)
    words = words[((words < 0) @ HAMMING.T % 2 == (np.array(SIGNS) < 0)).all(axis=1)]
    chances = np.exp(words @ hints / 2)
    result = hw.recover(EDGES, SIGNS, hints, edge_noise=0, hint_scale=1)
    assert_allclose(result.confidence, chances @ (words == result.labels) / chances.sum(), 1e-6)
    for wrong in ({"hint_scale": 0}, {"hint_scale": 1, "hint_noise": 0.1}):
        with pytest.raises(hw.InputError, match="hint_scale"):
            hw.recover(EDGES, SIGNS, hints, **wrong)


@pytest.mark.parametrize("orders", [(3,), (4,), (5,), (2,), (2, 3), "bipartite"])
@pytest.mark.parametrize("noise", [0, 0.05])
def test_inverted_signs_fail(orders, noise):
    rng, n = np.random.default_rng(0), 60
    truth = rng.choice([-1, 1], n)
    if orders == "bipartite":
        edges = list(rng.integers(0, n // 2, (600, 2)) + np.array([0, n // 2]))
    else:
        edges = [rng.choice(n, rng.choice(orders), replace=False) for _ in range(900)]
    signs = [truth[edge].prod() * (-1 if rng.random() < noise else 1) for edge in edges]
    hints = np.where(rng.random(n) < 0.1, -truth, truth)
    assert not hw.recover(edges, signs, hints).failed
    result = hw.recover(edges, np.negative(signs), hints)
    assert result.failed and "inverted" in result.notes[0] and result.expected_errors > 10
