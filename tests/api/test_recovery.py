import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperweft as hw
from hyperweft.generators import complete_edges, noisy_parities, observations_needed, random_edges
from hyperweft.io.alist import read_alist
from hyperweft.recovery.methods import METHODS


def drawn(n, order, count, p=0.1, q=0.2, seed=0, **options):
    edges = random_edges(n, order, count, random_state=seed)
    options.setdefault("labels", np.random.default_rng(seed + 1).choice([-1, 1], n))
    return noisy_parities(edges, p, q, random_state=seed, **options)


def same_up_to_sign(result, truth):
    return abs(result.labels @ truth[result.vertices]) == len(result.vertices)


def scores(edges, signs, labellings):
    return sum(
        sign * labellings[..., edge].prod(axis=-1) for edge, sign in zip(edges, signs, strict=True)
    )


@pytest.mark.parametrize("order", [3, 4, 6])
def test_exact_a_little_above_the_threshold_with_noise_unknown(order):
    count, exact = int(1.3 * observations_needed(10_000, order).threshold), 0
    for seed in range(10):
        *data, truth = drawn(10_000, order, count, seed=seed)
        result = hw.recover(*data)
        exact += np.array_equal(result.labels, truth)
        assert not result.failed
        assert result.edge_noise == pytest.approx(0.1, abs=0.01)
        assert result.hint_noise == pytest.approx(0.2, abs=0.02)
    assert exact >= 9


@pytest.mark.parametrize(
    ("n", "order", "count", "method"),
    [
        (200, 4, 6000, "auto"),
        (200, 4, 4000, "auto"),
        (200, 4, 8000, "spectral"),
        (100, 4, 900, "annealing"),
        (100, 3, 1000, "spectral"),
        (20, 5, 800, "spectral"),
        (30, 6, 3000, "spectral"),
        (30, 4, 1500, "relaxation"),
        (30, 3, 1500, "relaxation"),
        (300, 2, 4000, "relaxation"),
        (300, 2, 4000, "belief-propagation"),
    ],
)
def test_exact_without_hints(n, order, count, method):
    edges, signs, _, truth = drawn(n, order, count)
    result = hw.recover(edges, signs, method=method, certify=False)
    assert not result.failed
    assert len(result.anchors) == 1 - order % 2
    assert np.array_equal(result.labels, truth * truth[result.anchors].prod())


def test_certified_at_a_hundred_thousand_edges():
    edges, signs, _, truth = drawn(200, 4, 100_000)
    result = hw.recover(edges, signs)
    assert result.certified
    assert same_up_to_sign(result, truth)


def test_certified_labels_are_never_beaten():
    rng, proofs = np.random.default_rng(0), []
    everything = np.array(list(itertools.product([1, -1], repeat=7)))
    for trial in range(2000):
        sizes = rng.integers(1, 7, rng.integers(1, 25)) if trial % 2 else [rng.integers(2, 5)] * 20
        edges, truth = [rng.integers(7, size=size) for size in sizes], rng.choice([-1, 1], 7)
        signs = np.array([truth[edge].prod() for edge in edges]) * rng.choice(
            [1, -1], len(edges), p=[0.8, 0.2]
        )
        signs = signs * (rng.exponential(size=len(signs)) if trial % 3 == 0 else 1)
        hints = 2 * np.append(1, rng.integers(-1, 2, 6))
        method = ("label-propagation", "auto", "exhaustive", "auto", "auto")[trial % 5]
        noise = None if trial % 7 == 0 else 0.2
        result = hw.recover(edges, signs, hints, method, edge_noise=noise, hint_noise=noise)
        shortfall = scores(edges, signs, everything).max() - scores(
            edges, signs, np.where(result.labels, result.labels, 1)
        )
        assert not (result.certified and shortfall > 1e-9)
        assert result.certified or method != "exhaustive"
        proofs.append(result.proof)
    assert {None, "every edge is satisfied", "exhaustive search", "KKT conditions"} <= set(proofs)


