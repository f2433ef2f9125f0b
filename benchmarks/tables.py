"""Reading real tables, finding neighbours and the estimators, beside scikit-learn's own ways."""

import compileall
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.manifold import SpectralEmbedding
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.semi_supervised import LabelSpreading

import hyperweft as hw
from benchmarks.harness import peak_bytes, python_process, race
from benchmarks.mixed_tables import mixed_table
from hyperweft.estimators import HypergraphClassifier, HypergraphClustering, HypergraphEmbedding
from hyperweft.io.output import write_table
from hyperweft.tables.neighbours import nearest_neighbours

CLASSES = 5
READ_CSV = "import sys, pandas; pandas.read_csv(sys.argv[1])"
COPY_CSV = f"{READ_CSV}.to_csv(sys.argv[2], index=False)"


def table(rows: int, numbers: int = 6, categories: int = 6) -> tuple[pd.DataFrame, np.ndarray]:
    shape = {"rows": rows, "k": CLASSES, "numbers": numbers, "categories": categories}
    frame, classes = mixed_table(0, spread=1.0, skew=0.3, missing=0.005, **shape)
    return frame.round(4), classes


def preparation(for_numbers: Any) -> Any:
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), for_numbers), make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
    )


def reading(title: str, frame: pd.DataFrame, with_search: bool) -> None:
    """The peer's bins and one-hot columns, with and without the neighbours that ours include."""

    def bins() -> Any:
        binned = KBinsDiscretizer(8, quantile_method="averaged_inverted_cdf")
        return preparation(binned).fit_transform(frame)

    def bins_and_neighbours() -> Any:
        points = preparation(StandardScaler()).fit_transform(frame)
        points = (points.toarray() if sp.issparse(points) else points).astype(np.float32)
        return bins(), NearestNeighbors(n_neighbors=10, n_jobs=-1).fit(points).kneighbors_graph()

    race(title, lambda: hw.Hypergraph.from_table(frame), {"bins only": bins}, repeats=1)
    peers = {"bins and neighbours": bins_and_neighbours} if with_search else {}
    race(
        "with its pins listed", lambda: hw.Hypergraph.from_table(frame).incidence, peers, repeats=1
    )


def long_table() -> None:
    frame = table(10**6)[0]
    reading("from_table, 1,000,000 rows, 6 numbers and 6 categories", frame, False)
    text = pa.table({name: pa.array(frame[name]).cast(pa.string()) for name in frame})
    race("the same, every cell as text", lambda: hw.Hypergraph.from_table(text), {}, repeats=1)
    pins = hw.Hypergraph.from_table(frame).n_pins
    size = peak_bytes(lambda: hw.Hypergraph.from_table(frame).incidence)
    print(f"  {size / pins:.0f} bytes a pin at most")


def export(rows: int) -> pd.DataFrame:
    """Twelve columns as a business would have them: ids, dates, money, quoted names and tags."""
    rng = np.random.default_rng(0)
    kind, words = rng.integers(4, size=rows), np.array(["tea", "jam", "milk", "rice", "soap"])
    cities = np.array(["Zürich, CH", "São Paulo, BR", "New York, US", "Paris, FR", "Oslo, NO"])
    return pd.DataFrame(
        {
            "customer_id": [f"C{number:07}" for number in range(rows)],
            "joined": np.datetime64("2015-01-01") + rng.integers(3_000, size=rows).astype("m8[D]"),
            "seen": np.datetime64("2023-01-01") + rng.integers(10**7, size=rows).astype("m8[s]"),
            "age": rng.integers(18, 50, rows) + 10 * kind,
            "score": rng.normal(3 * kind - 4),
            "spend": [f"${each:,.2f}" for each in rng.lognormal(5 + kind)],
            "city": cities[kind + rng.integers(2, size=rows)],
            "active": rng.random(rows) < 0.2 + 0.2 * kind,
            "zip": rng.integers(10_000, 10_900, rows),
            "visits": rng.poisson(2 + kind),
            "likes": rng.choice(words, rows) + "|" + rng.choice(words, rows),
            "rate": np.where(rng.random(rows) < 0.05, np.nan, rng.random(rows).round(3)),
        }
    )


