"""`label` as a semi-supervised classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_consistent_length, column_or_1d

from hyperweft.api.labelling import label
from hyperweft.basics.checks import RandomState
from hyperweft.basics.errors import InputError
from hyperweft.core.known import KnownLabels, in_one_spelling
from hyperweft.estimators.base import HypergraphEstimator, Kinds


class HypergraphClassifier(ClassifierMixin, HypergraphEstimator):
    """Learns from labelled and unlabelled rows of a table or of a sparse incidence matrix.

    In `y`, -1 marks an unlabelled row, as does all that `hyperweft.label` takes for unknown. The
    parameters are those of `label` and `Hypergraph.from_table`. A row that no evidence reaches
    gets the commonest known class.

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
        every = _labels_in(y)
        check_consistent_length(X, y)
        marks = every.marks() | _is_minus_one(every)
        self._marks = every.classes[marks].tolist()
        (given,) = in_one_spelling([every.without(marks, "y")], self.keep_case)
        classes, codes = given.classes, given.codes
        if not len(classes):
            raise InputError("no label is known: y is -1 or missing in every row")
        if classes.tolist() in ([1], ["1"], ["+1"]) and _is_minus_one(every).any():
            raise InputError(
                "y holds only -1 and +1, but -1 marks an unlabelled row; use 0 and 1 instead"
            )
        assert_all_finite(classes, input_name="y")
        check_classification_targets(classes[codes])
        known = replace(given, classes=np.arange(len(classes))).cells()
        options: dict[str, Any] = {
            "laplacian": self.laplacian,
            "alpha": self.alpha,
            "p": self.p,
            "mu": self.mu,
        }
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
        predicted, every = self.predict(X), _labels_in(y)
        check_consistent_length(X, y, sample_weight)
        marks = [each in self._marks for each in every.classes.tolist()]
        given = every.without(every.marks(each_row=False) | _is_minus_one(every) | marks, "y")
        spelled = KnownLabels.of(self.classes_, np.arange(len(self.classes_)))
        _, given = in_one_spelling([spelled, given], self.keep_case)
        right = given.classes.astype(object)[given.codes] == predicted[given.positions]
        if not len(right):
            raise InputError("no label is known: y is -1 or missing in every row")
        weights = None if sample_weight is None else np.asarray(sample_weight)[given.positions]
        return float(np.average(right, weights=weights))


def _labels_in(y: Any) -> KnownLabels:
    """By position, as everywhere in scikit-learn. NumPy would turn NaN among strings into text."""
    y = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    if y.ndim != 1:
        y = column_or_1d(np.array(y.tolist()), warn=True)
    return KnownLabels.of(y, np.arange(len(y)))


def _is_minus_one(labels: KnownLabels) -> np.ndarray:
    return np.array([each in (-1, "-1", "-1.0") for each in labels.classes.tolist()], bool)