@pytest.mark.parametrize(("order", "count"), [(2, 30_000), (3, 22_000), (4, 25_000)])
def test_confidence_is_calibrated(order, count):
    *data, truth = drawn(20_000, order, count)
    result = hw.recover(*data, certify=False)
    for low, high in [(0.5, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1.01)]:
        band = (low <= result.confidence) & (result.confidence < high)
        stated = result.confidence[band].mean()
        error = np.sqrt(stated * (1 - stated) / band.sum())
        assert (result.labels == truth)[band].mean() == pytest.approx(stated, abs=4 * error + 0.003)


def test_real_strengths_count_on_any_scale():
    rng = np.random.default_rng(0)
    edges, clean, _, truth = drawn(3000, 3, 9000, p=0)
    signs, hints = clean + rng.normal(size=9000), truth + 1.2 * rng.normal(size=3000)
    soft, hard = hw.recover(edges, signs, hints), hw.recover(edges, np.sign(signs), np.sign(hints))
    assert (soft.labels != truth).sum() < (hard.labels != truth).sum() / 2
    assert soft.edge_noise == pytest.approx((signs * clean < 0).mean(), abs=0.015)
    scaled = hw.recover(edges, signs * 1e200, hints * 1e-200)
    assert np.allclose(scaled.confidence, soft.confidence, atol=1e-3)


def test_mixed_orders_with_few_hints_and_named_vertices():
    rng = np.random.default_rng(0)
    edges = [[f"v{i}" for i in rng.choice(300, rng.integers(2, 6), False)] for _ in range(4000)]
    hypergraph, signs, hints, truth = noisy_parities(edges, hinted=0.05)
    named = {vertex: hint for vertex, hint in zip(hypergraph.vertices, hints, strict=True) if hint}
    for result in (hw.recover(edges, signs, named), hw.recover(hypergraph, signs, hints)):
        assert np.array_equal(result.vertices, hypergraph.vertices)
        assert np.array_equal(result.labels, truth)


def test_a_strong_false_optimum_is_not_taken_for_the_truth():
    # Most edges lie inside one class, so giving all vertices one label satisfies most of them.
    inside = [random_edges(40, 4, 3000) + first for first in (0, 40)]
    edges = np.vstack([*inside, random_edges(80, 4, 2000)])
    _, signs, _, truth = noisy_parities(edges, labels=np.repeat([1, -1], 40))
    assert same_up_to_sign(hw.recover(edges, signs, certify=False), truth)


@pytest.mark.parametrize("side", [25, 60])
def test_on_a_grid_without_hints_it_is_right_or_says_that_it_failed(side):
    grid = np.arange(side**2).reshape(side, side)
    edges = np.vstack([np.column_stack([g[1:].ravel(), g[:-1].ravel()]) for g in (grid, grid.T)])
    _, signs, _, truth = noisy_parities(edges, 0.001 * side)
    result = hw.recover(edges, signs)
    assert abs(result.labels @ truth) > 0.95 * len(truth) or (result.failed and side == 60)


def test_unbalanced_labels_need_no_hints():
    labels = np.where(np.random.default_rng(0).random(3000) < 0.3, 1, -1)
    edges, signs, _, truth = drawn(3000, 3, 40_000, labels=labels)
    result = hw.recover(edges, signs)
    assert result.method == "imbalance+belief-propagation"
    assert np.array_equal(result.labels, truth)


@pytest.mark.parametrize("method", ["auto", "gf2"])
def test_sparse_noiseless_edges_are_eliminated(method):
    edges, signs, _, truth = drawn(3000, 3, 9000, p=0)
    result = hw.recover(edges, signs, method=method)
    assert result.certified and not result.failed and "gf2" in result.method
    assert np.array_equal(result.labels, truth[result.vertices])


def test_each_component_gets_its_own_start_and_sign():
    parts = [drawn(40, 4, 800, seed=seed) for seed in range(3)]
    edges = np.concatenate([part.edges + 40 * i for i, part in enumerate(parts)])
    hints = {0: parts[0].labels[0], 47: parts[1].labels[7]}
    result = hw.recover(edges, np.concatenate([part.signs for part in parts]), hints)
    (anchor,) = result.anchors
    wanted = [parts[0].labels, parts[1].labels, parts[2].labels * parts[2].labels[anchor - 80]]
    assert np.array_equal(result.labels, np.concatenate(wanted))
    assert not result.failed
    # One hint of unknown worth cannot make the sign certain.
    assert result.confidence[:80].max() < 0.95 < result.confidence[80:].min()


