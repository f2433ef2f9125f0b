"""What the estimators share: taking in X, at first and later."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from hyperweft import estimators
from hyperweft.api.data import as_hypergraph, is_incidence
from hyperweft.api.extension import extend
from hyperweft.api.new_rows import Model, NewRows, write_model
from hyperweft.basics.errors import InputError
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.ids import locate
from hyperweft.core.matching import index_ids
from hyperweft.io.files import FilePath, replacing
from hyperweft.tables.frames import columns_of
from hyperweft.tables.sparse import number_columns, table_of_matrix

Kinds = Mapping[Any, str] | str | None

# The model is saved in its own right. The rest grow with the rows, or are scikit-learn's own.
UNSAVED = (
    *("extension_", "table_"),
    *("result_", "labels_", "transduction_", "embedding_"),
    "_metadata_request",
)


@dataclass(frozen=True)
class SavedEstimator:
    """The name of an estimator's class, and its parameters and fitted attributes."""

    name: str
    state: Mapping[str, Any]

    def restored(self, model: Model) -> "HypergraphEstimator":
        estimator = {name: getattr(estimators, name) for name in estimators.__all__}[self.name]()
        vars(estimator).update(self.state, extension_=model, table_=model.encoder)
        return estimator


def check_same_rows(X: Any, y: Any) -> None:
    """scikit-learn pairs rows by position, which is seldom meant if the indexes disagree."""
    check_consistent_length(X, y)
    own, other = index_ids(X), index_ids(y)
    if (
        own is not None
        and other is not None
        and (locate(own, other) >= 0).all()
        and (own != other).any()
    ):
        advice = "if their indexes say which row is which, pass y.loc[X.index]"
        warnings.warn(
            f"X and y are in different orders, and are paired by position; {advice}.", stacklevel=3
        )


class HypergraphEstimator(BaseEstimator):
    """X is read as a table, unless it is a sparse matrix with no column of numbers."""

    columns: Kinds
    keep_case: bool

    def save(self, path: FilePath) -> None:
        """Write a file from which `hyperweft.load_model` gives this estimator back.

        It predicts as this one does, but lacks `result_` and the results for the fitted rows.
        """
        check_is_fitted(self, "extension_")
        if (name := type(self).__name__) not in estimators.__all__:
            raise InputError(f"only Hyperweft's own estimators can be saved, not a {name}")
        state = {key: value for key, value in vars(self).items() if key not in UNSAVED}
        if isinstance(state["random_state"], np.random.Generator | np.random.RandomState):
            state["random_state"] = None
        with replacing(path) as stream:
            write_model(self.extension_, stream, SavedEstimator(name, state))

    def _read(self, X: Any) -> Hypergraph:
        X = self._validated(X, reset=True)
        X = sp.csr_array(X) if self.columns is None and is_incidence(X) else X
        self._names = None if sp.issparse(X) else list(columns_of(X))
        kinds = self.columns
        if self._names is None:
            self._numbers = number_columns(X)
            if not len(self._numbers):
                return as_hypergraph(X)
            X = table_of_matrix(X, self._numbers)
            if isinstance(kinds, str):
                kinds = dict.fromkeys(self._numbers.tolist(), kinds)
        return Hypergraph.from_table(X, columns=kinds, keep_case=self.keep_case)

    def _keep(self, hypergraph: Hypergraph, result: Any) -> None:
        self.extension_, self.result_ = extend(hypergraph, result), result
        self.table_ = hypergraph.table.encoder if hypergraph.table else None

    def _place(self, X: Any) -> NewRows:
        """Columns go by position, as everywhere in scikit-learn, which has checked their names."""
        check_is_fitted(self, "extension_")
        X = self._validated(X, reset=False)
        if self._names is None:
            X = sp.csr_array(X)
            X = table_of_matrix(X, self._numbers) if len(self._numbers) else X
        else:
            cells = columns_of(X.toarray() if sp.issparse(X) else X).values()
            X = dict(zip(self._names, cells, strict=True))
        new = self.extension_(X)
        for note in new.drift:
            warnings.warn(note, stacklevel=3)
        return new

    def _validated(self, X: Any, reset: bool) -> Any:
        if hasattr(X, "columns"):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if isinstance(X, list) and np.asarray(X[:1000]).dtype.kind == "U":
            X = np.array(X, object)  # Or numbers beside text would be turned into text.
        options = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}
        return validate_data(self, X, reset=reset, ensure_min_samples=1 + reset, **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        accepts = tags.input_tags
        accepts.sparse = accepts.string = accepts.allow_nan = True
        return tags
