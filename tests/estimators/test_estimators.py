import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import hyperweft as hw
from hyperweft.estimators import (
    HypergraphClassifier,
    HypergraphClustering,
    HypergraphEmbedding,
    HypergraphRegressor,
)

ESTIMATORS = [
    HypergraphClustering(3),
    HypergraphClassifier(),
    HypergraphEmbedding(),
    HypergraphRegressor(),
]
FRAME, Y = load_iris(return_X_y=True, as_frame=True)
FRAME = FRAME.assign(petal=np.where(FRAME.pop("petal width (cm)") > 1.7, "wide", "narrow"))
FEW = np.where(np.arange(150) % 5 == 0, Y, -1)
FOLDS = KFold(3, shuffle=True, random_state=0)


def expected_failures(estimator):
    if isinstance(estimator, HypergraphClassifier):
        return {"check_classifiers_classes": "It uses -1 as a class; here -1 means unlabelled."}
    return {}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_they_give_what_the_functions_give():
    labels = HypergraphClustering(3).fit_predict(FRAME)
    np.testing.assert_array_equal(labels, hw.cluster(FRAME, 3).labels)
    coordinates = HypergraphEmbedding().fit_transform(FRAME)
    np.testing.assert_allclose(coordinates / np.sqrt(150), hw.embed(FRAME).coordinates)
    known = {row: label for row, label in enumerate(FEW.tolist()) if label >= 0}
    filled = HypergraphClassifier().fit(FRAME, FEW).transduction_
    assert filled.tolist() == hw.label(FRAME, known).labels.tolist()


@pytest.mark.parametrize("y", [[-1, 1] * 75, [-1.0, 1.0] * 75, ["-1", "1"] * 75])
def test_a_target_of_minus_and_plus_one_is_refused(y):
    with pytest.raises(ValueError, match="-1 marks an unlabelled row"):
        HypergraphClassifier().fit(FRAME, y)


@pytest.mark.parametrize("unknown", [-1, None, np.nan])
def test_named_classes_with_unlabelled_rows(unknown):
    names = np.array(["a", "b", "c"], object)[Y]
    fitted = HypergraphClassifier().fit(FRAME, pd.Series(np.where(FEW < 0, unknown, names)))
    assert fitted.classes_.tolist() == ["a", "b", "c"]
    assert pickle.loads(pickle.dumps(fitted)).score(pl.from_pandas(FRAME), names) >= 0.9


def test_a_grid_search_scores_only_the_labelled_rows():
    grid = {"alpha": [0.5, 0.9], "columns": [None, "category"]}
    search = GridSearchCV(HypergraphClassifier(method="spread"), grid, cv=FOLDS).fit(FRAME, FEW)
    assert search.best_score_ > 0.85


def test_the_embedding_feeds_a_pipeline():
    pipeline = make_pipeline(HypergraphEmbedding(4), LogisticRegression())
    assert cross_val_score(pipeline, FRAME, Y, cv=FOLDS).mean() > 0.9
    named = HypergraphEmbedding().set_output(transform="pandas").fit(FRAME).transform(FRAME[5:7])
    assert named.index.tolist() == [5, 6]
    assert named.columns.tolist() == ["hypergraphembedding0", "hypergraphembedding1"]


def test_a_row_of_unseen_values_gets_the_commonest_class():
    rows, new = [["a", 1], ["a", 1], ["b", 0], ["b", 0], ["c", 0]], [["z", 9], ["a", 1]]
    fitted = HypergraphClassifier().fit(rows, [7, -1, 8, 8, -1])
    assert fitted.predict(new).tolist() == [8, 7]
    np.testing.assert_allclose(fitted.predict_proba(new)[0], [1 / 3, 2 / 3])
    assert HypergraphClustering(2).fit(rows).predict(new).tolist() == [-1, 1]


def test_a_column_transformer_may_be_dense_or_sparse():
    def predictions(threshold):
        steps = (StandardScaler(), list(FRAME)[:3]), (OneHotEncoder(), ["petal"])
        columns = make_column_transformer(*steps, sparse_threshold=threshold)
        return make_pipeline(columns, HypergraphClassifier()).fit(FRAME, FEW).predict(FRAME)

    dense, sparse = predictions(0), predictions(1)
    assert (dense == sparse).mean() > 0.95
    assert (sparse == Y).mean() >= 0.9
