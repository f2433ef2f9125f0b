"""`rank`: finding a community from three seeds, completing baskets, and the cost of a query."""

import gzip
import time

import numpy as np
import scipy.sparse as sp
from sknetwork.ranking import PageRank

import hyperweft as hw
from benchmarks.datasets import DATA
from benchmarks.harness import race, shared_module


def run() -> None:
    communities()
    baskets()
    for count in (2_000, 20_000):
        queries(count)


def communities() -> None:
    shares = []
    for seed in range(3):
        incidence, truth = shared_module("networks").communities([60] * 300, 10, 0.3, seed)
        h = hw.Hypergraph.from_incidence(incidence)
        for each in range(50):
            shares.append(truth[hw.rank(h, np.flatnonzero(truth == each)[:3]).top(50)] == each)
    print(f"3 seeds: share of the top 50 in their community {np.mean(shares):.3f}")


def baskets() -> None:
    """Learn from half of the baskets, and hide one item of each of the others."""
    with gzip.open(DATA / "work" / "groceries.csv.gz", "rt") as lines:
        every = [line.strip().split(",") for line in lines]
    rng, h = np.random.default_rng(0), hw.Hypergraph.from_edges(every[::2])
    places = {item: place for place, item in enumerate(h.vertices.tolist())}
    cosines = (h.incidence @ h.incidence.T).toarray() / np.sqrt(np.outer(h.degrees, h.degrees))
    hits = []
    for basket in every[1::2]:
        hidden, *rest = rng.permutation([places[each] for each in basket if each in places] or [0])
        if rest:
            ours = hw.rank(h, h.vertices[rest]).scores
            scores = np.array([ours, h.degrees, cosines[rest].sum(axis=0)])
            scores[:, rest] = -1
            hits.append((scores > scores[:, [hidden]]).sum(axis=1) < 10)
    text = "hidden item in the top 10: rank {:.3f}, popularity {:.3f}, cosine neighbours {:.3f}"
    print(text.format(*np.mean(hits, axis=0)))


def queries(count: int) -> None:
    incidence, truth = shared_module("networks").communities([50] * count, 10, 0.3)
    h, seeds = hw.Hypergraph.from_incidence(incidence), np.flatnonzero(truth == 0)[:3]
    start = time.perf_counter()
    hw.rank(h, seeds)
    print(f"the first query: {time.perf_counter() - start:.2f} s")
    matrix, weights = sp.csr_matrix(incidence), dict.fromkeys(seeds.tolist(), 1)
    race(
        f"a later query, {h.n_pins:,} pins",
        lambda: hw.rank(h, seeds).top(40),
        {
            "scikit-network": lambda: np.argsort(
                -PageRank().fit_predict(matrix, weights_row=weights)
            )[3:43]
        },
        lambda top: f"{np.mean(truth[top] == 0):.2f} in the community",
    )
