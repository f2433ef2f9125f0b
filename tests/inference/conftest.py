"""Small random models, with the score of every assignment worked out by broadcasting."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pytest

import hyperweft as hw
from hyperweft.inference import toulbar2


class Case(NamedTuple):
    model: hw.FactorModel
    evidence: dict
    scores: np.ndarray  # An axis for each variable; -inf against the evidence.


def make_case(seed, most_variables=8):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, most_variables + 1))
    sizes = rng.choice([1, 2, 2, 2, 3, 4], n)
    zeros, scale = rng.choice([0, 0, 0.1, 0.3]), rng.choice([1e-12, 1, 1, 1e9])
    scopes = [[v] for v in range(n)]
    scopes += [rng.permutation(n)[: rng.integers(5)].tolist() for _ in range(rng.integers(3 * n))]
    tables, scores = [], np.zeros(sizes)
    for scope in scopes:
        shape = tuple(sizes[scope])
        table = rng.integers(-2, 3, shape) if seed % 3 == 0 else rng.normal(size=shape)
        forbidden = (rng.random(shape) < zeros) & (np.size(table) > 2)
        tables.append(np.where(forbidden, -np.inf, scale * table))
        others = [v for v in range(n) if v not in scope]
        scores += np.expand_dims(tables[-1].transpose(np.argsort(scope)), others)
    evidence = {v: int(rng.integers(sizes[v])) for v in range(n) if rng.random() < 0.1}
    for v, label in evidence.items():
        np.moveaxis(scores, v, 0)[np.arange(sizes[v]) != label] = -np.inf
    return Case(hw.FactorModel.from_tables(scopes, tables, log=True), evidence, scores)


@pytest.fixture(scope="session")
def random_case():
    return make_case


@pytest.fixture
def without_extra(monkeypatch):
    monkeypatch.setattr(toulbar2, "is_installed", lambda: False)


@pytest.fixture(scope="session")
def pigeons():
    """A model that puts each of some pigeons in a hole of its own."""

    def model(count, holes):
        pairs = list(combinations(range(count), 2))
        return hw.FactorModel.from_tables(pairs, [1 - np.eye(holes)] * len(pairs))

    return model


@pytest.fixture(scope="session")
def grid():
    """A square grid with random fields, and couplings that are ±`strength` or all attractive."""

    def model(side, strength=1.0, attractive=False):
        rng, ids = np.random.default_rng(side), np.arange(side * side).reshape(side, side)
        rows = np.concatenate([ids, ids.T])
        pairs = np.stack([rows[:, :-1].ravel(), rows[:, 1:].ravel()], axis=1).tolist()
        signs = np.ones(len(pairs)) if attractive else rng.choice([-1, 1], len(pairs))
        terms = [*zip(pairs, strength * signs, strict=True)]
        terms += zip(ids.reshape(-1, 1), rng.normal(size=ids.size), strict=True)
        return hw.FactorModel.from_polynomial(terms, maximise=True)

    return model
