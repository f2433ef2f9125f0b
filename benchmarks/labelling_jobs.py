"""The default `label` on hard promises, rare classes, numbers, tags, text and dense networks."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import average_precision_score, f1_score, r2_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_union
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC, LinearSVC

import hyperweft as hw
from benchmarks.datasets import DATA, load
from benchmarks.harness import race, shared_module

DRAWS, MAX_ROWS = 10, 10_500


def run() -> None:
    with warnings.catch_warnings(action="ignore"):
        for part in (promises, rounds, rare_classes, small_tables, numbers, text, networks):
            part()


def promises() -> None:
    print("expected accuracy less the real one; how often its interval holds; share unfamiliar")
    for name, make in shared_module("tables").LABELLING.items():
        rows = []
        for seed in range(2 * DRAWS):
            frame, truth, known = make(np.random.default_rng(seed))
            result = _label(frame, truth, known)
            real, (low, high) = _accuracy(result, truth), result.accuracy_interval
            rows.append(
                (result.expected_accuracy - real, low <= real <= high, result.unfamiliar.mean())
            )
        _show(name, rows)


def rounds() -> None:
    print("after 10 random labels and 4 rounds of 15 suggested: expected less real accuracy; real")
    sets = {name: _uci(name) for name in ("cmc", "haberman", "credit.a")}
    make = shared_module("tables").a_few_labels_on_hard_data
    for name in ("two close blobs", *sets):
        rows = []
        for seed in range(DRAWS):
            frame, truth = sets.get(name) or make(np.random.default_rng(seed))[:2]
            h, known = hw.Hypergraph.from_table(frame), _draw(truth, 10, seed)
            for _ in range(4):
                known = np.append(known, _label(h, truth, known).suggest(15))
            real = _accuracy(result := _label(h, truth, known), truth)
            rows.append((result.expected_accuracy - real, real))
        _show(name, rows)


def rare_classes() -> None:
    print("average precision; share of the rare labels suspected; rare share of 40 suggestions")
    for name, target, count in (("caravan", "Purchase", 400), ("telco", "Churn", 100)):
        frame, truth = _work(name, target)
        h, truth, rows, peers = hw.Hypergraph.from_table(frame), 1 * (truth == "Yes"), [], []
        points = _points(frame.drop(columns="customerID", errors="ignore"))
        for known in _draws(truth, count):
            result = _label(h, truth, known)
            rest, suspected = ~result.known, sum(each.given for each in result.suspects)
            precision = average_precision_score(truth[rest], result.scores[rest, 1])
            rows.append(
                (precision, suspected / truth[known].sum(), truth[result.suggest(40)].mean())
            )
            models = (
                linear_model.LogisticRegression(),
                ensemble.RandomForestClassifier(random_state=0),
                ensemble.HistGradientBoostingClassifier(),
            )
            chances = (
                m.fit(points[known], truth[known]).predict_proba(points[rest]) for m in models
            )
            peers.append([average_precision_score(truth[rest], each[:, 1]) for each in chances])
        _show(f"{name} ({truth.mean():.0%} rare)", rows, peers)


def small_tables() -> None:
    print("error over the best peer's, at 8 labels a class and at 300; geometric means")
    ratios = []
    for path in sorted((DATA / "uci").glob("*.csv.gz")):
        frame, truth = _uci(path.name.removesuffix(".csv.gz"))
        h, points, n = hw.Hypergraph.from_table(frame), _points(frame), len(truth)
        nearest = kneighbors_graph(points, 10, include_self=True)
        for count in (min(8 * (truth.max() + 1), n // 3), min(300, n // 2)):
            errors = []
            for known in _draws(truth, count):
                guesses = [_label(h, truth, known).labels, *_peers(points, nearest, truth, known)]
                errors.append([np.delete(each != truth, known).mean() for each in guesses])
            ours, *others = np.mean(errors, axis=0)
            ratios.append(np.log(ours / min(others)))
    few, many, both = (np.exp(np.mean(each)) for each in (ratios[::2], ratios[1::2], ratios))
    print(f"  {few:.3f}  {many:.3f}; both {both:.3f}", flush=True)


def numbers() -> None:
    print("R²; expected R²; share in the 90% intervals")
    for name, target, count in (("insurance", "charges", 150), ("diamonds", "price", 100)):
        frame, truth = _work(name, target)
        h, points, rows, peers = hw.Hypergraph.from_table(frame), _points(frame), [], []
        for known in _draws(truth, count):
            result = _label(h, truth, known)
            rest = ~result.known
            (low, high), true = result.interval[rest].T, truth[rest]
            inside = np.mean((low <= true) & (true <= high))
            rows.append((r2_score(true, result.labels[rest]), result.expected_r2, inside))
            models = (
                linear_model.RidgeCV(),
                ensemble.RandomForestRegressor(random_state=0),
                ensemble.GradientBoostingRegressor(random_state=0),
            )
            peers.append(
                [m.fit(points[known], truth[known]).score(points[rest], true) for m in models]
            )
        _show(name, rows, peers)


def text() -> None:
    print(
        "banking77, 400 known: accuracy, expected. intents-banking, 300 known: micro-F1, expected"
    )
    frame, truth = _work("banking77", "category")
    rows, peers, terms = [], [], _terms(frame.text)
    for known in list(_draws(truth, 400))[:5]:
        result = _label(frame, truth, known)
        rows.append((_accuracy(result, truth), result.expected_accuracy))
        guesses = LinearSVC().fit(terms[known], truth[known]).predict(terms)
        peers.append([np.delete(guesses == truth, known).mean()])
    _show("banking77", rows, peers)
    race(
        "  the time of that",
        lambda: _label(frame, truth, known).labels,
        {
            "TF-IDF and LinearSVC": lambda: (
                LinearSVC().fit((t := _terms(frame.text))[known], truth[known]).predict(t)
            )
        },
        repeats=1,
        warm_up=False,
    )

    frame, truth = _work("intents-banking", "intents")
    marks, rows, peers, terms = pd.Series(truth).str.get_dummies("|"), [], [], _terms(frame.text)
    for known in _draws(truth, 300):
        result = _label(frame, truth, known)
        rest, found = (
            ~result.known,
            np.array([[t in tags for t in marks] for tags in result.labels]),
        )
        rows.append((f1_score(marks[rest], found[rest], average="micro"), result.expected_f1))
        guesses = (
            OneVsRestClassifier(LinearSVC()).fit(terms[known], marks.iloc[known]).predict(terms)
        )
        peers.append([f1_score(marks[rest], guesses[rest], average="micro")])
    _show("intents-banking", rows, peers)


def networks() -> None:
    print("accuracy with half of the labels known; expected")
    for name in ("congress-bills", "cocitation-cora", "cocitation-citeseer", "coauthorship-cora"):
        data, rows = load(name), []
        for known in _draws(data.truth, len(data.truth) // 2):
            result = _label(data.data, data.truth, known, data.features)
            rows.append((_accuracy(result, data.truth), result.expected_accuracy))
        _show(name, rows)


def _peers(points: np.ndarray, nearest: Any, truth: np.ndarray, known: np.ndarray) -> list[Any]:
    partial = np.full(len(truth), -1)
    partial[known] = truth[known]
    spread = LabelSpreading(lambda *_: nearest, alpha=0.9).fit(points, partial).transduction_
    if not np.ptp(truth[known]):  # The others refuse a draw that holds one class.
        return [spread] + [truth[known[0]]] * 4
    forests = (
        ensemble.RandomForestClassifier(random_state=0),
        ensemble.ExtraTreesClassifier(random_state=0),
    )
    models = linear_model.LogisticRegression(max_iter=300), SVC(), *forests
    return [spread, *(each.fit(points[known], truth[known]).predict(points) for each in models)]


def _terms(texts: pd.Series) -> Any:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_union(words, pieces).fit_transform(texts)


def _points(frame: pd.DataFrame) -> np.ndarray:
    """Standard scores and one-hot columns."""
    measured = frame.select_dtypes("number")
    parts = [((measured - measured.mean()) / measured.std()).fillna(0)]
    parts += [pd.get_dummies(frame[c], dummy_na=True) for c in frame if c not in measured]
    return np.hstack(parts, dtype=float)


def _uci(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    frame = pd.read_csv(DATA / "uci" / f"{name}.csv.gz")
    return frame.iloc[:, :-1], np.unique(frame.iloc[:, -1], return_inverse=True)[1]


def _work(name: str, target: str) -> tuple[pd.DataFrame, np.ndarray]:
    frame = pd.read_csv(DATA / "work" / f"{name}.csv.gz", na_values=" ")
    if len(frame) > MAX_ROWS:
        frame = frame.sample(MAX_ROWS, random_state=0, ignore_index=True)
    return frame.drop(columns=target), frame[target].to_numpy()


def _draw(truth: np.ndarray, count: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).choice(len(truth), count, replace=False)


def _draws(truth: np.ndarray, count: int) -> Iterable[np.ndarray]:
    return (_draw(truth, count, seed) for seed in range(DRAWS))


def _label(data: Any, truth: np.ndarray, known: np.ndarray, features: Any = None) -> hw.Labelling:
    labels: Mapping[int, Any] = dict(zip(known.tolist(), truth[known].tolist(), strict=True))
    return hw.label(data, labels, features)


def _accuracy(result: hw.Labelling, truth: np.ndarray) -> float:
    return (result.labels == truth)[~result.known].mean()


def _show(name: str, rows: list[Any], peers: list[Any] | None = None) -> None:
    best = "" if peers is None else f"   best peer {np.mean(peers, axis=0).max():.3f}"
    means = "  ".join(f"{each:6.3f}" for each in np.nanmean(np.array(rows, float), axis=0))
    print(f"  {name:<28}{means}{best}", flush=True)
