from itertools import combinations, product

import numpy as np
import pytest
import scipy.sparse as sp
from codes import planar_code, random_code
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import hyperweft as hw

HAMMING = np.array([[1, 1, 1, 0, 1, 0, 0], [1, 1, 0, 1, 0, 1, 0], [1, 0, 1, 1, 0, 0, 1]])


def every_word(length):
    return np.array(list(product((0, 1), repeat=length)))


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 9))
def test_a_syndrome_is_met_if_and_only_if_some_error_causes_it(seed, n_checks, n_bits):
    rng = np.random.default_rng(seed)
    checks = rng.random((n_checks, n_bits)) < 0.4
    priors = rng.choice([0, 0.01, 0.1, 0.3, 0.5, 0.9, 1], n_bits)
    words, syndromes = every_word(n_bits), every_word(n_checks)
    possible = words[np.where(words, priors, 1 - priors).all(axis=1)]
    caused = set(map(tuple, (possible @ checks.T % 2).tolist()))
    result = hw.decode(checks, syndromes, priors)
    assert result.met.tolist() == [tuple(each) in caused for each in syndromes.tolist()]
    assert_array_equal((result.errors @ checks.T % 2 == syndromes).all(axis=1), result.met)
    assert np.where(result.errors, priors, 1 - priors).all()
    assert_array_equal(result.errors[~result.met], np.tile(priors > 0.5, ((~result.met).sum(), 1)))
    assert result.converged == (not result.notes) == result.met.all()


def test_errors_are_nearly_always_the_likeliest():
    """Dense checks stall the beliefs, so this rests on elimination."""
    rng, words, best, found, eliminated = np.random.default_rng(0), every_word(14), [], [], []
    for _ in range(10):
        checks, priors = 1 * (rng.random((7, 14)) < 0.5), rng.uniform(0.02, 0.3, 14)
        weights, caused = np.log(1 / priors - 1), words @ checks.T % 2
        order = np.argsort(words @ weights)
        syndromes, firsts = np.unique(caused[order], axis=0, return_index=True)
        result = hw.decode(checks, syndromes, priors)
        best += list(words[order[firsts]] @ weights)
        found += list(result.errors @ weights)
        eliminated += list(result.eliminated)
    assert np.mean(eliminated) > 0.3
    assert np.isclose(found, best).mean() > 0.9


def test_a_distance_5_surface_code_corrects_every_error_of_weight_2():
    checks, logical = planar_code(5)
    errors = np.eye(checks.shape[1], dtype=int)[list(combinations(range(checks.shape[1]), 2))].sum(
        1
    )
    result = hw.decode(checks, errors @ checks.T % 2, 0.02)
    assert result.met.all() and result.eliminated.any()
    assert_array_equal(result.flips(logical), errors @ logical.T % 2)


@pytest.fixture(scope="module")
def frames():
    checks = random_code(240, 0)
    errors = 1 * (np.random.default_rng(0).random((300, 240)) < 0.055)
    return checks, errors, errors @ checks.T % 2


def test_an_answer_depends_on_no_other_row_and_on_no_thread(frames, monkeypatch):
    checks, errors, syndromes = frames
    with hw.use_threads(1):
        whole = hw.decode(checks, syndromes, 0.055)
    assert 0.85 < (whole.errors == errors).all(axis=1).mean() < 1
    monkeypatch.setattr("hyperweft.recovery.syndromes.ROUND_PINS", 1)
    for threads in (3, 7):
        with hw.use_threads(threads):
            assert_array_equal(hw.decode(checks, syndromes[::-1], 0.055).errors[::-1], whole.errors)
    for row in (0, *np.flatnonzero(whole.eliminated)[:3]):
        alone = hw.decode(checks, syndromes[row], 0.055)
        assert_array_equal(alone.errors, whole.errors[row], strict=True)
        assert alone.met.shape == () and alone.met
        assert_array_equal(alone.flips(checks), syndromes[row])


def test_checks_that_are_changed_between_calls_are_read_again():
    checks = sp.csr_array(np.eye(2, dtype=np.uint8))
    assert hw.decode(checks, [1, 0], 0.1).errors.tolist() == [1, 0]
    checks.indices[:] = 1, 0
    assert hw.decode(checks, [1, 0], 0.1).errors.tolist() == [0, 1]


def test_without_elimination_hard_rows_are_given_up(frames):
    checks, _, syndromes = frames
    result = hw.decode(checks, syndromes, 0.055, eliminate=False, max_sweeps=3)
    assert 0 < result.met.mean() < 1 and not result.eliminated.any() and result.iterations == 3
    assert_array_equal((result.errors @ checks.T % 2 == syndromes).all(axis=1), result.met)
    assert "alone did not meet" in result.notes[0]


