"""The experiments of Zhou, Huang and Schölkopf (NIPS 2006)."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.neighbors import kneighbors_graph

import hyperweft as hw
from benchmarks import datasets
from experiments.common import drawn_labels, label_error, load, plot, score_error

DRAWS = 20
COUNTS = pd.Index(range(20, 201, 20), name="known labels")
ALPHAS = pd.Index([*np.arange(1, 10) / 10, 0.99], name="α")
ANIMALS = ("mammal", "bird", "reptile", "fish", "amphibian", "insect", "other invertebrate")
NEIGHBOURS = 5


def zoo(study):
    hypergraph, truth = load(study.folder, "zoo")
    points = hw.embed(hypergraph, 3).coordinates
    figure = Figure((9, 3.6), layout="constrained")
    for first, axes in enumerate(figure.subplots(1, 2)):
        for kind, (name, marker) in enumerate(zip(ANIMALS, "os^vDPX", strict=True)):
            axes.scatter(*points[truth == kind, first : first + 2].T, 22, marker=marker, label=name)
        axes.set(xlabel=f"eigenvector {first + 2}", ylabel=f"eigenvector {first + 3}")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    study.save(figure, "zhou-zoo")


def curves(study):
    draws, errors = study.draws or DRAWS, study.cached(_errors)
    figure = Figure((12, 3.5), layout="constrained")
    *panels, sweep = figure.subplots(1, 4, sharey=True)
    for axes, name in zip(panels, ("mushroom", "20news", "letter"), strict=True):
        rows = [errors(study.folder, name, count, 0.1, draws) for count in COUNTS]
        plot(axes, f"{name}, α = 0.1", pd.DataFrame(rows, COUNTS))
    rows = [errors(study.folder, "letter", 100, alpha, draws) for alpha in ALPHAS]
    near = [study.cached(_neighbours_error)(study.folder, alpha, draws) for alpha in ALPHAS]
    table = pd.DataFrame(rows, ALPHAS).assign(**{"neighbour edges, by mass": near})
    plot(sweep, "letter, 100 labels", table)
    panels[0].set(ylabel="test error", ylim=(0, 0.85))
    handles = sweep.get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=4, frameon=False)
    study.save(figure, "zhou-labelling")


def _errors(folder, name, count, alpha, draws):
    hypergraph, truth = load(folder, name)
    rows = []
    for seed in range(draws):
        known = drawn_labels(truth, count, seed)
        zhou, clique = (
            hw.label(hypergraph, known, method="spread", alpha=alpha, laplacian=kind)
            for kind in ("zhou", "clique")
        )
        rows.append(
            {
                "hypergraph": score_error(zhou, truth),
                "clique": score_error(clique, truth),
                "hypergraph, by mass": label_error(zhou, truth),
            }
        )
    return pd.DataFrame(rows).mean()


def _neighbours_error(folder, alpha, draws):
    """Letter's columns are numbers: here an edge is a row and its nearest neighbours."""
    letter = datasets.table("letter", folder)
    edges = kneighbors_graph(letter.data.to_numpy(), NEIGHBOURS + 1, include_self=True)
    hypergraph = hw.Hypergraph.from_incidence(edges.T)
    results = (
        hw.label(hypergraph, drawn_labels(letter.truth, 100, seed), method="spread", alpha=alpha)
        for seed in range(draws)
    )
    return np.mean([label_error(result, letter.truth) for result in results])
