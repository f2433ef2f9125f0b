"""`label` as a semi-supervised classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_consistent_length, column_or_1d

from hyperweft.api.labelling import label
from hyperweft.basics.checks import RandomState, is_missing
from hyperweft.basics.errors import InputError
from hyperweft.estimators.base import HypergraphEstimator, Kinds


class HypergraphClassifier(ClassifierMixin, HypergraphEstimator):
    """Learns from labelled and unlabelled rows of a table or of a sparse incidence matrix.

    In `y`, -1 marks an unlabelled row, as do `None` and NaN. The parameters are those of
    `hyperweft.label` and `Hypergraph.from_table`. A row that no evidence reaches gets the
    commonest known class.

    Attributes:
        classes_: The known labels, ascending.
        class_prior_: Their shares of the labelled rows.
        transduction_: A label for each fitted row.
        result_: All that `hyperweft.label` returned, with positions in `classes_` for labels.
        table_: How each column was read; `None` for an incidence matrix.

    Example:
        >>> from hyperweft.estimators import HypergraphClassifier
        >>> X = np.array([["a", "x"], ["a", "x"], ["a", "y"], ["b", "z"], ["b", "z"]] * 4)
        >>> HypergraphClassifier().fit(X, [0, -1, -1, 1, -1] * 4).predict(X[:5]).tolist()
        [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        *,
        method: str = "auto",
        laplacian: str | None = None,
        alpha: float | None = None,
        p: float | None = None,
        mu: float | None = None,
        columns: Kinds = None,
        keep_case: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.method = method
        self.laplacian = laplacian
        self.alpha = alpha
        self.p = p
        self.mu = mu
        self.columns = columns
        self.keep_case = keep_case
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        hypergraph = self._read(X)
        if y is None:
            raise InputError("the classifier requires y to be passed, but the target y is None")
        given, labels = _labelled(y)
        check_consistent_length(X, given)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if classes.tolist() in ([1], ["1"], ["+1"]) and not given.all():
            raise InputError(
                "y holds only -1 and +1, but -1 marks an unlabelled row; use 0 and 1 instead"
            )
        known = np.full(len(given), None)
        known[given] = codes
        options = {"laplacian": self.laplacian, "alpha": self.alpha, "p": self.p, "mu": self.mu}
        result = label(
            hypergraph, known, method=self.method, random_state=self.random_state, **options
        )
        self._keep(hypergraph, result)
        self.extension_ = replace(self.extension_, classes=classes)
        self.classes_, self.class_prior_ = classes, np.bincount(codes) / len(codes)
        found = np.where(result.reached, result.labels, self.class_prior_.argmax())
        self.transduction_ = classes[found.astype(np.intp)]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each new row."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        new = self._place(X)
        return np.where(new.reached[:, None], new.probabilities, self.class_prior_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labelled rows, so that cross-validation can be given unlabelled ones."""
        given, labels = _labelled(y)
        check_consistent_length(X, given, sample_weight)
        weights = None if sample_weight is None else np.asarray(sample_weight)[given]
        return float(accuracy_score(labels, self.predict(X)[given], sample_weight=weights))


def _labelled(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the labelled rows, and their labels."""
    y = column_or_1d(np.asarray(y), warn=True)
    if y.dtype.kind in "biuf":
        given = (y == y) & (y.astype(float) != -1)
    else:
        given = np.array([not is_missing(each) and each not in (-1, "-1") for each in y.tolist()])
    if not given.any():
        raise InputError("no label is known: y is -1 or missing in every row")
    labels = y[given]
    assert_all_finite(labels, input_name="y")
    if labels.dtype == object and not isinstance(labels[0], str):
        labels = np.array(labels.tolist())
    return given, labels
