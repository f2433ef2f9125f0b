"""The accuracy and calibration of the default `label`, beside the best of four peers."""

import time
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import kneighbors_graph
from sklearn.semi_supervised import LabelSpreading
from sknetwork.classification import DiffusionClassifier

import hyperweft as hw
from benchmarks.datasets import Dataset, load
from hyperweft.api.data import as_hypergraph

DRAWS = 10
# For each set, the counts of known labels.
CELLS = {
    "mushroom": (20, 100),
    "cancer": (14, 70),
    "congress": (10, 44),
    "chess": (64, 320),
    "nursery": (100, 500),
    "letter": (20, 100),
    "20news": (20, 100),
}
# No default was chosen on these.
UNSEEN = {
    "adult": (20, 100),
    "soybean": (40, 100),
    "senate-bills": (20, 100),
    "house-committees": (20, 100),
    "senate-committees": (20, 100),
}
CITATIONS = ("cocitation-cora", "cocitation-citeseer", "coauthorship-cora", "coauthorship-dblp")
MEASUREMENTS = ("letter", "adult")


def run() -> None:
    errors(CELLS)
    citations()
    calibration()
    suggestions()
    noise()
    errors(UNSEEN)


def errors(cells: dict[str, tuple[int, int]]) -> None:
    print("error on the unlabelled: ours, the best peer's, their ratio; our calibration error")
    ratios = []
    for name, counts in cells.items():
        data = load(name)
        h, peers = as_hypergraph(data.data), Peers(name, data)
        for count in counts:
            rows, miscalibrated = [], []
            for known in _draws(data, count):
                result = _label(h, data, known)
                guesses = {"ours": _guesses(result, data), **peers.guesses(known)}
                rows.append({who: _error(each, data, known) for who, each in guesses.items()})
                miscalibrated.append(calibration_error(result, data.truth))
            means = pd.DataFrame(rows).mean()
            best = means.drop("ours").idxmin()
            ratios.append(means["ours"] / means[best])
            print(
                f"  {name:<18}{count:4}  {means['ours']:.3f}  {means[best]:.3f} {best:<15}"
                f"{ratios[-1]:.2f}  {np.mean(miscalibrated):.3f}",
                flush=True,
            )
    print(f"  geometric mean {np.exp(np.log(ratios).mean()):.3f}, worst {max(ratios):.2f}")


def citations() -> None:
    print("accuracy over the published splits, with features where there are any")
    for name in CITATIONS:
        data, accuracies, seconds = load(name), [], []
        for known in data.splits:
            start = time.perf_counter()
            result = _label(data.data, data, known)
            seconds.append(time.perf_counter() - start)
            accuracies.append(1 - _error(_guesses(result, data), data, known))
        print(f"  {name:<22}{np.mean(accuracies):.1%}  {np.median(seconds):.2f} s", flush=True)


def calibration() -> None:
    print("with 100 labels: expected calibration error, expected accuracy, accuracy")
    for name in CELLS:
        data = load(name)
        h, rows = as_hypergraph(data.data), []
        for known in _draws(data, 100):
            result = _label(h, data, known)
            accuracy = 1 - _error(_guesses(result, data), data, known)
            rows.append((calibration_error(result, data.truth), result.expected_accuracy, accuracy))
        print("  {:<10}{:.3f}  {:.3f}  {:.3f}".format(name, *np.mean(rows, axis=0)), flush=True)


def suggestions() -> None:
    print("error from 10 random labels and then: 40 suggested at once, in 4 rounds; 40, 80 random")
    for name in CELLS:
        data = load(name)
        h, rows = as_hypergraph(data.data), []
        for drawn in _draws(data, 90):
            sets = [_grown(h, data, drawn[:10], rounds) for rounds in ([40], [10] * 4)]
            sets += [drawn[:50], drawn]
            rows.append([_error(_guesses(_label(h, data, s), data), data, s) for s in sets])
        print(f"  {name:<10}" + "  ".join(f"{e:.3f}" for e in np.mean(rows, axis=0)), flush=True)


