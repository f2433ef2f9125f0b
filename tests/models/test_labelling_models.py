"""The models that `label` stacks, against slow and obvious versions."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, ndtr, softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge as PeerKernelRidge
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import hyperweft as hw
from hyperweft.basics.arrow import from_strings
from hyperweft.models import ard_gaussian_process as ard
from hyperweft.models.conformal_interval import BoxCox, ConformalInterval
from hyperweft.models.decision_rule import best_f1_cutoff
from hyperweft.models.edge_spectrum import EdgeSpectrum
from hyperweft.models.folds import Folds, distance_matched_groups, linear_fit, mean_of_others
from hyperweft.models.gaussian_field import Filter, GaussianField
from hyperweft.models.kernel_ridge import KernelRidge
from hyperweft.models.layout import Layout, Rows
from hyperweft.models.linear_svm import LinearSvm
from hyperweft.models.platt_scaling import PlattScaling
from hyperweft.models.principal_components import unit_components
from hyperweft.models.random_forest import RandomForest
from hyperweft.models.random_walk import RandomWalk
from hyperweft.models.recursive_feature_machine import RecursiveFeatureMachine
from hyperweft.models.stacking import stacked_held_out, stacking_weights, thinned
from hyperweft.models.temperature_scaling import TemperatureScaling
from hyperweft.models.tfidf_ridge import TfidfRidge
from hyperweft.tables.pieces import pieces_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rows_of(points=None, bag=None):
    empty = sp.csr_array((len(points) if bag is None else bag.shape[0], 0))
    return Rows(points, empty, empty if bag is None else bag)


def laid_out(frame):
    h = hw.Hypergraph.from_table(frame)
    layout = Layout.fit(h.table, h.weights, None, np.random.default_rng(0))
    return layout, layout.rows(h.table)


def test_folds_deal_each_class_out_evenly_and_return_scores_in_order(rng):
    codes = rng.permutation(np.repeat([0, 1, 2], [50, 10, 1]))
    folds = Folds.deal(codes, 5, rng)
    assert [np.bincount(codes[held])[:2].tolist() for _, held in folds] == [[10, 2]] * 5
    assert all(sorted([*training, *held]) == list(range(61)) for training, held in folds)
    assert set(codes[folds.order[:3]]) == {0, 1, 2}
    assert_array_equal(folds.held_out(lambda _, held: held[None, :, None])[0, :, 0], range(61))


def test_a_field_holds_out_as_if_fitted_again(rng):
    points, targets = rng.normal(size=(12, 5)), rng.normal(size=(12, 3))
    filters = [Filter(rng.random(5), 0.3)]
    held_out = GaussianField.fit(None, filters, points, targets)[1]
    for row in range(12):
        rest = np.delete(points, row, 0), np.delete(targets, row, 0)
        without = GaussianField.fit(None, filters, *rest)[0]
        assert_allclose(held_out[:, row], without.at(points)[:, row], atol=1e-5)


def test_the_process_has_the_matern_kernel_and_weighs_the_column_that_decides(rng):
    left, right = rng.normal(size=(2, 6, 3))
    assert_allclose(ard.matern(left, right)[0], Matern(3**0.5, nu=1.5)(left, right))
    layout, rows = laid_out(frame := pd.DataFrame(rng.normal(size=(200, 6))))
    targets = np.sin(2 * frame[[3]].to_numpy())
    folds, known = Folds.deal(np.zeros(80, int), 5, rng), rows.take(np.arange(80))
    process, held_out = ard.ArdGaussianProcess.fit(layout, rows, known, targets[:80], folds)
    assert process.scales[3] > 4 * np.delete(process.scales, 3).max()
    assert np.abs(process.predict(rows)[0] - targets)[80:].mean() < 0.1
    assert (
        np.abs(held_out[0] - targets[:80]).mean()
        > 2 * np.abs(process.predict(known)[0] - targets[:80]).mean()
    )


def test_the_kernel_for_many_rows_is_the_same(rng):
    points, centres = np.geomspace(1e-3, 200, 5_000, dtype="f")[:, None], np.zeros((1, 1), "f")
    found = ard.matern_sums(points, centres, centres + 1) - ard.LEVEL
    assert_allclose(found, Matern(3**0.5, nu=1.5)(points, centres), atol=1e-6)


def test_a_model_that_the_others_can_stand_in_for_is_dropped(rng):
    first, second = rng.normal(size=(2, 500, 1))
    scores = np.array([first, second, first + 0.01 * rng.normal(size=(500, 1))])
    assert_allclose(thinned(scores, np.ones(3), np.arange(3), 1e-3), [2, 1, 0], atol=0.01)
    assert_allclose(thinned(scores, np.ones(3), np.arange(3), 1e-5), 1)


def test_the_feature_machine_sums_the_products_of_its_gradients(rng):
    points, axes = rng.normal(size=(30, 3)), rng.normal(size=(3, 3))
    model = RecursiveFeatureMachine(axes, points @ axes, rng.normal(size=(30, 2)))
    ahead, behind = (
        np.array([model.predict(rows_of(points + step))[0] for step in sign * np.eye(3)])
        for sign in (1e-5, -1e-5)
    )
    gradients = (ahead - behind).reshape(3, -1) / 2e-5
    found = model._gradient_products(ard.matern(model.points, model.points)[1])
    assert_allclose(found, gradients @ gradients.T, rtol=1e-3)


def test_cohesion_holds_back_a_column_that_no_other_echoes_and_gaps_are_coordinates(rng):
    trait = rng.normal(size=(500, 1))
    frame = pd.DataFrame(np.hstack([trait + rng.normal(size=(500, 3)), rng.normal(size=(500, 1))]))
    layout = laid_out(frame)[0]
    assert layout.cohesion[:3].min() > 0.9 > 0.3 > layout.cohesion[3]
    frame.iloc[:100, 1] = np.nan
    assert_array_equal(laid_out(frame)[1].points[:, -1] > 0, np.arange(500) < 100)


def test_the_edge_spectrum_is_that_of_zhous_laplacian():
    h = hw.generators.planted_partition(40, 30)[0]
    h = h.subgraph(h.vertices[h.degrees > 0]) if (h.degrees == 0).any() else h
    spectrum = EdgeSpectrum.fit(h.incidence, np.ones(h.n_edges))
    step = np.eye(h.n_vertices) - hw.laplacian(h) @ np.eye(h.n_vertices)
    vectors = h.incidence @ spectrum.axes / np.sqrt(h.degrees)[:, None]
    assert_allclose(step @ vectors, vectors * spectrum.eigenvalues, atol=1e-4)
    assert_allclose(spectrum.eigenvalues[-3:], np.linalg.eigvalsh(step)[-4:-1], atol=1e-4)


def test_components_are_those_of_the_covariance(rng):
    points = rng.normal(size=(99, 4)) @ rng.random((4, 4)) + 5
    found, variances = unit_components(points, 9, rng)
    assert_allclose(variances, np.linalg.eigvalsh(np.cov(points.T, bias=True)), atol=1e-6)
    directions = normalize(points - points.mean(axis=0))
    assert_allclose(found @ found.T, directions @ directions.T, atol=1e-6)


def test_groups_are_held_out_as_if_fitted_again_without_them(rng):
    design, targets, groups = rng.normal(size=(15, 4)), rng.normal(size=(15, 2)), np.arange(15) % 9
    held_out, means = linear_fit(design, targets, 0.5, groups)[1], mean_of_others(targets, groups)
    kernel = KernelRidge.fit(
        unit := normalize(design), targets, Folds.deal(0 * groups, 3, rng, groups)
    )
    for group in range(9):
        own = groups == group
        ridge = Ridge(0.5, fit_intercept=False).fit(design[~own], targets[~own])
        assert_allclose(held_out[own], ridge.predict(design[own]), atol=1e-8)
        assert_allclose(means[own][0], targets[~own].mean(axis=0), atol=1e-6)
        peer = PeerKernelRidge(0.3, kernel="rbf", gamma=1).fit(unit[~own], targets[~own])
        assert_allclose(kernel[1][0, own], peer.predict(unit[own]), atol=1e-5)


def test_only_labels_that_lie_nearer_each_other_than_the_rest_do_are_grouped(rng):
    people, strata = np.arange(600) // 3, np.zeros(60, int)
    points = rng.normal(size=(200, 6))[people] + 0.02 * rng.normal(size=(600, 6))
    groups = distance_matched_groups(points[:60], points[60:], strata, rng)
    assert hw.metrics.adjusted_rand_index(groups, people[:60]) == 1
    shuffled = rng.permutation(points)
    assert len(set(distance_matched_groups(shuffled[:60], shuffled[60:], strata, rng))) == 60


def test_pieces_match_those_of_scikit_learn():
    texts = ["Café au lait", "cafe", "", "东京的天气", "东京", "x"]
    found = pieces_of(from_strings(texts)).astype(int)
    peer = CountVectorizer(analyzer="char", ngram_range=(2, 5), binary=True)
    expected = peer.fit_transform([f" {text} " if text else "" for text in texts])
    assert_array_equal((found @ found.T).toarray(), (expected @ expected.T).toarray())


def test_platt_scaling_recovers_true_chances(rng):
    scores, shares = rng.random((3_000, 3)), np.array([0.1, 0.2, 0.4])
    chances = expit(9 * scores + np.log(shares) - 4)
    link = PlattScaling.fit(scores, 1.0 * (rng.random(scores.shape) < chances), shares)
    assert np.abs(link.predict(scores) - chances).max() < 0.04


def test_the_f1_cutoff_is_the_best_by_brute_force(rng):
    chances = rng.beta(0.3, 2, 500)

    def f1(cutoff):
        return 2 * chances[chances > cutoff].sum() / ((chances > cutoff).sum() + chances.sum())

    assert f1(best_f1_cutoff(chances)) == pytest.approx(max(map(f1, chances)))


@pytest.mark.parametrize("count", [6, 12, 50])
def test_conformal_intervals_cover_nine_in_ten(rng, count):
    def coverage():
        errors = rng.normal(size=(count, 1))
        link = ConformalInterval.fit(BoxCox(None, 0), 0 * errors, errors, errors)
        return 2 * ndtr(link.predict(np.zeros(1))[2]) - 1

    assert np.mean([coverage() for _ in range(300)]) == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize("classes", [2, 12])
def test_trees_find_sharp_thresholds_and_hold_out_honestly(rng, classes):
    points = rng.random((700, 3), np.float32)
    codes, zero = (points[:, 0] * classes).astype(int), np.zeros(classes, np.float32)
    labels = np.eye(classes, dtype=np.float32)[codes[:500]]
    forest, _ = RandomForest.fit(rows_of(points[:500]), labels, zero, np.arange(500), rng)
    scores = forest.predict(rows_of(points[500:]))[0]
    assert np.mean(scores.argmax(axis=1) == codes[500:]) > 1 - classes / 50
    assert_allclose(scores.sum(axis=1), 1, atol=1e-5)
    held_out = RandomForest.fit(
        rows_of(points[:500]), labels := rng.permutation(labels), zero, np.arange(500), rng
    )[1]
    assert np.mean(held_out[0].argmax(axis=1) == labels.argmax(axis=1)) < 1 / classes + 0.08
    with pytest.raises(ValueError, match="cycle"):
        RandomForest(**vars(forest) | {"rights": 0 * forest.rights})


def test_many_rows_go_through_a_forest_as_few_do(rng):
    points, zero = rng.normal(size=(4_500, 3)), np.zeros(3)
    labels = np.eye(3, dtype=np.float32)[points[:200].argmax(axis=1)]
    forest, _ = RandomForest.fit(rows_of(points[:200]), labels, zero, np.arange(200), rng)
    parts = [forest.predict(rows_of(each)) for each in np.split(points, 3)]
    assert_allclose(forest.predict(rows_of(points)), np.hstack(parts), atol=1e-6)
    with pytest.raises(ValueError, match="nowhere"):
        RandomForest(**vars(forest) | {"rights": forest.rights + len(forest.rights)})
    with pytest.raises(IndexError):  # The kernel would read past the rows.
        forest.predict(rows_of(points[:, :1]))


def test_the_sparse_ridge_matches_scikit_learn(rng):
    bag = sp.csr_array(rng.random((60, 40)) < 0.1, dtype=np.float32)
    targets, rows = rng.normal(size=(30, 2)).astype(np.float32), rows_of(bag=bag)
    folds = Folds.deal(np.zeros(30, int), 5, rng)
    model = TfidfRidge.fit(rows, rows_of(bag=bag[:30]), targets, folds)[0]
    design = TfidfTransformer().fit_transform(bag).toarray()
    ridge = Ridge(0.2, fit_intercept=False).fit(design[:30], targets - targets.mean(axis=0))
    expected = ridge.predict(design) + targets.mean(axis=0)
    assert_allclose(model.predict(rows)[0], expected, atol=0.01)


def test_a_walk_sums_powers_of_the_step(each_backend):
    h = hw.generators.planted_partition(30, 60)[0]
    step = np.eye(30) - hw.laplacian(h, "saito") @ np.eye(30)
    sources = np.eye(30, 2, dtype=np.float32)
    expected = sum(np.linalg.matrix_power(0.8 * step, t) for t in range(6)) @ sources
    assert_allclose(RandomWalk(h).walk(sources, 5, decay=0.8), expected, atol=1e-5)


def test_stacking_finds_the_weights_and_does_not_flatter_itself(rng):
    scores, prior = rng.normal(size=(3, 4_000, 2)), np.full(3, 1 / 3)
    targets = 0.7 * scores[1] - 0.3 * scores[2] + 0.5 * rng.normal(size=(4_000, 2))
    assert stacking_weights(scores, targets, prior) == pytest.approx([0, 0.7, 0], abs=0.04)
    assert stacking_weights(scores[:, :2], targets[:2], prior) == pytest.approx(prior, abs=0.3)
    noise, targets = rng.normal(size=(100, 200, 1)), rng.normal(size=(200, 1))
    held_out = stacked_held_out(
        noise, targets, np.full(100, 0.01), Folds.deal(np.zeros(200, int), 10, rng)
    )
    assert np.corrcoef(held_out[:, 0], targets[:, 0])[0, 1] < 0.2


def noisy_shares(rng, codes):
    """The exact chances of two even classes, given a measurement of each label."""
    measured = 2 * codes - 1 + rng.normal(size=len(codes))
    return softmax(np.column_stack([-measured, measured]), axis=1)


def test_calibration_finds_the_sharpness_and_the_label_noise(rng):
    codes = np.arange(4_000) % 2
    exact = noisy_shares(rng, codes)
    blunt = softmax(np.log(exact) / 2, axis=1)
    assert np.abs(TemperatureScaling.fit(blunt, codes, blunt).predict(blunt) - exact).mean() < 0.02
    flipped = np.where(rng.random(4_000) < 0.12, 1 - codes, codes)
    assert TemperatureScaling.fit(np.eye(2)[codes], flipped, exact).predict(
        np.eye(2)
    ).max() == pytest.approx(0.88, abs=0.03)


def test_calibration_allows_for_as_many_labels_of_a_rare_class_as_of_a_common_one(rng):
    codes, truth = np.arange(400) % 2, (np.arange(4_000) % 10 == 0).astype(int)
    others = noisy_shares(rng, truth)
    link = TemperatureScaling.fit(noisy_shares(rng, codes), codes, others)
    assert (
        np.mean(link.predict(others).argmax(axis=1) == truth)
        > np.mean(others.argmax(axis=1) == truth) + 0.05
    )


def test_the_svm_matches_scikit_learns_own_and_survives_a_missing_class(rng):
    codes = np.append(np.arange(59) % 3, 3)
    bag = sp.csr_array(
        rng.random((60, 30)) < 0.1 + 0.4 * (np.arange(30) % 3 == codes[:, None]), dtype="f"
    )
    labels, rows = np.eye(4, dtype="f")[codes], Rows(np.zeros((60, 0)), bag, bag)
    model, held_out = LinearSvm.fit(rows, rows, labels, np.zeros(4), Folds.deal(codes, 5, rng))
    peer = LinearSVC().fit(design := TfidfTransformer().fit_transform(bag).toarray(), codes)
    assert_allclose(
        model.predict(rows)[0], softmax(5 * peer.decision_function(design), 1), atol=0.05
    )
    assert held_out[0, -1].argmax() != 3
