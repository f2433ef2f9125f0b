"""Labels of any kind as columns of a file."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hyperweft.basics.arrow import from_numpy, from_strings
from hyperweft.core.results import Labelling

if TYPE_CHECKING:
    from hyperweft.api.new_rows import NewRows


def label_text(label: Any) -> str:
    """As a user would type it, so that it can be read back."""
    if isinstance(label, tuple):
        tags = list(map(str, label))
        return (";" if any("|" in tag for tag in tags) else "|").join(tags) or "none"
    return str(label)


def answer_columns(
    answer: "Labelling | NewRows",
    classes: np.ndarray,
    probabilities: bool = False,
    rows: np.ndarray | slice = slice(None),
) -> dict[str, Any]:
    """`label`, what is known of its worth and, if asked for, a probability for each class."""
    labels, reached = answer.labels[rows], answer.reached[rows]
    is_old = isinstance(answer, Labelling)
    known = answer.known[rows] if isinstance(answer, Labelling) else np.zeros(len(labels), bool)
    if answer.interval is not None:
        exact = np.column_stack([labels, answer.interval[rows]])
        values = np.where(known[:, None], exact, _rounded(exact))
        named = zip(("label", "low", "high"), np.ascontiguousarray(values.T), strict=True)
        columns = {name: from_numpy(column, reached) for name, column in named}
    else:
        if not is_old and answer.codes is not None:
            columns = {"label": from_numpy(classes).take(from_numpy(answer.codes[rows], reached))}
        else:
            texts = {each: label_text(each) for each in set(labels.tolist())}
            columns = {"label": from_strings([texts[each] for each in labels.tolist()], reached)}
        columns["confidence"] = from_numpy(answer.confidence[rows].round(4), reached)
    if is_old:
        columns["known"] = known
    if answer.unfamiliar is not None and getattr(answer, "rule", True):
        columns["unfamiliar"] = answer.unfamiliar[rows]
    if probabilities:
        scores = answer.scores if isinstance(answer, Labelling) else answer.probabilities
        for name, column in zip(classes.tolist(), scores[rows].T, strict=True):
            columns[f"p_{name}"] = from_numpy(column.round(4), reached)
    return columns


def _rounded(values: np.ndarray) -> np.ndarray:
    """To about a thousandth of a narrow interval, beyond which digits say nothing."""
    widths = np.nan_to_num(values[:, 2] - values[:, 1])
    if not widths.any():
        return values
    return values.round(int(3 - np.floor(np.log10(np.quantile(widths[widths > 0], 0.05)))))