def noise() -> None:
    print("error with 100 labels, without and with 20 columns of noise; the noise's importance")
    for name in CELLS:
        if sp.issparse((data := load(name)).data):
            continue
        rng = np.random.default_rng(0)
        added = {f"noise {i}": rng.choice(list("abcd"), len(data.truth)) for i in range(20)}
        tables, rows = [as_hypergraph(t) for t in (data.data, data.data.assign(**added))], []
        for known in _draws(data, 100):
            results = [_label(h, data, known, m) for m in ("spread", "auto") for h in tables]
            share = sum(results[-1].importance[column] for column in added)
            rows.append([*(_error(_guesses(each, data), data, known) for each in results), share])
        text = "  {:<10}spread {:.3f} to {:.3f}   default {:.3f} to {:.3f}   {:.0%}"
        print(text.format(name, *np.mean(rows, axis=0)), flush=True)


def calibration_error(result: hw.Labelling, truth: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, in ten bins of equal width."""
    guessed = result.reached & ~result.known
    confidence, right = result.confidence[guessed], (result.labels == truth)[guessed]
    bins = np.minimum(10 * confidence, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(bins)


def _draws(data: Dataset, count: int) -> Iterator[np.ndarray]:
    for seed in range(DRAWS):
        yield np.random.default_rng(seed).choice(len(data.truth), count, replace=False)


def _label(h: object, data: Dataset, known: np.ndarray, method: str = "auto") -> hw.Labelling:
    labels = dict(zip(known.tolist(), data.truth[known].tolist(), strict=True))
    return hw.label(h, labels, data.features, method)


def _grown(h: hw.Hypergraph, data: Dataset, known: np.ndarray, rounds: list[int]) -> np.ndarray:
    for count in rounds:
        known = np.append(known, _label(h, data, known).suggest(count))
    return known


def _guesses(result: hw.Labelling, data: Dataset) -> np.ndarray:
    return np.where(result.reached, result.labels, -1).astype(int)


def _error(guesses: np.ndarray, data: Dataset, known: np.ndarray) -> float:
    """A vertex with no guess is given the commonest known class."""
    guesses = np.where(guesses < 0, np.bincount(data.truth[known]).argmax(), guesses)
    return np.delete(guesses != data.truth, known).mean()


class Peers:
    """They see one-hot columns and standardised measurements, or else the bipartite graph."""

    def __init__(self, name: str, data: Dataset) -> None:
        self.truth = data.truth
        if sp.issparse(frame := data.data):
            self.points, self.graph = frame.toarray(), sp.csr_matrix(frame)
        else:
            numbers = frame.select_dtypes("number") if name in MEASUREMENTS else frame[[]]
            one_hot = {column: pd.get_dummies(frame[column]) for column in frame}
            kept = [each for column, each in one_hot.items() if column not in numbers]
            standard = (numbers - numbers.mean()) / numbers.std()
            self.points = np.hstack([*kept, standard], dtype=float)
            blocks = [sp.csr_matrix(each.to_numpy(), dtype=float) for each in one_hot.values()]
            self.graph = sp.hstack(blocks, format="csr")
        # What LabelSpreading("knn", n_neighbors=10) would find again for each draw.
        self.nearest = kneighbors_graph(self.points, 10, include_self=True)

    def guesses(self, known: np.ndarray) -> dict[str, np.ndarray]:
        partial = np.full(len(self.truth), -1)
        partial[known] = self.truth[known]
        points, training = self.points, (self.points[known], self.truth[known])
        # Logistic regression refuses a draw that holds one class.
        logistic = LogisticRegression(C=10) if np.ptp(training[1]) else DummyClassifier()
        with warnings.catch_warnings(action="ignore"):
            spreading = LabelSpreading(lambda *_: self.nearest, alpha=0.9).fit(points, partial)
            reached = spreading.label_distributions_.any(axis=1)
            return {
                "logistic": logistic.fit(*training).predict(points),
                "forest": RandomForestClassifier(random_state=0).fit(*training).predict(points),
                "LabelSpreading": np.where(reached, spreading.transduction_, -1),
                "scikit-network": DiffusionClassifier().fit_predict(self.graph, labels_row=partial),
            }
