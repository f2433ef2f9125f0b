"""What `hyperweft label` says of its result."""

from typing import Any

import numpy as np

from hyperweft import metrics
from hyperweft.basics.checks import counted
from hyperweft.cli.answers import label_text
from hyperweft.cli.summary import SHOWN_GROUPS, aligned, describe_groups
from hyperweft.core.known import KnownLabels
from hyperweft.core.results.labelling import Explanation, Labelling
from hyperweft.io.dataset import Dataset
from hyperweft.report.groups import Groups
from hyperweft.report.words import amount

SHOWN = 6
EXPECTATIONS = (
    *("expected_accuracy", "accuracy_interval", "baseline_accuracy"),
    *("expected_f1", "expected_r2", "expected_error"),
)


def label_facts(data: Dataset, result: Labelling) -> dict[str, Any]:
    groups = Groups.of(result)
    if groups.members is None:
        described = describe_groups(data, groups.codes, groups.names)
    else:
        pairs = zip(groups.members.T, groups.names, strict=True)
        described = [describe_groups(data, 1 - own, [name, ""])[0] for own, name in pairs]
    if len(described) > SHOWN_GROUPS or groups.members is not None:
        described.sort(key=lambda each: -each["size"])
    if result.expected_recall:
        for each in described:
            each["expected_recall"] = result.expected_recall[each["name"]]
            each["expected_precision"] = result.expected_precision[each["name"]]
    return {
        "kind": result.kind,
        "classes": described,
        "known": np.count_nonzero(result.known),
        "unreached": np.count_nonzero(~result.reached),
        "unfamiliar": np.count_nonzero(result.unfamiliar),
        **{name: getattr(result, name) for name in EXPECTATIONS},
        "suspects": [each._asdict() for each in result.suspects],
        "importance": result.importance,
    }


def assessment(result: Labelling) -> list[str]:
    lines = []
    if result.expected_r2 is not None and result.expected_error is not None:
        lines.append(
            f"Expected error: about {amount(float(f'{result.expected_error:.2g}'))} on average (R² "
            f"{result.expected_r2:.2f}). Nine values in ten should lie between low and high."
        )
    if result.expected_f1 is not None:
        lines.append(
            f"Expected F1 score: about {result.expected_f1:.2f}, with every tag right in "
            f"{result.expected_accuracy:.0%}."
        )
    elif result.accuracy_interval is not None:
        low, high = result.accuracy_interval
        lines.append(
            f"Expected accuracy: about {result.expected_accuracy:.0%} ({low:.0%} to {high:.0%}); "
            f"always guessing the commonest class would get {result.baseline_accuracy:.0%}."
        )
    elif result.expected_accuracy is not None:
        lines.append(f"Expected accuracy: about {result.expected_accuracy:.0%}.")
    lines += _by_class(result)
    if len(result.importance) > 1 and (shares := list(result.importance.items())[:SHOWN]):
        lines.append(f"Telling columns: {', '.join(f'{c} {share:.0%}' for c, share in shares)}.")
    if suspects := result.suspects:
        lines.append(f"Worth a second look: {counted(len(suspects), 'known label')}.")
        lines += [
            f"  {vertex}: given as {_text(given, result)}, but looks like {_text(likely, result)}"
            + f" ({probability:.0%})" * (result.kind != "number")
            for vertex, given, likely, probability in suspects[:SHOWN]
        ]
        lines += ["  --summary lists them all"] * (len(suspects) > SHOWN)
    return lines


def against_truth(result: Labelling, truth: np.ndarray) -> tuple[dict[str, float], str] | None:
    """Scores where no label was given, and a line about them."""
    from hyperweft.labelling.kinds import of_kind

    rows = np.flatnonzero(~result.known & truth.astype(bool))
    if result.kind == "number":
        rows = rows[result.reached[rows]]
    if not len(rows):
        return None
    found = result.labels[rows]
    if result.kind == "category":
        error = 1 - metrics.accuracy(truth[rows], found)
        return {"error": error}, f"Against the truth: error {error:.1%} where no label was given."
    read = of_kind(KnownLabels.of(truth[rows], rows), result.kind, keep_case=False)[0]
    true = read.classes[read.codes]
    if result.interval is None:
        pairs = [
            [{str(t).casefold() for t in each or ()} for each in p]
            for p in zip(true, found, strict=True)
        ]
        f1 = 2 * sum(len(a & b) for a, b in pairs) / max(sum(len(a) + len(b) for a, b in pairs), 1)
        scores = {"f1": f1, "error": float(np.mean([a != b for a, b in pairs]))}
        return scores, f"Against the truth: F1 score {f1:.2f} where no label was given."
    r2, (low, high) = (
        1 - np.square(found - true).mean() / (true.var() or 1),
        result.interval[rows].T,
    )
    inside, error = np.mean((low <= true) & (true <= high)), np.abs(found - true).mean()
    line = f"Against the truth: R² {r2:.2f}, mean error {amount(error, 3)}"
    line += f", and {inside:.0%} in their intervals."
    return {"r2": float(r2), "mean_error": float(error), "coverage": float(inside)}, line


def explanation_lines(why: Explanation, result: Labelling) -> list[str]:
    if why.label is None:
        return [f"{why.vertex}: no evidence reaches it."]
    is_number = result.kind == "number"
    if why.rival is None and result.kind == "category":
        return [f"{why.vertex}: {why.label}."]
    edges = (f"{each.edge} ({each.effect:+{'.4g' if is_number else '.2f'}})" for each in why.edges)
    known = (f"{e.vertex} is {_text(e.label, result)} ({e.share:+.0%})" for e in why.known)
    chance = "" if is_number else f" ({why.probability:.0%})"
    rival = "" if why.rival is None else f" rather than {why.rival}"
    return [
        f"{why.vertex}: {_text(why.label, result)}{chance}{rival}.",
        f"  edges{'' if is_number else ', in log-odds'}: {'; '.join(edges) or 'none'}",
        f"  known labels: {'; '.join(known) or 'none'}",
    ]


def explanation_facts(why: Explanation) -> dict[str, Any]:
    edges = [{"edge": str(each.edge), "effect": each.effect} for each in why.edges]
    return why._asdict() | {"edges": edges, "known": [each._asdict() for each in why.known]}


def _by_class(result: Labelling) -> list[str]:
    """Every class or, of many, those that will be missed most."""
    recall, title = result.expected_recall, "label"
    names = list(recall)
    if len(names) > SHOWN_GROUPS // 2:
        names, title = sorted(names, key=lambda name: recall[name] or 0)[:SHOWN], "weakest"
    rows = [(title, "expected recall", "precision")]
    for name in names:
        shares = recall[name], result.expected_precision[name]
        found, right = ("–" if each is None else f"{each:.0%}" for each in shares)
        rows.append((str(name), found, right))
    return [f"  {line}" for line in aligned(rows)] if names else []


def _text(label: Any, result: Labelling) -> str:
    return amount(label) if result.kind == "number" else label_text(label)
