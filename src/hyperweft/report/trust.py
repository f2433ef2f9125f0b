"""How far to trust a result, in words that need no background. The worst finding leads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from hyperweft.basics.checks import counted, listing
from hyperweft.core.results import Clustering, Embedding, Labelling
from hyperweft.core.results.clustering import FAIRLY_STABLE, STABLE
from hyperweft.core.results.ranking import Ranking
from hyperweft.core.results.recovery import Recovery
from hyperweft.report.groups import DOUBT, Groups
from hyperweft.report.subject import Subject
from hyperweft.report.words import amount, percent, shortened

Tone = Literal["poor", "fair", "good", "plain"]
TONES = ("poor", "fair", "good", "plain")
SURE, FAIRLY_SURE = 0.9, 0.6
# An axis is about outliers if this share of its spread comes from the outer 5% of the vertices.
OUTLYING = 0.75
# A larger share of vertices with no answer, or with only a guess, spoils the whole.
FEW, MANY = 0.05, 0.3
VERDICTS = {
    "groups": ("Groups", "Real gaps part some or all of the clusters."),
    "continuum": ("Continuum", "There is a pattern, but no gap: one cluster shades into the next."),
    "none": ("No structure", "Nothing in the data is more related than chance allows."),
}
HELD_OUT = "Estimated by hiding known labels and seeing how well they come back."


class Measure(NamedTuple):
    name: str
    value: str
    meaning: str


class Finding(NamedTuple):
    """The tone is "plain" where nothing was tested, or nothing is at fault."""

    tone: Tone
    text: str


@dataclass
class Trust:
    """`remarks` are on single groups. Unless `is_usable`, no confidence means anything."""

    findings: list[Finding] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    remarks: dict[int, str] = field(default_factory=dict)
    is_usable: bool = True

    @property
    def tone(self) -> Tone:
        return self.findings[0].tone

    def find(self, tone: Tone, text: str) -> None:
        self.findings.append(Finding(tone, text))

    def measure(self, name: str, value: str, meaning: str) -> None:
        self.measures.append(Measure(name, value, meaning))


def trust_in(subject: Subject) -> Trust:
    result, things, trust = subject.result, f"{subject.thing}s", Trust()
    if isinstance(result, Clustering):
        _clusters(trust, result, subject.groups, things)
        _clusters_against_truth(trust, subject.scores, things)
    elif isinstance(result, Labelling):
        _labels(trust, result, subject.groups, things)
        _labels_against_truth(trust, result, subject.scores)
    elif isinstance(result, Recovery):
        _signs(trust, result, subject.scores)
    elif isinstance(result, Ranking):
        trust.find("plain", "The order was not tested: judge it by the first few.")
    else:
        _axes(trust, result, things)
    if isinstance(result, Clustering | Labelling | Recovery):
        missed = ~getattr(result, "reached", subject.groups.codes >= 0)
        _some(
            trust, missed, f"of the {things} got no answer, as too little links them to the rest."
        )
    if not result.converged:
        trust.find("fair", "The computation stopped before it had fully settled.")
    for note in result.notes:
        if note.startswith("Left out") and not note.startswith("Left out as empty"):
            # With a count it is vertices or edges; else columns that had nothing to add.
            trust.find("fair" if note[9].isdigit() else "plain", note)
        elif " rough" in note:
            trust.find("fair", note)
    if subject.table and all(
        str(c.name).isdigit() for c in subject.table.encoder.without_neighbours().columns
    ):
        trust.find("plain", "The table had no column names, so its columns are numbered.")
    trust.findings.sort(key=lambda each: TONES.index(each.tone))
    return trust


def confidence_bands(groups: Groups) -> list[tuple[str, int]]:
    if groups.confidence is None or not groups.judged.any() or len(groups.names) < 2:
        return []
    counts = np.bincount(np.digitize(groups.confidence[groups.judged], [SURE, DOUBT]), minlength=3)
    names = f"Sure ({SURE:.0%} or more)", "Likely", f"Doubtful (under {DOUBT:.0%})"
    return list(zip(names, counts.tolist(), strict=True))


def _tone(value: float, good: float = SURE, fair: float = FAIRLY_SURE) -> Tone:
    return "good" if value >= good else "fair" if value >= fair else "poor"


def _some(trust: Trust, mask: np.ndarray, predicate: str) -> None:
    if mask.any():
        tone: Tone = "plain" if mask.mean() < FEW else "fair" if mask.mean() < MANY else "poor"
        trust.find(tone, f"{np.count_nonzero(mask):,} ({percent(mask.mean())}) {predicate}")


def _clusters(trust: Trust, result: Clustering, groups: Groups, things: str) -> None:
    if result.verdict is None or result.confidence is None:
        kept = percent(max(0, 1 - result.ncut / result.n_clusters))
        trust.find(
            "plain", "These clusters were not tested against chance: judge by what sets them apart."
        )
        trust.measure(
            "Ties inside",
            kept,
            f"The share of an average cluster's ties that stay among its own {things}.",
        )
        return
    trust.measure("Verdict", *VERDICTS[result.verdict])
    if result.verdict == "none":
        trust.is_usable = False
        if result.n_clusters == 1:
            trust.find("poor", f"No clusters were found: no division of the {things} beats chance.")
        else:
            trust.find(
                "poor", "Do not rely on these clusters: the data cannot tell them from chance."
            )
        return
    mean = result.confidence[groups.judged].mean()
    if result.verdict == "continuum":
        trust.find(
            "fair",
            "These are cuts through one population: useful as segments, but not natural groups.",
        )
    elif mean < SURE:
        trust.find(
            "fair", f"The data has real groups, but they overlap: many {things} lie between."
        )
    else:
        trust.find("good", f"The data has real groups, and most {things} clearly belong to one.")
    if (stability := result.stability) is not None:
        trust.measure(
            "Stability",
            f"{stability:.2f}",
            "How well a new fit to resampled data agrees: 1 if fully, 0 if only by chance.",
        )
        if stability < STABLE:
            outcome = (
                "these clusters only in part" if stability >= FAIRLY_STABLE else "other clusters"
            )
            trust.find(
                _tone(stability, STABLE, FAIRLY_STABLE),
                f"A new fit to resampled data gives {outcome}.",
            )
    if (shares := result.cluster_stability) is not None:
        for code in np.flatnonzero(shares < FAIRLY_STABLE).tolist():
            trust.remarks[code] = f"Unstable: a new fit keeps {percent(shares[code])} of it."
    if trust.remarks:
        weak = "the clusters" if len(trust.remarks) > 1 else "cluster"
        trust.find("fair", f"A new fit does not find {weak} {listing(trust.remarks)} again.")
    trust.measure(
        "Average confidence",
        percent(mean),
        "The chance of being in the right cluster, if the fitted model is true.",
    )


def _clusters_against_truth(trust: Trust, scores: Mapping[str, float], things: str) -> None:
    """Clusters may rightly be finer than the classes, so they are judged by their purity."""
    if "purity" not in scores:
        return
    purity, chance = scores["purity"], scores["commonest_class_share"]
    trust.measure(
        "Purity",
        percent(purity),
        f"The share of the {things} that have their cluster's commonest true class. One cluster "
        f"for all would get {percent(chance)}.",
    )
    trust.measure(
        "Agreement with the truth",
        f"{scores['adjusted_rand_index']:.2f}",
        "The adjusted Rand index: 1 if the clusters are the true classes, and 0 by chance. It is "
        "lower where one class makes several clusters.",
    )
    if (
        tone := _tone((purity - chance) / ((1 - chance) or 1) + (chance == 1), 0.75, 0.3)
    ) == "good":
        trust.find(
            tone, f"The clusters keep the true classes apart: they are {percent(purity)} pure."
        )
    else:
        trust.find(
            tone,
            f"The clusters mix the true classes: they are {percent(purity)} pure, where one "
            f"cluster for all would be {percent(chance)}.",
        )


def _labels(trust: Trust, result: Labelling, groups: Groups, things: str) -> None:
    if not groups.judged.any():
        trust.find("plain", "No label was filled in.")
    elif (r2 := result.expected_r2) is not None and result.expected_error is not None:
        error = amount(result.expected_error, 2)
        trust.find(
            _tone(r2, 0.8, 0.4),
            f"Expect the values that were filled in to be off by about {error} on average.",
        )
        trust.measure("Expected error", error, HELD_OUT)
        trust.measure(
            "Explained",
            percent(max(r2, 0)),
            "The share of the differences between values that the predictions capture.",
        )
    elif (accuracy := result.expected_accuracy) is None:
        trust.find(
            "plain",
            "The accuracy of these labels was not estimated: check a few before using them.",
        )
    elif (f1 := result.expected_f1) is not None:
        trust.find(
            _tone(f1),
            f"Expect an F1 score of {f1:.2f}: about that share of the true tags will be found, "
            "and of those found will be true.",
        )
        trust.measure("Expected F1 score", f"{f1:.2f}", HELD_OUT)
        trust.measure(
            "Wholly right",
            percent(accuracy),
            f"The share of the {things} that should have no tag wrong and none missing.",
        )
    else:
        _classes(trust, result, accuracy)
    trust.measure(
        "Known labels",
        f"{np.count_nonzero(result.known):,}",
        f"The {things} whose label was given. None of those labels was changed.",
    )
    _some(
        trust,
        result.unfamiliar,
        f"of the {things} are unlike every labelled one, so their labels are guesses.",
    )
    for code, name in enumerate(groups.names):
        recall, precision = result.expected_recall.get(name), result.expected_precision.get(name)
        if recall is not None and precision is not None:
            trust.remarks[code] = (
                f"Expect {percent(precision)} of those filled in to be right, and "
                f"{percent(recall)} of the true ones to be found."
            )


def _classes(trust: Trust, result: Labelling, accuracy: float) -> None:
    interval, baseline = result.accuracy_interval, result.baseline_accuracy
    span = " Probably between {} and {}.".format(*map(percent, interval)) if interval else ""
    trust.measure("Expected accuracy", percent(accuracy), HELD_OUT + span)
    if baseline is not None:
        trust.measure(
            "Always guessing",
            percent(baseline),
            "The accuracy of giving them all the commonest known label.",
        )
    if (
        baseline is not None
        and 1 - accuracy > 0.9 * (1 - baseline)
        and not result.parameters.get("balanced")
    ):
        trust.find(
            "poor",
            "These labels are hardly better than always guessing the commonest: expect "
            f"{percent(accuracy)} right, against {percent(baseline)}.",
        )
    else:
        trust.find(
            _tone(accuracy),
            f"Expect {percent(accuracy)} of the labels that were filled in to be right.",
        )
    recalls = {name: share or 0 for name, share in result.expected_recall.items()}
    if recalls and (recall := min(recalls.values())) < min(0.5, accuracy - 0.25):
        weakest = shortened(min(recalls, key=recalls.__getitem__))
        trust.find("fair", f"Only {percent(recall)} of the true “{weakest}” should be found.")


def _labels_against_truth(trust: Trust, result: Labelling, scores: Mapping[str, float]) -> None:
    """What was measured goes before what was expected."""
    if "r2" in scores:
        value, expected, limits = scores["r2"], result.expected_r2, (0.8, 0.4)
        text = f"The predictions explain {percent(max(value, 0))} of the true differences"
    elif "f1" in scores:
        value, expected, limits = scores["f1"], result.expected_f1, (SURE, FAIRLY_SURE)
        text = f"Against the true tags, the F1 score is {percent(value)}"
    elif "error" in scores:
        value, expected, limits = 1 - scores["error"], result.expected_accuracy, (SURE, FAIRLY_SURE)
        text = f"Against the true labels, {percent(value)} of those filled in are right"
    else:
        return
    trust.measures.insert(0, Measure("Against the truth", percent(max(value, 0)), f"{text}."))
    tone = _tone(value, *limits)
    if expected is not None:
        text += f", where {percent(max(expected, 0))} was expected"
        if value < expected - 0.1:
            tone, text = "poor", f"{text}. The confidences on this page are too high"
    trust.findings = [
        each for each in trust.findings if not each.text.startswith(("Expect", "The accuracy"))
    ]
    trust.findings.insert(0, Finding(tone, f"{text}."))


def _signs(trust: Trust, result: Recovery, scores: Mapping[str, float]) -> None:
    if result.failed:
        trust.is_usable = False
        trust.find("poor", "Recovery failed. Do not rely on these labels.")
        causes = (note.removeprefix("Recovery failed: ") for note in result.notes[:1])
        trust.findings += [Finding("poor", cause[0].upper() + cause[1:]) for cause in causes]
    else:
        errors, found = result.expected_errors, counted(np.count_nonzero(result.labels), "label")
        trust.measure(
            "Expected errors",
            f"{errors:,.2f}",
            "How many labels should be wrong, going by their confidence.",
        )
        if errors < 0.5:
            trust.find("good", "The labels were recovered, most likely without an error.")
        else:
            trust.find("fair", f"Of {found} recovered, expect about {errors:,.0f} to be wrong.")
    if "error" in scores:
        trust.measure(
            "Against the truth",
            percent(1 - scores["error"]),
            "The share of the labels that agree with the true ones.",
        )
        if scores["error"]:
            trust.find(
                "fair" if scores["error"] < FEW else "poor",
                f"Against the true labels, {percent(scores['error'])} are wrong.",
            )
    if result.edge_noise is not None:
        trust.measure(
            "Wrong observations",
            f"{result.edge_noise:.1%}",
            "The share of the observations taken to be false.",
        )
    if result.hint_noise is not None:
        trust.measure(
            "Wrong hints",
            f"{result.hint_noise:.1%}",
            "A hint is a guess at one item's label, given with the observations. This share is "
            "taken to be false.",
        )
    if result.certified and not result.failed:
        trust.measure("Best possible fit", "Proved", "No other labels fit the observations better.")
    if len(result.anchors) and not result.failed:
        trust.measure(
            "Free choices",
            f"{len(result.anchors):,}",
            "Some labels can all be flipped together unnoticed; one way was picked for each.",
        )


def _axes(trust: Trust, result: Embedding, things: str) -> None:
    squares = np.sort(np.square(result.coordinates[:, :2].T))
    shares = squares[:, int(0.95 * squares.shape[1]) :].sum(axis=1) / squares.sum(axis=1)
    if shares.max() >= OUTLYING:
        trust.find(
            "fair", f"A few unusual {things} stretch this map, so it shows little of the others."
        )
    trust.find(
        "plain", "The map shows the strongest contrasts in the data, and leaves the rest out."
    )
