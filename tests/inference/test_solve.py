"""Every method against brute force, and on models that are too wide to eliminate."""

import csv
from collections import Counter

import numpy as np
import pytest

import hyperweft as hw
from hyperweft.core.results.inference import InfeasibleError
from hyperweft.inference import backtracking, local_search, message_passing, solve

pytestmark = pytest.mark.usefixtures("without_extra")


@pytest.fixture(autouse=True)
def short_annealing(monkeypatch):
    monkeypatch.setattr(local_search, "MOST_SWEEPS", 512)


@pytest.mark.parametrize(
    ("method", "cases", "optimal", "proved"),
    [("elimination", 300, 1, 1), ("message-passing", 300, 0.95, 0.7), ("local-search", 100, 1, 0)],
)
def test_claims_hold_against_brute_force(random_case, method, cases, optimal, proved):
    tally = Counter()
    for seed in range(cases):
        model, evidence, scores = random_case(seed)
        if scores.max() == -np.inf:
            with pytest.raises(InfeasibleError):
                hw.infer(model, evidence, method)
            continue
        result = hw.infer(model, evidence, method)
        rounding = 1e-9 * np.abs(scores[scores > -np.inf]).max()
        assert result.log_score == pytest.approx(scores[tuple(result.assignment)], 0, rounding)
        assert result.upper_bound >= scores.max() - rounding
        assert result.proved == (result.upper_bound == result.log_score)
        best = result.log_score >= scores.max() - rounding
        tally.update(feasible=1, optimal=int(best), proved=int(result.proved))
    assert 0.8 * cases < tally["feasible"] < cases
    assert tally["optimal"] >= optimal * tally["feasible"]
    assert tally["proved"] >= proved * tally["feasible"]


def test_proofs_from_an_unfinished_bound_are_sound(grid, monkeypatch):
    monkeypatch.setattr(message_passing, "MOST_ROUNDS", 5)
    proofs = 0
    for side in range(5, 12):
        for strength in 0.3, 0.45, 0.6:
            model = grid(side, strength)
            result, best = hw.infer(model, method="message-passing"), hw.infer(model).log_score
            assert result.upper_bound >= best - 1e-9
            proofs += result.proved
    assert proofs >= 10


def test_local_search_finds_the_ground_state_of_a_frustrated_grid(grid):
    exact, found = (hw.infer(grid(14), method=name) for name in ("elimination", "local-search"))
    assert found.log_score == pytest.approx(exact.log_score)
    assert not found.proved and not found.converged
    assert "not proved optimal" in found.notes[0] and ".[proofs]" in found.notes[1]


def test_message_passing_proves_a_wide_attractive_grid(grid):
    model = grid(60, strength=0.4, attractive=True)
    with pytest.raises(hw.InputError, match="3,600 variables are too densely linked"):
        hw.infer(model, method="elimination")
    result = hw.infer(model)
    assert (result.method, result.proved) == ("message-passing", True)
    assert result.log_score >= hw.infer(model, method="local-search").log_score - 1e-9


def test_a_planted_optimum_of_order_three_is_found():
    rng = np.random.default_rng(0)
    truth, triples = rng.choice([-1, 1], 3000), rng.integers(3000, size=(12_000, 3))
    hints = np.where(rng.random(3000) < 0.15, -truth, truth)
    terms = [*zip(triples, truth[triples].prod(axis=1), strict=True)]
    terms += [([v], 0.3 * hint) for v, hint in enumerate(hints)]
    result = hw.infer(hw.FactorModel.from_polynomial(terms, maximise=True))
    assert np.array_equal(result.assignment, truth)


def test_narrow_components_are_solved_beside_a_wide_one(pigeons):
    wide = pigeons(30, 30)
    scopes = [*wide.members.reshape(-1, 2), [100, 101]]
    model = hw.FactorModel.from_tables(scopes, [1 - np.eye(30)] * 435 + [[[1, 2], [3, 1]]])
    result = hw.infer(model)
    assert result.method.startswith("elimination + ") and result.proved
    assert sorted(result.assignment[:30]) == list(range(30))
    assert result.assignment[30:].tolist() == [1, 0]


def test_a_hub_with_many_neighbours_is_eliminated_last():
    couplings = np.random.default_rng(0).normal(size=50_000)
    scopes = np.stack([np.zeros(50_000, int), 1 + np.arange(50_000)], axis=1)
    tables = np.multiply.outer(couplings, [[1, -1], [-1, 1]])
    result = hw.infer(hw.FactorModel.from_tables(scopes, tables, log=True))
    assert result.method == "elimination"
    assert result.log_score == pytest.approx(np.abs(couplings).sum())


def test_backtracking_proves_infeasibility_or_admits_that_it_cannot(pigeons, monkeypatch):
    monkeypatch.setitem(solve.ELIMINATION_ENTRIES, "auto", 0)
    with pytest.raises(InfeasibleError, match="infeasible"):
        hw.infer(pigeons(7, 6))
    monkeypatch.setattr(backtracking, "WORK", 10**5)
    with pytest.raises(hw.ConvergenceError, match="no proof that the model is infeasible"):
        hw.infer(pigeons(14, 13))


def test_the_result_depends_on_the_seed_alone(grid):
    def answer(threads, seed):
        with hw.use_threads(threads):
            return hw.infer(grid(40), random_state=seed).assignment.tolist()

    assert answer(1, 0) == answer(2, 0) != answer(2, 1)


@pytest.mark.parametrize("method", ["auto", "message-passing", "local-search"])
@pytest.mark.parametrize("seconds", [1e-9, 0.1])
def test_a_time_limit_still_gives_an_honest_answer(grid, method, seconds):
    result = hw.infer(grid(40), method=method, time_limit=seconds)
    assert not result.proved
    assert result.log_score == pytest.approx(grid(40).log_score(result.assignment))
    # Random labels score about 0, greedy ones over 2,000, and the best known 2,664.
    assert 2000 < result.log_score < result.upper_bound
    assert result.upper_bound > 2664


def test_the_public_optima_are_proved_without_the_extra(shared):
    folder = shared / "data" / "formats" / "uai"
    rows = list(csv.DictReader((folder / "OPTIMA.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        evidence = None if row["evidence"] == "-" else folder / row["evidence"]
        result = hw.infer(folder / row["file"], evidence)
        assert result.log_score == pytest.approx(float(row["map_ln_prob"]), abs=1e-8), row["file"]
        assert result.proved, row["file"]