@pytest.mark.parametrize("seed", range(12))
def test_the_hints_choose_the_sign_on_a_dense_graph(seed):
    *data, truth = drawn(60, 2, 1500, q=0.2, seed=seed, hinted=0.25)
    if data[2] @ truth > 0:
        assert np.array_equal(hw.recover(*data).labels, truth)
    assert same_up_to_sign(unhinted := hw.recover(*data[:2]), truth)
    assert unhinted.labels[unhinted.anchors] == 1


@pytest.mark.parametrize("noise", [{}, {"edge_noise": 0.1, "hint_noise": 0.2}])
@pytest.mark.parametrize("hinted", [0, 1])
@pytest.mark.parametrize(
    ("n", "order", "count"), [(14, 3, 300), (32, 4, 300), (500, 2, 3000), (2500, 4, 15_000)]
)
def test_pure_noise_fails(n, order, count, hinted, noise):
    *data, _ = drawn(n, order, count, p=0.5, hinted=hinted)
    result = hw.recover(*data, **noise)
    assert result.failed
    assert result.notes[0].startswith("Recovery failed")


@pytest.mark.parametrize(("count", "p", "hinted"), [(1000, 0, 0), (1500, 0.1, 1), (9000, 0.1, 0)])
def test_thin_data_fails(count, p, hinted):
    assert hw.recover(*drawn(3000, 4, count, p, hinted=hinted)[:3]).failed


@pytest.mark.parametrize("n", [8, 60])
def test_contradictions_fail_when_there_is_said_to_be_no_noise(n):
    edges, signs, hints, _ = drawn(n, 3, 50 + n, p=0.1)
    assert hw.recover(edges, signs, hints, edge_noise=0).failed
    with pytest.raises(hw.InputError, match="contradict"):
        hw.recover(edges, signs, hints, "gf2")


@pytest.mark.parametrize("method", METHODS)
def test_every_method_solves_a_small_case_and_leaves_the_unobserved_alone(method):
    edges, signs, hints, truth = noisy_parities(complete_edges(10, 4), 0, 0, hinted=0.5)
    result = hw.recover(edges, signs, np.append(hints, 0), method)
    assert result.labels.tolist() == [*truth, 0]
    assert result.confidence[-1] == 0
    assert result.certified and not result.failed


@pytest.mark.parametrize("method", METHODS)
@given(st.data())
def test_any_small_input_gives_a_sound_result(method, data):
    edges = data.draw(st.lists(st.lists(st.integers(0, 6), max_size=5), max_size=8))
    numbers = st.sampled_from([-1, 1, 0, 0.25, -1e6])
    signs = [data.draw(numbers) for _ in edges]
    hints = {7: 1, **data.draw(st.dictionaries(st.integers(0, 6), numbers))}
    noises = st.sampled_from([None, 0, 0.3])
    try:
        result = hw.recover(
            edges, signs, hints, method, edge_noise=data.draw(noises), hint_noise=data.draw(noises)
        )
    except hw.InputError as error:
        assert "look like" in str(error) or (method == "gf2" and "contradict" in str(error))
    else:
        assert set(result.labels) <= {-1, 0, 1} and result.labels[-1] == 1
        assert ((result.confidence >= 0) & (result.confidence <= 1)).all()


def test_even_parities_without_hints_name_each_free_sign():
    result = hw.recover([["a", "b", "c", "d"], ["a", "b"]], [-1, 1])
    a, b, c, d = result.labels
    assert (a * b, c * d) == (1, -1)
    assert len(result.anchors) == 2 and "2 free signs" in result.notes[0]
    assert not result.failed


def test_a_member_listed_twice_cancels():
    result = hw.recover([[0, 1, 2, 2], [3, 3]], [-1, 1], {0: 1})
    assert result.labels.tolist() == [1, -1, 0, 0]


