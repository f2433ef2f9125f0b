import numpy as np
import pytest

import hyperweft as hw
from hyperweft.core.results.inference import InfeasibleError
from hyperweft.inference import local_search, solve, toulbar2

needs_extra = pytest.mark.skipif(not toulbar2.is_installed(), reason="needs the extra `proofs`")


@needs_extra
@pytest.mark.parametrize("seed", range(6))
def test_optima_agree_with_brute_force(random_case, seed):
    model, evidence, scores = random_case(seed)
    result = hw.infer(model, evidence, "toulbar2")
    assert result.proved
    assert scores[tuple(result.assignment)] == pytest.approx(scores.max(), rel=1e-9, abs=0)


@needs_extra
def test_it_proves_what_the_other_methods_found(grid, monkeypatch, capfd):
    best = hw.infer(grid(7)).log_score
    monkeypatch.setitem(solve.ELIMINATION_ENTRIES, "auto", -500)
    monkeypatch.setattr(local_search, "MOST_SWEEPS", 512)
    result = hw.infer(grid(7))
    assert result.method.endswith("toulbar2") and result.proved
    assert result.log_score == pytest.approx(best)
    assert capfd.readouterr() == ("", "")


@needs_extra
def test_huge_penalties_do_not_hide_small_scores():
    small = np.random.default_rng(0).normal(size=(8, 2))
    scopes, tables = [[v] for v in range(8)] + [[0, 1]], [*small, -1e15 * np.eye(2)]
    model = hw.FactorModel.from_tables(scopes, tables, log=True)
    assert hw.infer(model, method="toulbar2").as_dict() == hw.infer(model).as_dict()


@needs_extra
def test_it_proves_infeasibility(pigeons):
    with pytest.raises(InfeasibleError):
        hw.infer(pigeons(5, 4), method="toulbar2")


@needs_extra
def test_running_out_of_time_is_no_proof(grid):
    assert not hw.infer(grid(40), method="toulbar2", time_limit=0.7).proved


def test_a_child_that_fails_is_reported_and_proves_nothing(grid, tmp_path, monkeypatch):
    (tmp_path / "pytoulbar2.py").write_text("raise ImportError('no such library')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(toulbar2, "is_installed", lambda: True)
    result = hw.infer(grid(4), method="toulbar2")
    assert not result.proved
    assert "toulbar2 failed: ImportError: no such library" in result.notes


def test_a_missing_extra_is_named(without_extra):
    with pytest.raises(hw.InputError, match=r"\.\[proofs\]"):
        hw.infer(hw.FactorModel.from_tables([[0]], [np.ones(2)]), method="toulbar2")
