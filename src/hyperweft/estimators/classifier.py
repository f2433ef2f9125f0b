"""`label` as a semi-supervised classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_consistent_length, column_or_1d

from hyperweft.api.labelling import label
from hyperweft.basics.checks import RandomState
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.known import KnownLabels, in_one_spelling
from hyperweft.core.results import Labelling
from hyperweft.estimators.base import HypergraphEstimator, Kinds, check_same_rows


class HypergraphClassifier(ClassifierMixin, HypergraphEstimator):
    """Learns from labelled and unlabelled rows of a table or of a sparse incidence matrix.

    In `y`, -1 marks an unlabelled row, as does all that `hyperweft.label` takes for unknown. The
    parameters are those of `label` and `Hypergraph.from_table`. A row that no evidence reaches
    gets the commonest known class.

    For tags, give `y` a 0/1 column for each, with -1 or NaN across an unlabelled row; or a list of
    tags for each row, with `None` if it is unlabelled.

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
        balanced: bool = False,
        laplacian: str | None = None,
        alpha: float | None = None,
        p: float | None = None,
        mu: float | None = None,
        columns: Kinds = None,
        keep_case: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.method = method
        self.balanced = balanced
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
        check_same_rows(X, y)
        self._indicators = _is_indicator(y)
        every = _labels_in(y)
        if any(isinstance(each, tuple) for each in every.classes.tolist()):
            return self._fit_tags(hypergraph, every, y)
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
        result = self._label(hypergraph, known, "category")
        self._keep(hypergraph, result)
        self.extension_ = replace(self.extension_, classes=classes)
        self.classes_, self.class_prior_ = classes, np.bincount(codes) / len(codes)
        found = np.where(result.reached, result.labels, self.class_prior_.argmax())
        self.transduction_ = classes[found.astype(np.intp)]
        return self

    def _label(self, hypergraph: Hypergraph, known: np.ndarray, kind: str) -> Labelling:
        names = "method", "balanced", "laplacian", "alpha", "p", "mu", "keep_case", "random_state"
        return label(hypergraph, known, kind=kind, **{name: getattr(self, name) for name in names})

    def _fit_tags(self, hypergraph: Hypergraph, given: KnownLabels, y: Any) -> Self:
        given = given.without(_is_minus_one(given), "y")
        self._keep(hypergraph, result := self._label(hypergraph, given.cells(), "tags"))
        self._marks = [-1]
        self.classes_ = np.arange(np.shape(y)[1]) if self._indicators else result.classes
        self.class_prior_ = self._marked(result.labels[result.known]).mean(axis=0)
        self.transduction_ = self._tags_as_given(result.labels)
        return self

    def _marked(self, labels: np.ndarray) -> np.ndarray:
        names = self.classes_.tolist()
        return np.array([[name in (tags or ()) for name in names] for tags in labels], int)

    def _tags_as_given(self, labels: np.ndarray) -> np.ndarray:
        if self._indicators:
            return self._marked(labels)
        return np.fromiter((tags or () for tags in labels), object, len(labels))

    def predict(self, X: Any) -> np.ndarray:
        """The class of each new row, or its tags in the form that `y` had."""
        new = self._place(X)
        if new.codes is None:
            return self._tags_as_given(new.labels)
        return self.classes_[np.where(new.reached, new.codes, self.class_prior_.argmax())]

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        new = self._place(X)
        found = new.probabilities
        if self._indicators:  # A tag that no labelled row has is never given.
            found = np.zeros((len(found), len(self.classes_)))
            found[:, self.extension_.classes] = new.probabilities
        return np.where(new.reached[:, None], found, self.class_prior_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labelled rows, so that cross-validation can be given unlabelled ones."""
        predicted, every = self.predict(X), _labels_in(y)
        if predicted.ndim == 2:
            predicted = _labels_in(predicted).cells()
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
    if _is_indicator(y):
        marks = np.asarray(y.toarray() if sp.issparse(y) else y, float)
        y = [tuple(np.flatnonzero(row).tolist()) if (row >= 0).all() else None for row in marks]
        return KnownLabels.of(y, np.arange(len(y)))
    if isinstance(y, list | tuple) and any(
        isinstance(each, list | tuple | set) and len(each) != 1 for each in y
    ):
        return KnownLabels.of(y, np.arange(len(y)))
    y = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    if y.ndim != 1:
        y = column_or_1d(np.array(y.tolist()), warn=True)
    return KnownLabels.of(y, np.arange(len(y)))


def _is_indicator(y: Any) -> bool:
    """Whether `y` has a 0/1 column for each of several tags."""
    try:
        matrix = y.tocsr() if sp.issparse(y) else np.asarray(y, float)
    except TypeError, ValueError:
        return False
    marks = np.nan_to_num(matrix.data if sp.issparse(y) else matrix)
    return matrix.ndim == 2 and matrix.shape[1] > 1 and bool(np.isin(marks, (-1, 0, 1)).all())


def _is_minus_one(labels: KnownLabels) -> np.ndarray:
    return np.array([each in (-1, "-1", "-1.0") for each in labels.classes.tolist()], bool)
