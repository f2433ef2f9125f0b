"""What the experiments of the two Laplacian papers share."""

from functools import cache

import numpy as np
import pandas as pd

import hyperweft as hw
from benchmarks import datasets


@cache
def load(folder, name):
    """The hypergraph as the papers build it, with an edge for each value, and the true classes."""
    if name == "20news":
        news = datasets.load(name, folder)
        return hw.Hypergraph.from_incidence(news.data), news.truth
    table = datasets.table(name, folder, as_published=True)
    return hw.Hypergraph.from_table(table.data, columns="category"), table.truth


def drawn_labels(truth, count, seed):
    """`count` labels at random, drawn again until every class has one."""
    rng = np.random.default_rng(seed)
    while True:
        chosen = rng.choice(len(truth), count, replace=False)
        if len(set(truth[chosen])) > truth.max():
            return dict(zip(chosen.tolist(), truth[chosen].tolist(), strict=True))


def label_error(result, truth):
    return np.mean((result.labels != truth)[~result.known])


def score_error(result, truth):
    """The error of the papers' rule, the largest raw score. A tie counts as a random guess."""
    scores, truth = result.scores[~result.known], truth[~result.known]
    winners = scores == scores.max(axis=1, keepdims=True)
    return 1 - np.mean(winners[np.arange(len(truth)), truth] / winners.sum(axis=1))


def show(title, table, digits=3):
    print(f"\n{title}\n{table.round(digits).to_string()}", flush=True)


def plot(axes, title, curves: pd.DataFrame):
    """A line for each column, which is printed too."""
    show(title, curves.T)
    for (name, curve), marker in zip(curves.items(), "os^vDPX*", strict=False):
        axes.plot(curve, marker=marker, markersize=3.5, linewidth=1.2, label=name)
    axes.set(title=title, xlabel=curves.index.name, ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
