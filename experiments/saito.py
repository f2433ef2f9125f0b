"""The experiments of Saito, Mandic and Suzuki (AAAI 2018)."""

from functools import partial
from itertools import starmap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import hyperweft as hw
from experiments.common import drawn_labels, label_error, load, plot, score_error, show

DRAWS = 10
TWO_CLASS = ("mushroom", "cancer", "chess", "congress")
MULTICLASS = ("zoo", "20news", "nursery")
PERCENTS = pd.Index(range(2, 21, 2), name="known labels, %")
# Nearest to 2 first, since a tie goes to the earlier.
POWERS = [tenths / 10 for tenths in sorted(range(10, 31), key=lambda tenths: abs(tenths - 20))]
MUS = (1, 10, 100, 1_000, 10_000)
RIVALS = {
    "Zhou": {"method": "p-laplacian", "laplacian": "zhou"},
    "Rodriguez": {"method": "p-laplacian", "laplacian": "clique"},
    "Hein": {"method": "range"},
}


def labelling(study):
    figure = Figure((12, 4), layout="constrained")
    panels, powers = figure.subplots(1, len(TWO_CLASS)), {}
    for axes, name in zip(panels, TWO_CLASS, strict=True):
        curves, picks = zip(*(_point(study, name, percent) for percent in PERCENTS), strict=True)
        plot(axes, name, pd.DataFrame(curves, PERCENTS))
        powers[name] = pd.DataFrame(picks, PERCENTS).T
    show("The best p", pd.concat(powers), 2)
    panels[0].set_ylabel("test error")
    handles = axes.get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=4, frameon=False)
    study.save(figure, "saito-labelling")


def _point(study, name, percent):
    """The mean error of each method, and the p that is picked with and without the test labels."""
    draws = [(study.folder, name, percent, seed) for seed in range(study.draws or DRAWS)]
    results = starmap(study.cached(_draw), draws)
    tests, validations, others = map(pd.DataFrame, zip(*results, strict=True))
    best, second = tests.mean().nsmallest(2).index
    chosen = validations.idxmin(axis=1)
    errors = {
        "Saito, p = 2": tests[2.0].mean(),
        "p by test labels": tests[best].mean(),
        "p by cross-validation": np.mean([tests.loc[each] for each in chosen.items()]),
        **others.mean(),
        "Hein, ties by spreading": np.mean(list(starmap(study.cached(_untied_range), draws))),
    }
    return errors, {"by test labels": best, "second": second, "by CV, median": chosen.median()}


def _draw(folder, name, percent, seed):
    """For one set of labels: test and validation errors for each p, and other methods' errors."""
    hypergraph, truth = load(folder, name)
    known = drawn_labels(truth, round(len(truth) * percent / 100), seed)
    label = partial(hw.label, hypergraph, known, random_state=seed)
    as_published = partial(label, mu=MUS, decision="sign")
    tests, validations = {}, {}
    for p in POWERS:
        result = as_published(method="p-laplacian", laplacian="saito", p=p)
        tests[p], validations[p] = score_error(result, truth), result.parameters["validation_error"]
    others = {key: score_error(as_published(p=2, **how), truth) for key, how in RIVALS.items()}
    others["our p-laplacian defaults"] = label_error(label(method="p-laplacian"), truth)
    return tests, validations, others


def _untied_range(folder, name, percent, seed):
    """The range leaves many scores at zero. `.labels` gives those vertices spreading's label."""
    hypergraph, truth = load(folder, name)
    known = drawn_labels(truth, round(len(truth) * percent / 100), seed)
    options = {"method": "range", "p": 2, "mu": MUS, "decision": "sign", "random_state": seed}
    return label_error(hw.label(hypergraph, known, **options), truth)


def clustering(study):
    columns = {name: study.cached(_cuts)(study.folder, name) for name in TWO_CLASS + MULTICLASS}
    show("Clustering error", pd.DataFrame(columns).fillna(""))


def _cuts(folder, name):
    hypergraph, truth = load(folder, name)
    cluster = partial(hw.cluster, hypergraph, int(truth.max()) + 1)
    p_spectral = partial(cluster, "p-spectral", laplacian="saito")

    def error(result):
        return hw.metrics.matching_error(truth, result.labels)

    def cell(result):
        if "p" in result.parameters:
            return f"{error(result):.4f} ({result.parameters['p']:g})"
        if name in TWO_CLASS:
            return f"{error(result):.4f}"
        pure = hw.metrics.purity(truth, result.labels)
        return f"{error(result):.4f} [by purity {1 - pure:.4f}]"

    results = {}
    if name in TWO_CLASS:
        results["p by true labels"] = min((p_spectral(p=p) for p in POWERS), key=error)
    results["p by Ncut"] = p_spectral()
    for title, kind in {"Saito, p = 2": "saito", "Zhou": "zhou", "Rodriguez": "clique"}.items():
        results[title] = cluster("spectral", laplacian=kind, rounding="raw-kmeans")
    results["Hein"] = cluster("total-variation")
    return {title: cell(result) for title, result in results.items()}
