"""`label` as a semi-supervised regressor."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from hyperweft.api.labelling import label
from hyperweft.basics.checks import RandomState
from hyperweft.basics.errors import InputError
from hyperweft.estimators.base import HypergraphEstimator, Kinds, check_same_rows


class HypergraphRegressor(RegressorMixin, HypergraphEstimator):
    """Predicts numbers from labelled and unlabelled rows of a table or of an incidence matrix.

    In `y`, NaN or `None` marks an unlabelled row. The parameters are those of `label` and
    `Hypergraph.from_table`. A row that no evidence reaches gets the mean of the known values.

    Attributes:
        fallback_: That mean, and the ends of the middle 90% of the known values.
        transduction_: A value for each fitted row.
        result_: All that `hyperweft.label` returned.
        table_: How each column was read; `None` for an incidence matrix.

    Example:
        >>> from hyperweft.estimators import HypergraphRegressor
        >>> X = np.linspace(0, 10, 200)[:, None]
        >>> y = np.where(np.arange(200) % 25 == 0, 3 * X[:, 0], np.nan)
        >>> HypergraphRegressor().fit(X, y).predict([[5.0]]).round(-1).item() in (10, 20)
        True
    """

    def __init__(
        self, *, columns: Kinds = None, keep_case: bool = False, random_state: RandomState = 0
    ) -> None:
        self.columns = columns
        self.keep_case = keep_case
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        hypergraph = self._read(X)
        if y is None:
            raise InputError("the regressor requires y to be passed, but the target y is None")
        check_same_rows(X, y)
        y = _numbers_in(y)
        result = label(hypergraph, y, kind="number", random_state=self.random_state)
        self._keep(hypergraph, result)
        self.fallback_ = np.array([np.nanmean(y), *np.nanquantile(y, [0.05, 0.95])])
        self.transduction_ = np.where(result.reached, result.labels, self.fallback_[0])
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The expected value of each new row."""
        new = self._place(X)
        return np.where(new.reached, new.labels, self.fallback_[0])

    def predict_interval(self, X: Any) -> np.ndarray:
        """Two columns: the ends of an interval that holds the value for 90% of rows."""
        new = self._place(X)
        return np.where(new.reached[:, None], new.interval, self.fallback_[1:])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the labelled rows, so that cross-validation can be given unlabelled ones."""
        predicted, given = self.predict(X), ~np.isnan(y := _numbers_in(y))
        check_consistent_length(X, y, sample_weight)
        weights = None if sample_weight is None else np.asarray(sample_weight)[given]
        return float(r2_score(y[given], predicted[given], sample_weight=weights))


def _numbers_in(y: Any) -> np.ndarray:
    options = {"ensure_2d": False, "ensure_all_finite": "allow-nan", "input_name": "y"}
    return column_or_1d(check_array(y, dtype=float, **options), warn=True)
