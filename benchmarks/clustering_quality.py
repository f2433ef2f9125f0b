"""The adjusted Rand index of the default `cluster` on public data, beside its peers."""

import time
from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse as sp
from kmodes.kmodes import KModes
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sknetwork.clustering import Leiden

import hyperweft as hw
from benchmarks import datasets
from benchmarks.harness import baselines
from benchmarks.mixed_tables import battery

DEVELOPMENT = (
    "mushroom",
    "cancer",
    "congress",
    "zoo",
    "20news",
    "letter",
    "contact-high-school",
    "contact-primary-school",
    "email-Eu-core",
    "coauthorship-cora",
    "cocitation-cora",
    "coauthorship-dblp",
    "walmart-trips",
)
# The defaults were fixed before these were run.
HELD_OUT = ("adult", "soybean", "senate-bills", "house-committees", "senate-committees")
PLANTED_COUNTS = (2, 3, 5, 8, 13, 20, 35, 50)
SEEDS = range(3)


def run() -> None:
    compare(DEVELOPMENT)
    compare(HELD_OUT)
    compare_mixed()
    choose_counts()


def compare(names: tuple[str, ...]) -> None:
    """The true k is given. Every figure is a mean over `SEEDS`."""
    rows = {}
    for name in names:
        found = datasets.load(name).largest_component()
        start = time.perf_counter()
        ours = score(found, "auto")
        seconds = (time.perf_counter() - start) / len(SEEDS)
        peers = peer_scores(found)
        rows[name] = {"default": ours, "spectral": score(found, "spectral"), **peers}
        rows[name] |= {"best peer": max(peers.values()), "seconds": seconds}
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean(skipna=False)
    table["lead"] = table["default"] - table["best peer"]
    print(table.round(3).to_string(na_rep=""), end="\n\n", flush=True)


def score(found: datasets.Dataset, method: str) -> float:
    results = (hw.cluster(found.data, found.n_classes, method, random_state=s) for s in SEEDS)
    return mean_index(found, [result.labels for result in results])


def peer_scores(found: datasets.Dataset) -> dict[str, float]:
    """Leiden picks its own k. KModes, and KMeans with numbers kept as numbers, are for tables."""
    data, k = found.data, found.n_classes
    is_table = isinstance(data, pd.DataFrame)
    matrix = sp.csr_matrix(OneHotEncoder().fit_transform(data.astype(str)) if is_table else data)
    matrix.indices, matrix.indptr = sp.safely_cast_index_arrays(matrix)
    peers = {
        "KMeans": partial(kmeans, matrix, k),
        "Leiden": lambda seed: Leiden(random_state=seed).fit(matrix, True).labels_row_,
    }
    if is_table:
        codes = data.apply(lambda column: pd.factorize(column)[0]).to_numpy()
        peers["KModes"] = lambda seed: KModes(k, random_state=seed).fit_predict(codes)
        numbers = StandardScaler(), make_column_selector(dtype_include="number")
        scaled = make_column_transformer(numbers, remainder=OneHotEncoder()).fit_transform(data)
        peers["KMeans, scaled"] = partial(kmeans, scaled, k)
    return {name: mean_index(found, list(map(peer, SEEDS))) for name, peer in peers.items()}


def kmeans(points: np.ndarray | sp.csr_matrix, k: int, seed: int) -> np.ndarray:
    return KMeans(k, n_init=5, random_state=seed).fit_predict(points)


def mean_index(found: datasets.Dataset, runs: list[np.ndarray]) -> float:
    return float(np.mean([hw.metrics.adjusted_rand_index(found.truth, each) for each in runs]))


def compare_mixed(seed: int = 2) -> None:
    """The peers are given k, and see standardised and one-hot columns."""
    rows = {}
    for name, table, truth in battery(seed):
        k, numbers = len(np.unique(truth)), table.select_dtypes("number")
        scaled = table.copy()
        scaled[numbers.columns] = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
        points, free = pd.get_dummies(scaled).to_numpy(float), hw.cluster(table)
        runs = {
            "default": hw.cluster(table, k).labels,
            "choosing k": free.labels,
            "KMeans": kmeans(points, k, 0),
            "GaussianMixture": GaussianMixture(k, n_init=3, random_state=0).fit_predict(points),
        }
        rows[name] = {peer: hw.metrics.adjusted_rand_index(truth, runs[peer]) for peer in runs}
        rows[name] |= {"true k": k, "chosen k": free.n_clusters}
    figures = pd.DataFrame(rows).T
    figures.loc["mean"] = figures.mean()
    print(figures.round(3).to_string(), end="\n\n", flush=True)


def choose_counts() -> None:
    print("planted, 10^5 pins, k not given")
    for k in PLANTED_COUNTS:
        incidence, truth = baselines().planted(10**5, k)
        result = hw.cluster(incidence)
        index = hw.metrics.adjusted_rand_index(truth, result.labels)
        print(f"  true {k:>2}, chosen {result.n_clusters:>2}, ARI {index:.4f}", flush=True)
