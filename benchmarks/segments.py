"""The default `cluster` on tables: awkward groups, no groups, public tables, and stability."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

import hyperweft as hw
from benchmarks import awkward_tables
from benchmarks.datasets import DATA
from benchmarks.harness import race, shared_module
from benchmarks.mixed_tables import WEAK_SIGNS, mixed_table
from hyperweft.estimators import HypergraphClustering

SEEDS = range(3)
MOST_ROWS, REFITS = 3_000, 8
agreement = hw.metrics.adjusted_rand_index


def run() -> None:
    shared = shared_module("tables")
    for groups in (shared.GROUPS, awkward_tables.GROUPS):
        find_groups(groups)
    for populations in (shared.NO_GROUPS, awkward_tables.ONE_POPULATION):
        find_none(populations)
    public_tables()
    diamonds()
    stability()
    speed()


def show(rows: dict) -> None:
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string(), end="\n\n", flush=True)


def find_groups(cases: dict) -> None:
    rows = {}
    for name, draw in cases.items():
        drawn = [draw(np.random.default_rng(seed)) for seed in SEEDS]
        runs = [(truth, hw.cluster(table)) for table, truth in drawn]
        scores = [agreement(truth, result.labels) for truth, result in runs]
        called = np.mean([result.verdict == "groups" for _, result in runs])
        rows[name] = {"ARI": np.mean(scores), "least": min(scores), "called groups": called}
    show(rows)


def find_none(cases: dict, draws: int = 6) -> None:
    for name, draw in cases.items():
        tables = (draw(np.random.default_rng(seed)) for seed in range(draws))
        print(name, dict(Counter(hw.cluster(table).verdict for table in tables)), flush=True)
    print()


def uci() -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    for path in sorted((DATA / "uci").glob("*.csv.gz")):
        table = pd.read_csv(path)
        if len(table) > MOST_ROWS:
            table = table.sample(MOST_ROWS, random_state=0).reset_index(drop=True)
        yield (
            path.name.removesuffix(".csv.gz"),
            table.iloc[:, :-1],
            pd.factorize(table.iloc[:, -1])[0],
        )


def public_tables() -> None:
    rows = {}
    for name, table, truth in uci():
        rows[name] = {
            title: np.mean(
                [agreement(truth, hw.cluster(table, k, random_state=s).labels) for s in SEEDS]
            )
            for title, k in (("k given", len(set(truth))), ("k chosen", None))
        }
    show(rows)


def diamonds() -> None:
    h = hw.Hypergraph.from_table(pd.read_csv(DATA / "work" / "diamonds.csv.gz"))
    results = [hw.cluster(h, random_state=seed) for seed in range(4)]
    least = min(agreement(a.labels, b.labels) for a, b in combinations(results, 2))
    print("diamonds", [(r.verdict, r.n_clusters) for r in results], f"least ARI {least:.3f}\n")


def stability() -> None:
    """Beside that of new calls on 80% of the rows, each with another seed."""
    tables = {name: table for name, table, _ in uci() if len(table) < 1_500}
    tables |= {n: pd.read_csv(DATA / "work" / f"{n}.csv.gz") for n in ("telco", "bfi", "diamonds")}
    rows = {}
    for name, table in tables.items():
        result, scores = hw.cluster(table), []
        for seed in range(1, REFITS + 1):
            part = table.sample(frac=0.8, random_state=seed).sort_index()
            scores.append(
                agreement(result.labels[part.index], hw.cluster(part, random_state=seed).labels)
            )
        rows[name] = {"stability": result.stability, "refits": np.mean(scores)}
        rows[name] |= {"off by": abs(result.stability - np.mean(scores))}
        rows[name] |= {"confidence": result.confidence.mean()}
    show(rows)


def speed() -> None:
    table, truth = mixed_table(0, rows=20_000, k=5, **WEAK_SIGNS)

    def by_silhouette() -> np.ndarray:
        numbers = table.select_dtypes("number")
        scaled = table.assign(**(numbers - numbers.mean()) / numbers.std())
        points = pd.get_dummies(scaled).to_numpy(float)
        runs = (KMeans(k, random_state=0).fit_predict(points) for k in range(2, 11))
        return max(
            runs, key=lambda x: silhouette_score(points, x, sample_size=3_000, random_state=0)
        )

    race(
        "HypergraphClustering, 20,000 rows, k not given",
        lambda: HypergraphClustering().fit(table).labels_,
        {"KMeans with silhouettes of 3,000 rows": by_silhouette},
        lambda labels: f"ARI {agreement(truth, labels):.3f}",
    )
