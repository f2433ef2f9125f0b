from dataclasses import replace
from itertools import product
from math import log, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyperweft import FactorModel, InputError

TERMS = st.lists(st.tuples(st.lists(st.sampled_from("abcd"), max_size=5), st.integers(-9, 9)))


@given(TERMS, st.sampled_from([("spin", (-1, 1)), ("binary", (0, 1))]), st.booleans())
def test_a_polynomial_scores_as_it_evaluates(terms, domain, maximise):
    model = FactorModel.from_polynomial(terms, domain[0], maximise=maximise, variables=list("dcba"))
    for point in product(domain[1], repeat=4):
        at = dict(zip("dcba", point, strict=True))
        value = sum(coefficient * prod(at[name] for name in term) for term, coefficient in terms)
        assert model.log_score(point) == model.log_score(at) == (value if maximise else -value)


def test_a_table_has_an_axis_for_each_variable_in_scope_order():
    table = np.arange(24.0).reshape(2, 3, 4)
    model = FactorModel.from_tables([["z", "x", "y"], []], [table, 2])
    assert model.variables.tolist() == ["x", "y", "z"]
    assert model.domain_sizes.tolist() == [3, 4, 2]
    assert model.log_score({"z": 1, "x": 0, "y": 2}) == pytest.approx(log(2 * table[1, 0, 2]))
    assert model.log_score([0, 0, 0]) == -np.inf
    assert repr(model) == "FactorModel(3 variables, 2 factors)"


def test_stacked_arrays_equal_lists_and_stay_the_users():
    scopes, tables = np.array([[0, 1], [2, 1]]), np.arange(1.0, 13).reshape(2, 3, 2)
    stacked = FactorModel.from_tables(scopes, tables)
    listed = FactorModel.from_tables(scopes.tolist(), tables.tolist())
    assert stacked.log_entries.tolist() == listed.log_entries.tolist()
    assert stacked.domain_sizes.tolist() == listed.domain_sizes.tolist() == [3, 2, 3]
    assert tables[0, 0, 0] == 1 and tables.flags.writeable and scopes.flags.writeable


@pytest.mark.parametrize(
    ("scopes", "tables", "message"),
    [
        ([[0]], [], "1 scope but 0 tables"),
        ([[0, 1]], [[1, 2, 3, 4]], "2 variables, but its table has 1 axis"),
        ([["a"], ["a"]], [[1, 2], [1, 2, 3]], "'a' has 2 labels in factor 0, but 3"),
        ([[0], [1, 1]], [[1, 1], np.eye(2)], "factor 1 names variable 1 twice"),
        ([[0], [1]], [[1, 1], [1, -1]], "factor 1 has a negative entry.*log=True"),
        ([[0], [1]], [[1, 1], [1, np.nan]], "factor 1 has an entry that is NaN"),
        ([[0]], [[1, np.inf]], "infinite"),
        ([[0]], [["a", "b"]], "arrays of numbers"),
        ([[0, 1]], [[[1], [1, 2]]], "rectangular"),
        ([[0]], [[]], "domain size of at least 1"),
        ([range(40)], [np.broadcast_to(1.0, (2,) * 40)], "the limit is 200,000,000"),
    ],
)
def test_bad_tables_are_named(scopes, tables, message):
    with pytest.raises(InputError, match=message):
        FactorModel.from_tables(scopes, tables)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({tuple(range(200_000)): 1}, "the limit is 200,000,000"),
        ({tuple(range(64)): 1}, "the limit is 200,000,000"),
        ({(0, 1): np.nan}, r"coefficient of \(0, 1\)"),
        ({"ab": 1}, "list of .* ids"),
        ([1, 2], "map tuples of variables to numbers"),
    ],
)
def test_bad_polynomials_are_named(terms, message):
    with pytest.raises(InputError, match=message):
        FactorModel.from_polynomial(terms)


def test_arrays_that_kernels_would_overrun_are_refused():
    model = FactorModel.from_tables([[0, 1]], [np.eye(2)])
    for change in (
        {"members": np.array([0, 2])},
        {"starts": np.array([0, 3])},
        {"log_entries": np.zeros(3)},
        {"domain_sizes": np.array([2])},
    ):
        with pytest.raises(InputError):
            replace(model, **change)
