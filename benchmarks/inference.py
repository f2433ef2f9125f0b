"""`infer` on the public UAI models and on random spin glasses, beside toulbar2 and an annealer."""

import csv
import shutil
import tempfile
from functools import partial
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np

import hyperweft as hw
from benchmarks.harness import SHARED, peak_bytes, python_process, race
from hyperweft.inference import toulbar2
from hyperweft.io.uai import read_uai

UAI = SHARED / "data" / "formats" / "uai"
PEER_SECONDS = 2
SCRIPT = "import sys, pytoulbar2; p = pytoulbar2.CFN(); p.Read(sys.argv[1]); print(p.Solve())"


def run():
    with tempfile.TemporaryDirectory() as folder:
        # Every figure of ours is without the extra.
        with patch.object(toulbar2, "is_installed", lambda: False):
            public_models(Path(folder))
            spin_glasses()
            large_models()
        if toulbar2.is_installed():
            path = shutil.copy(UAI / "Grids_12.uai", folder)
            command = python_process("-m", "hyperweft", "infer", path)
            race(
                "Grids_12, whole process", command, {"toulbar2": python_process("-c", SCRIPT, path)}
            )


def public_models(folder):
    with (UAI / "OPTIMA.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for number, row in enumerate(rows):
        # toulbar2 applies whatever evidence lies beside a model, so each row gets its own copy.
        path, evidence = shutil.copy(UAI / row["file"], folder / f"{number}.uai"), None
        if row["evidence"] != "-":
            evidence = shutil.copy(UAI / row["evidence"], f"{path}.evid")
        peers = {"toulbar2": partial(branch_and_bound, path)} if find_spec("pytoulbar2") else {}
        title = f"{row['file']}{' with evidence' if evidence else ''}: {row['map_ln_prob']}"
        race(title, partial(ours, path, evidence), peers, partial(describe, read_uai(path)))


def ours(model, evidence=None):
    result = hw.infer(model, evidence)
    return result.assignment, result.proved


def branch_and_bound(path):
    import pytoulbar2

    problem = pytoulbar2.CFN()
    problem.Read(str(path))
    solution = problem.Solve(timeLimit=PEER_SECONDS)
    return solution and solution[0], not problem.Option.limited


def describe(model, answer):
    assignment, proved = answer
    if assignment is None:
        return "no assignment"
    return f"{model.log_score(assignment):.6f}{', proved' if proved else ''}"


def lattice(*shape):
    ids = np.arange(np.prod(shape)).reshape(shape)
    lines = [np.moveaxis(ids, axis, 0) for axis in range(len(shape))]
    return np.concatenate([np.stack([each[:-1].ravel(), each[1:].ravel()], 1) for each in lines])


def spin_model(edges, couplings):
    parity = (-1.0) ** np.indices((2,) * edges.shape[1]).sum(axis=0)
    return hw.FactorModel.from_tables(edges, np.multiply.outer(couplings, parity), log=True)


def spin_glasses():
    """Gaussian couplings. The annealer runs at its default length, and ten times that."""
    rng = np.random.default_rng(1)
    graphs = {
        "complete graph on 400": np.array(list(combinations(range(400), 2))),
        "16 × 16 × 16 lattice": lattice(16, 16, 16),
        "150 × 150 grid": lattice(150, 150),
    }
    for name, edges in graphs.items():
        couplings = rng.normal(size=len(edges))
        model, peers = spin_model(edges, couplings), {}
        if find_spec("dwave"):
            peers = {f"dwave, {n:,} sweeps": annealer(edges, couplings, n) for n in (10**3, 10**4)}
        race(
            f"Spin glass, {name}", partial(ours, model), peers, partial(describe, model), repeats=1
        )


def annealer(edges, couplings, sweeps):
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    n = edges.max() + 1
    energy = dimod.BQM.from_numpy_vectors(np.zeros(n), (*edges.T, -couplings), 0, "SPIN")

    def job():
        spins = SimulatedAnnealingSampler().sample(energy, num_sweeps=sweeps, seed=0).first.sample
        return [int(spins[v] > 0) for v in range(n)], False

    return job


def large_models():
    rng = np.random.default_rng(2)
    chain, grid = lattice(10**6), lattice(1000, 1000)
    models = {
        "chain of 10⁶, 4 labels": hw.FactorModel.from_tables(chain, rng.random((len(chain), 4, 4))),
        "spin glass, 1000 × 1000 grid": spin_model(grid, rng.normal(size=len(grid))),
    }
    for name, model in models.items():
        job = partial(race, name, partial(ours, model), {}, partial(describe, model), 1, False)
        print(f"  peak memory {peak_bytes(job) / 1e9:.2f} GB above the model")
