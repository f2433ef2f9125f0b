from math import log

import numpy as np
import pytest

import hyperweft as hw
from hyperweft.core.results.inference import InfeasibleError

CROSSED = "MARKOV 2 2 2 2 2 0 1 2 1 0 4 1 4 2 1 4 1 3 1 1"
SPINS = {(0, 1, 2): -10, (0,): 1, (1,): 2, (2,): 3}


def test_scopes_in_either_order_and_evidence_only_when_named(tmp_path):
    (model := tmp_path / "m.uai").write_text(CROSSED)
    (evidence := tmp_path / "m.uai.evid").write_text("1 0 0")
    result = hw.infer(model)
    assert (result.assignment.tolist(), result.proved) == ([1, 0], True)
    assert result.log_score == pytest.approx(log(6))
    for given in evidence, str(evidence), {0: 0}, {np.int32(0): np.float64(0)}:
        result = hw.infer(str(model), given)
        assert result.as_dict() == {0: 0, 1: 1}
        assert result.log_score == pytest.approx(log(4))


def test_a_spin_polynomial_is_minimised():
    model = hw.FactorModel.from_polynomial(SPINS)
    result = hw.infer(model)
    assert (result.assignment.tolist(), result.value, result.log_score) == ([1, -1, -1], -14, 14)
    assert hw.infer(model, {0: -1}).as_dict() == {0: -1, 1: 1, 2: -1}


def test_a_binary_polynomial_is_maximised_on_request():
    terms = {("a",): 2, ("b",): 3, ("a", "b"): -4, (): 10}
    result = hw.infer(hw.FactorModel.from_polynomial(terms, "binary", maximise=True))
    assert (result.as_dict(), result.value) == ({"a": 0, "b": 1}, 13)


@pytest.mark.parametrize("method", ["auto", "elimination", "message-passing", "local-search"])
def test_models_with_nothing_to_decide(method):
    assert hw.infer(hw.FactorModel.from_tables([], []), method=method).log_score == 0
    model = hw.FactorModel.from_tables([[], ["a"]], [3, [1, 2]], variables=["idle", "a"])
    result = hw.infer(model, {"a": 0}, method)
    assert (result.assignment.tolist(), result.proved) == ([0, 0], True)
    assert result.log_score == pytest.approx(log(3))
    assert "No factor bears on 1 variable" in result.notes[0]


@pytest.mark.parametrize("method", ["auto", "message-passing", "local-search"])
def test_an_infeasible_model_says_so(method):
    with pytest.raises(InfeasibleError, match="infeasible: every assignment picks"):
        hw.infer(hw.FactorModel.from_tables([[0], [1]], [[1, 2], [0, 0]]), method=method)
    with pytest.raises(InfeasibleError, match="agrees with the evidence"):
        hw.infer(hw.FactorModel.from_tables([[0, 1]], [np.eye(2)]), {0: 0, 1: 1}, method)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"evidence": {0: 0}}, "variable 0 can be -1 or 1, not 0"),
        ({"evidence": {7: 1}}, "there is no variable 7"),
        ({"evidence": [1, 1, 1]}, "evidence must map"),
        ({"method": "magic"}, "method must be one of"),
        ({"time_limit": 0}, "time_limit must be"),
        ({"model": SPINS}, "must be a FactorModel or a path"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(hw.InputError, match=message):
        hw.infer(**{"model": hw.FactorModel.from_polynomial(SPINS)} | arguments)
