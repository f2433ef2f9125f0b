"""How far to trust a result, in words that need no background."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.core.results import Clustering, Embedding, Labelling
from hyperweft.core.results.clustering import FAIRLY_STABLE, STABLE
from hyperweft.core.results.recovery import Recovery
from hyperweft.report.groups import DOUBT, Groups, Reportable, amount, shortened

SURE = 0.9
# An axis is about outliers if this share of its spread comes from the outer 5% of the vertices.
OUTLYING = 0.75
VERDICTS = {
    "groups": ("Groups", "Real gaps part some or all of the clusters."),
    "continuum": ("Continuum", "There is a pattern, but no gap: one cluster shades into the next."),
    "none": ("No structure", "Nothing in the data is more related than chance allows."),
}


class Measure(NamedTuple):
    name: str
    value: str
    meaning: str


class Trust(NamedTuple):
    """`tone` is "good", "fair", "poor" or, where nothing was tested, "plain"."""

    tone: str
    verdict: str
    measures: list[Measure]


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    if 0 < share <= 0.005 or 0.995 <= share < 1:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}"


def trust_in(result: Reportable, groups: Groups, things: str, scores: Mapping[str, float]) -> Trust:
    """`things` is what the page calls the vertices; `scores` are those against a known truth."""
    if isinstance(result, Clustering):
        trust = _clusters(result, groups, things)
    elif isinstance(result, Labelling):
        trust = _labels(result, groups, things)
    elif isinstance(result, Recovery):
        trust = _signs(result)
    else:
        trust = _axes(result, things)
    if missed := np.count_nonzero(~getattr(result, "reached", groups.codes >= 0)):
        meaning = f"Too little links these {things} to the rest, so they got no answer."
        trust.measures.append(Measure("Left open", f"{missed:,}", meaning))
    if "error" in scores:
        meaning = "How often the result agrees with true labels that it never saw."
        trust.measures.append(Measure("Against the truth", percent(1 - scores["error"]), meaning))
    if not result.converged and trust.tone != "poor":
        verdict = f"{trust.verdict} The computation stopped before it had fully settled."
        return Trust("fair", verdict, trust.measures)
    return trust


def confidence_bands(groups: Groups) -> list[tuple[str, int]]:
    if groups.confidence is None or not groups.judged.any():
        return []
    counts = np.bincount(np.digitize(groups.confidence[groups.judged], [SURE, DOUBT]), minlength=3)
    names = f"Sure ({SURE:.0%} or more)", "Likely", f"Doubtful (under {DOUBT:.0%})"
    return list(zip(names, counts.tolist(), strict=True))


def _clusters(result: Clustering, groups: Groups, things: str) -> Trust:
    if result.verdict is None or result.confidence is None:
        kept = percent(max(0, 1 - result.ncut / result.n_clusters))
        meaning = f"The share of an average cluster's links that stay among its own {things}."
        verdict = "These clusters were not tested against chance: judge by what sets them apart."
        return Trust("plain", verdict, [Measure("Links kept inside", kept, meaning)])
    measures = [Measure("Verdict", *VERDICTS[result.verdict])]
    if result.verdict == "none":
        verdict = "Do not rely on these clusters: the data cannot tell them from chance."
        if result.n_clusters == 1:
            verdict = f"No clusters were found: no division of the {things} beats chance."
        return Trust("poor", verdict, measures)
    if (stability := result.stability) is not None:
        meaning = "How well a new fit to resampled data agrees: 1 if fully, 0 if only by chance."
        measures.append(Measure("Stability", f"{stability:.2f}", meaning))
    mean = result.confidence[groups.judged].mean()
    meaning = "The chance of being in the right cluster, if the fitted model is true."
    measures.append(Measure("Average confidence", percent(mean), meaning))
    is_cut = result.verdict == "continuum"
    verdict = "These are cuts through one population" if is_cut else "The data has real groups"
    if stability is not None and stability < FAIRLY_STABLE:
        return Trust("poor", f"{verdict}, but a new fit gives other clusters.", measures)
    if stability is not None and stability < STABLE:
        return Trust("fair", f"{verdict}, but a new fit gives these only in part.", measures)
    if is_cut:
        return Trust("fair", f"{verdict}: useful as segments, but not natural groups.", measures)
    if mean < SURE:
        return Trust("fair", f"{verdict}, but they overlap: many {things} lie between.", measures)
    return Trust("good", f"{verdict}, and most {things} clearly belong to one.", measures)


def _labels(result: Labelling, groups: Groups, things: str) -> Trust:
    meaning = f"The {things} whose label was given. None of those labels was changed."
    measures = [Measure("Known labels", f"{np.count_nonzero(result.known):,}", meaning)]
    if result.suspects:
        meaning = "Known labels that the rest of the data speaks against."
        measures.append(Measure("Worth checking", f"{len(result.suspects):,}", meaning))
    if count := np.count_nonzero(result.unfamiliar):
        meaning = f"These {things} are unlike every labelled one, so their labels are guesses."
        measures.append(Measure("Unfamiliar", f"{count:,}", meaning))
    if not groups.judged.any():
        return Trust("plain", "No label was filled in.", measures)
    method = "Estimated by hiding known labels and seeing how well they come back."
    if (r2 := result.expected_r2) is not None and result.expected_error is not None:
        error = amount(result.expected_error, 2)
        meaning = "The share of the differences between values that the predictions capture."
        first = (
            Measure("Expected error", error, method),
            Measure("Explained", percent(max(r2, 0)), meaning),
        )
        verdict = f"Expect the values that were filled in to be off by about {error} on average."
        return Trust(_tone(r2, 0.8, 0.4), verdict, [*first, *measures])
    if (accuracy := result.expected_accuracy) is None:
        verdict = "The accuracy of these labels was not estimated: check a few before using them."
        return Trust("plain", verdict, measures)
    if (f1 := result.expected_f1) is not None:
        meaning = f"The share of the {things} that should have no tag wrong and none missing."
        first = (
            Measure("Expected F1 score", f"{f1:.2f}", method),
            Measure("Wholly right", percent(accuracy), meaning),
        )
        verdict = (
            f"Expect an F1 score of {f1:.2f}: about that share of the true tags will be found, "
            "and of those found will be true."
        )
        return Trust(_tone(f1, SURE, 0.6), verdict, [*first, *measures])
    tone = _tone(accuracy, SURE, 0.6)
    verdict = f"Expect {percent(accuracy)} of the labels that were filled in to be right."
    if result.accuracy_interval is not None and (baseline := result.baseline_accuracy) is not None:
        method += " Probably between {} and {}.".format(*map(percent, result.accuracy_interval))
        meaning = "The accuracy of giving them all the commonest known label."
        measures.insert(0, Measure("Always guessing", percent(baseline), meaning))
        weakest = min(result.expected_recall, key=lambda name: result.expected_recall[name] or 0)
        recall = result.expected_recall[weakest] or 0
        if 1 - accuracy > 0.9 * (1 - baseline) and not result.parameters["balanced"]:
            tone = "poor"
            verdict = (
                "These labels are hardly better than always guessing the commonest: expect "
                f"{percent(accuracy)} right, against {percent(baseline)}."
            )
        if recall < 0.5 and accuracy - recall > 0.25:
            tone = "fair" if tone == "good" else tone
            verdict += (
                f" Only {percent(recall)} of the true “{shortened(weakest)}” should be found."
            )
    return Trust(
        tone, verdict, [Measure("Expected accuracy", percent(accuracy), method), *measures]
    )


def _tone(value: float, good: float, fair: float) -> str:
    return "good" if value >= good else "fair" if value >= fair else "poor"


def _signs(result: Recovery) -> Trust:
    measures = [
        Measure(f"Wrong {kind}", f"{noise:.1%}", f"The share of the {kind} taken to be false.")
        for kind, noise in (("observations", result.edge_noise), ("hints", result.hint_noise))
        if noise is not None
    ]
    meaning = "Whether it is proved that no other labels fit the observations better."
    measures.append(
        Measure("Best possible fit", "Proved" if result.certified else "Not proved", meaning)
    )
    if result.failed:
        return Trust("poor", "Recovery failed. Do not rely on these labels.", measures)
    if len(result.anchors):
        meaning = "Some labels can all be flipped together unnoticed; one way was picked for each."
        measures.append(Measure("Free choices", f"{len(result.anchors):,}", meaning))
    errors = result.expected_errors
    meaning = "How many labels should be wrong, going by their confidence."
    measures.insert(0, Measure("Expected errors", f"{errors:,.2f}", meaning))
    if errors < 0.5 and result.labels.all():
        return Trust("good", "The labels were recovered, most likely without an error.", measures)
    found = counted(np.count_nonzero(result.labels), "label")
    return Trust("fair", f"Of {found} recovered, expect about {errors:,.0f} to be wrong.", measures)


def _axes(result: Embedding, things: str) -> Trust:
    meaning = (
        f"The share of its spread due to the outermost 5% of the {things}; 28% on a bell curve."
    )
    squares = np.sort(np.square(result.coordinates[:, :2].T))
    shares = squares[:, int(0.95 * squares.shape[1]) :].sum(axis=1) / squares.sum(axis=1)
    measures = [
        Measure(f"Outliers on x{axis}", percent(share), meaning)
        for axis, share in enumerate(shares, 1)
    ]
    if shares.max() >= OUTLYING:
        verdict = f"A few unusual {things} stretch this map, so it shows little of the others."
        return Trust("fair", verdict, measures)
    verdict = "The map shows the strongest contrasts in the data, and leaves the rest out."
    return Trust("plain", verdict, measures)