def test_each_row_may_have_its_own_priors():
    rng, checks = np.random.default_rng(0), random_code(240, 0)
    erased = rng.random((50, 240)) < 0.36
    errors = erased * rng.integers(0, 2, erased.shape)
    result = hw.decode(checks, errors @ checks.T % 2, erased / 2)
    assert result.met.all() and not result.errors[~erased].any()
    assert (result.errors == errors).all(axis=1).mean() > 0.9


def test_elimination_in_a_large_code_takes_in_only_the_checks_nearby():
    from hyperweft.recovery.ordered_statistics import MAX_CHECKS

    # In each check two bits tie, so that the beliefs can never choose.
    count = MAX_CHECKS + 100
    checks = sp.kron(sp.eye_array(count), [[1, 1]])
    result = hw.decode(checks, [np.arange(count) % 1000 == 0, np.ones(count)], 0.1, max_sweeps=2)
    assert result.met.tolist() == [True, False] and result.errors[0].sum() == 17
    assert "Gave up on 1 syndrome" in result.notes[0]


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        sp.coo_array,
        sp.csc_matrix,
        lambda a: a.astype(bool),
        lambda a: a.astype(">f4"),
        lambda a: np.broadcast_to(a.astype(np.uint8), a.shape),
    ],
)
def test_forms_of_input(form):
    assert_array_equal(hw.decode(form(HAMMING), form(HAMMING.T), 0.05).errors, np.eye(7))


def test_a_hypergraph_and_no_syndromes():
    code = hw.Hypergraph.from_incidence(HAMMING.T)
    assert hw.decode(code, HAMMING.T, 0.05).to_frame()["weight"].tolist() == [1] * 7
    assert hw.decode(code, np.zeros((0, 3)), 0.05).errors.shape == (0, 7)


@pytest.mark.parametrize(
    ("checks", "syndromes", "priors", "message"),
    [
        (2 * HAMMING, [0, 0, 1], 0.1, "checks must hold only 0 and 1, not 2"),
        (sp.coo_array(([1, 1], ([0, 0], [0, 0]))), [1], 0.1, "only 0 and 1, not 2"),
        ([1, 0, 1], [1], 0.1, "checks must be a matrix"),
        ([[1, 0], [1]], [1, 0], 0.1, "rows of checks differ in length"),
        (np.zeros((0, 3)), [], 0.1, "a row and a column"),
        ("code.alist", [1], 0.1, "array of numbers, not of str"),
        (HAMMING, [1, -1, 1], 0.1, "give signs < 0"),
        (HAMMING, [1, np.nan, 1], 0.1, "not nan"),
        (HAMMING, np.array([1, 255, 1], np.uint8), 0.1, "not 255"),
        (HAMMING, [0] * 7, 0.1, "for received words"),
        (HAMMING, np.zeros((3, 5)), 0.1, "they may need transposing"),
        (HAMMING, 1, 0.1, "each of the 3 checks"),
        (HAMMING, [0, 0, 1], [0.1] * 3, "each of the 7 bits"),
        (HAMMING, [0, 0, 1], 2.2, "not 2.2; for a log-likelihood ratio"),
        (HAMMING, [0, 0, 1], np.nan, "not nan"),
        (HAMMING, [0, 0, 1], None, "array of numbers"),
    ],
)
def test_mistakes(checks, syndromes, priors, message):
    with pytest.raises(hw.InputError, match=message):
        hw.decode(checks, syndromes, priors)


def test_a_stim_circuit():
    stim = pytest.importorskip("stim")
    circuit = stim.Circuit.generated(
        "surface_code:rotated_memory_z", distance=3, rounds=9, after_clifford_depolarization=0.005
    )
    model = circuit.detector_error_model()
    checks, priors, observables = hw.from_stim(circuit)
    syndromes, flips, _ = model.compile_sampler(seed=0).sample(4000)
    # A detector fires if an odd number of its mechanisms do.
    rates = (1 - np.exp(checks @ np.log(1 - 2 * priors))) / 2
    assert np.abs(syndromes.mean(axis=0) - rates).max() < 0.02
    result = hw.decode(checks, syndromes, priors)
    assert result.met.all() and (result.flips(observables) != flips).mean() < flips.mean() / 6
    split = hw.from_stim(circuit.detector_error_model(decompose_errors=True))
    np.testing.assert_allclose(np.sort(split[1]), np.sort(priors))