def commands(frame: pd.DataFrame | None = None, clusters: bool = True) -> None:
    """Whole processes, imports included."""
    command = partial(python_process, "-m", "hyperweft")
    compileall.compile_dir(hw.__path__[0], quiet=1)  # As installing does, and did for pandas.
    frame = table(10**6)[0] if frame is None else frame
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "table.csv"), Path(folder, "out.csv")
        write_table({name: pa.array(frame[name]) for name in frame}, path)
        title = f"{len(frame):,} rows and {frame.shape[1]:,} columns, from {frame.columns[0]}"
        peers = {"pandas.read_csv": python_process("-c", READ_CSV, path)}
        race(f"hyperweft info, {title}", command("info", path), peers, repeats=1)
        if clusters:
            peers = {"pandas, in and out": python_process("-c", COPY_CSV, path, out)}
            job = command("cluster", path, "-o", out)
            race("hyperweft cluster -o", job, peers, repeats=1, warm_up=False)


def other_tables() -> None:
    reading("from_table, 50,000 rows", table(50_000)[0], True)
    reading(
        "from_table, 5,000 rows, 500 numbers and 500 categories",
        table(5_000, 500, 500)[0],
        True,
    )


def neighbours() -> None:
    points = table(100_000, 16, 0)[0].fillna(0).to_numpy()
    points = StandardScaler().fit_transform(np.arcsinh(points)).astype(np.float32)
    search = NearestNeighbors(n_neighbors=10, algorithm="brute").fit(points)
    exact = search.kneighbors(points[:1000], 11, return_distance=False)[:, 1:]

    def score(found: np.ndarray) -> str:
        recall = (found[:1000, :, None] == exact[:, None]).any(axis=2).mean()
        ours, best = (
            np.linalg.norm(points[each[:1000]] - points[:1000, None], axis=2).mean()
            for each in (found, exact)
        )
        return f"recall {recall:.2f}, distance {ours / best:.3f} of the least"

    race(
        "10 nearest neighbours, 100,000 points in 16 dimensions",
        lambda: nearest_neighbours(points, 10, np.random.default_rng(0)),
        {"scikit-learn, exact": lambda: search.kneighbors(return_distance=False)},
        score,
        repeats=1,
        warm_up=False,
    )


def estimators() -> None:
    frame, classes = table(25_000)
    old, new, truth = frame[:20_000], frame[20_000:], classes[20_000:]
    few = np.where(np.arange(20_000) < 100, classes[:20_000], -1)

    def prepared(last: Any) -> Any:
        return make_pipeline(preparation(StandardScaler()).set_params(sparse_threshold=0), last)

    race(
        "clustering: fit 20,000 mixed rows, predict 5,000",
        lambda: HypergraphClustering(CLASSES).fit(old).predict(new),
        {
            "KMeans": lambda: (
                prepared(KMeans(CLASSES, n_init=5, random_state=0)).fit(old).predict(new)
            )
        },
        lambda found: f"adjusted Rand index {adjusted_rand_score(truth, found):.3f}",
        repeats=1,
    )
    spreading = LabelSpreading("knn", n_neighbors=10, alpha=0.9, max_iter=200, n_jobs=-1)
    forest = RandomForestClassifier(random_state=0)
    race(
        "classifier: the same, 100 labels",
        lambda: HypergraphClassifier().fit(old, few).predict(new),
        {
            "LabelSpreading": lambda: prepared(spreading).fit(old, few).predict(new),
            "random forest": lambda: prepared(forest).fit(old[:100], few[:100]).predict(new),
        },
        lambda found: f"error {np.mean(found != truth):.3f}",
        repeats=1,
    )
    pixels, digits = load_digits(return_X_y=True)

    def separation(points: np.ndarray) -> str:
        voter = KNeighborsClassifier().fit(points[::2], digits[::2])
        return f"neighbours' error {1 - voter.score(points[1::2], digits[1::2]):.3f}"

    spectral = SpectralEmbedding(10, n_neighbors=10, random_state=0)
    race(
        "embedding: digits in 10 dimensions",
        lambda: HypergraphEmbedding(10).fit_transform(pixels),
        {"SpectralEmbedding": lambda: spectral.fit_transform(pixels)},
        separation,
    )


def run() -> None:
    long_table()
    other_tables()
    commands()
    commands(export(10**6))
    commands(table(500)[0], clusters=False)
    commands(table(5_000, 500, 500)[0], clusters=False)
    neighbours()
    estimators()