@pytest.mark.parametrize("n", [12, 300])
def test_an_edge_listed_twice_is_one_edge_with_the_signs_added(n):
    edges, signs, hints, _ = drawn(n, 3, 2 * n)
    twice = hw.recover(np.vstack([edges, edges[:, ::-1]]), np.tile(signs, 2), hints, edge_noise=0.3)
    once = hw.recover(edges, signs, hints, edge_noise=0.09 / 0.58)
    assert np.allclose(twice.confidence, once.confidence, atol=0.01)


@pytest.mark.parametrize("n", [5, 100])
def test_repeated_edges_reveal_the_noise(n):
    chain = np.repeat(np.column_stack([np.arange(n - 1), np.arange(1, n)]), 4000 // n, axis=0)
    edges, signs, _, truth = noisy_parities(chain, 0.15)
    result = hw.recover(edges, signs)
    assert same_up_to_sign(result, truth)
    assert result.edge_noise == pytest.approx(0.15, abs=0.02)


def test_ids_are_kept_and_memory_follows_their_count():
    result = hw.recover(np.array([[10**15, -3], [-3, 7]]), [1, -1], pd.Series({7: 1.0}))
    assert result.vertices.tolist() == [-3, 7, 10**15]
    assert result.labels.tolist() == [-1, 1, -1]
    ordered = hw.recover([["007", "7"]], [-1], [0, 0, 2], vertices=["x", "7", "007"])
    assert ordered.labels.tolist() == [0, -1, 1]


def test_one_huge_edge_is_decoded_and_refused_by_what_is_exponential():
    hints = np.append(0, np.ones(199_999))
    edges = np.arange(200_000)[None]
    assert hw.recover(edges, [-1], hints, edge_noise=0, hint_noise=0).labels[0] == -1
    for method in ("relaxation", "spectral", "exhaustive"):
        with pytest.raises(hw.InputError, match=r"limit|at most"):
            hw.recover(edges, [-1], hints, method, hint_noise=0)


def test_the_same_input_gives_the_same_output_and_is_left_unchanged():
    edges, signs, *_ = drawn(60, 4, 500)
    data = np.vstack([edges, edges]), np.tile(signs, 2).astype(float)
    first, second = hw.recover(*data), hw.recover(*data)
    assert np.array_equal(first.confidence, second.confidence)
    assert np.array_equal(data[1], np.tile(signs, 2))


def test_a_code_is_decoded_from_its_received_word(shared):
    code = read_alist(shared / "data/formats/alist/WIMAX_288_576.alist")
    for seed in range(10):
        _, syndrome, received, word = noisy_parities(code, 0, 0.05, random_state=seed)
        for noise in (None, 0):
            assert np.array_equal(
                hw.recover(code, syndrome, received, edge_noise=noise).labels, word
            )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"signs": [1]}, "2 edges came with 1 sign"),
        ({"signs": None}, "signs must be a list"),
        ({"signs": [1, np.nan]}, "entry 1 is nan"),
        ({"signs": [True, False]}, "signed numbers"),
        ({"signs": ["yes", "no"]}, "signed numbers"),
        ({"edges": [[0, 1]] * 3, "signs": [1, 1, 1e30]}, "median size"),
        ({"edges": [[0, 1]] * 40, "signs": [0, 1] * 20}, "look like bits"),
        ({"edges": np.array([[0.5, 1], [1, 2]])}, "integer or a string"),
        ({"edges": [], "signs": []}, "no observations"),
        ({"hints": [1, 1]}, "an entry for each vertex"),
        ({"hints": {0: np.inf}}, "finite"),
        ({"vertices": [0, 1]}, "no declared vertex 2"),
        ({"method": "magic"}, "method must be one of"),
        ({"method": "label-propagation"}, "there are none"),
        ({"edge_noise": 0.5}, "below 0.5"),
        ({"hint_noise": "low"}, "hint_noise"),
        ({"certify": "yes"}, "certify"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(hw.InputError, match=message):
        hw.recover(**{"edges": [[0, 1], [1, 2]], "signs": [1, -1], **arguments})
