"""The rows that a page lists: known labels in doubt, the least certain answers, the best ranked."""

import re
from typing import Any, NamedTuple

import numpy as np

from hyperweft.basics.checks import is_missing
from hyperweft.core.ids import as_ids, locate
from hyperweft.core.results import Clustering, Labelling
from hyperweft.core.results.ranking import Ranking
from hyperweft.report.subject import Subject
from hyperweft.report.trust import SURE
from hyperweft.report.words import amount, percent
from hyperweft.tables.prose import EMAIL

SHOWN_ROWS, SHOWN_RANKS, SHOWN_CELLS = 15, 50, 6


class Answer(NamedTuple):
    """A group, or only some text."""

    code: int | None = None
    text: str = ""


class Listing(NamedTuple):
    """Under `titles`, each row has its ids, its answers and then its cells in the `columns`."""

    titles: list[str]
    columns: list[Any]
    rows: list[tuple[list[Answer], list[str]]]


def suspects(subject: Subject) -> Listing | None:
    result = subject.result
    if not isinstance(result, Labelling) or not (found := result.suspects[:SHOWN_ROWS]):
        return None
    answers = {
        "Given": [_label(each.given, result) for each in found],
        "Looks like": [_label(each.likely, result) for each in found],
    }
    if result.kind != "number":
        answers["How likely"] = [Answer(text=percent(each.probability)) for each in found]
    return _listing(subject, locate(result.vertices, as_ids([e.vertex for e in found])), answers)


def doubtful(subject: Subject) -> Listing | None:
    result, groups = subject.result, subject.groups
    if isinstance(result, Labelling) and result.interval is not None:
        rows = np.flatnonzero(groups.judged)
        rows = rows[np.lexsort((-np.ptp(result.interval[rows], axis=1), ~result.unfamiliar[rows]))]
        rows = rows[:SHOWN_ROWS]
        spans = [Answer(text=" to ".join(map(amount, result.interval[at]))) for at in rows]
        values = [_label(result.labels[at], result) for at in rows]
        return _listing(subject, rows, {"Value": values, "Likely within": spans})
    if groups.confidence is None or len(groups.names) < 2:
        return None
    rows = np.flatnonzero(groups.judged & (groups.confidence < SURE))
    rows = rows[np.argsort(groups.confidence[rows], kind="stable")[:SHOWN_ROWS]]
    if isinstance(result, Labelling) and result.kind == "tags":
        answers = {"Tags": [_label(result.labels[at], result) for at in rows]}
    else:
        title = "Cluster" if isinstance(result, Clustering) else "Label"
        answers = {title: [Answer(code) for code in groups.codes[rows].tolist()]}
        if (chances := _chances(result, rows)) is not None:
            chances[np.arange(len(rows)), groups.codes[rows]] = 0
            seconds = (Answer(int(c.argmax())) if c.max() > 0 else Answer() for c in chances)
            answers["Second choice"] = list(seconds)
    answers["Confidence"] = [Answer(text=percent(each)) for each in groups.confidence[rows]]
    return _listing(subject, rows, answers)


def ranked(subject: Subject) -> Listing | None:
    if not isinstance(result := subject.result, Ranking):
        return None
    rows = result.order[:SHOWN_RANKS]
    return _listing(
        subject, rows, {"Score": [Answer(text=f"{s:.3f}") for s in result.scores[rows]]}
    )


def _chances(result: Any, rows: np.ndarray) -> np.ndarray | None:
    if isinstance(result, Labelling):
        return result.scores[rows]
    memberships = getattr(result, "memberships", None)
    return None if memberships is None else memberships[rows].toarray()


def _label(label: Any, result: Labelling) -> Answer:
    if result.kind == "category":
        return Answer(result.classes.tolist().index(label))
    return Answer(
        text=amount(label) if result.kind == "number" else ", ".join(map(str, label)) or "none"
    )


def _listing(
    subject: Subject, rows: np.ndarray, answers: dict[str, list[Answer]]
) -> Listing | None:
    if not len(rows):
        return None
    ids = {}
    if subject.row_numbers is not None:
        ids["Row"] = subject.row_numbers[rows]
    if subject.shows_ids or not ids:
        ids["Id" if ids else subject.thing.capitalize()] = subject.ids[rows]
    every = {
        name: [Answer(text=str(id)) for id in each.tolist()] for name, each in ids.items()
    } | answers
    columns = _columns(subject)
    places = rows if subject.places is None else subject.places[rows]
    return Listing(
        list(every),
        columns,
        [
            (list(own), [_cell(subject.cells[name], place) for name in columns])
            for place, *own in zip(places.tolist(), *every.values(), strict=True)
        ],
    )


def _columns(subject: Subject) -> list[Any]:
    """Those asked for, and then those that mattered most."""
    importance = getattr(subject.result, "importance", {})
    used = [
        c for c in subject.profile if c.name in subject.cells and c.name not in subject.described
    ]
    used.sort(key=lambda each: -importance.get(each.name, 0))
    # Free text may say anything of anyone, so it is shown only if there is nothing else.
    names = [each.name for each in used if each.kind != "words"] or [each.name for each in used]
    return list(dict.fromkeys([*subject.shown, *names[:SHOWN_CELLS]]))


def _cell(column: Any, position: int) -> str:
    value = getattr(column, "iloc", column)[position]
    value = value.as_py() if hasattr(value, "as_py") else value
    if np.ndim(value) == 0 and is_missing(value):
        return ""
    if isinstance(value, float | np.floating) and abs(float(value)) < 1e18:
        return np.format_float_positional(value, 15, fractional=False, trim="-")
    return re.sub(EMAIL, "(e-mail address)", str(value)[:300])
