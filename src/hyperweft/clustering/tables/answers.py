"""Ordered answers in English words, such as those of a Likert scale."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

POLES = "agree|satisfied|likely|favou?rabl[ey]|important|happy|useful|helpful|interested|confident"
POLAR = re.compile(rf"(?P<degree>[a-z ]*?) ?(?P<against>dis|un|not )?({POLES})(?P<after>[a-z ]*)")
MIDDLE = re.compile(r"neutral|neither.*|undecided")
DEGREES = {
    **dict.fromkeys(("slightly", "a little"), 1),
    **dict.fromkeys(("somewhat", "fairly", "moderately", "tend to", "rather"), 2),
    **dict.fromkeys(("", "mostly", "quite"), 3),
    **dict.fromkeys(("strongly", "very", "highly"), 4),
    **dict.fromkeys(("extremely", "completely", "totally"), 5),
    "not at all": -4,
    "not very": -2,
}
LADDERS = (
    "never,almost never,rarely,seldom,occasionally,sometimes,often,usually,very often,always",
    "never,yearly,quarterly,monthly,weekly,daily",
    "terrible,very poor,very bad,poor,bad,fair,average,ok,good,very good,excellent",
    "none,very low,low,medium,moderate,high,very high",
    "none,mild,moderate,severe",
    "not at all,a little,slightly,somewhat,moderately,quite a bit,very,a lot,very much,extremely",
)


def ranks_of(values: Sequence[Any]) -> np.ndarray:
    """Each value's place on a scale, or none if they make no scale.

    One value, such as "don't know", may be off the scale, and gets NaN.
    """
    words = [str(each).casefold().strip() for each in values[:12]]
    ladders = [{step: i for i, step in enumerate(each.split(","))} for each in LADDERS]
    readings = [list(map(_polar, words))]
    readings += [[ladder.get(word, np.nan) for word in words] for ladder in ladders]
    for places in np.array(readings, float):
        steps = np.unique(places[~np.isnan(places)])
        if len(steps) >= max(3, len(values) - 1):
            return np.where(np.isnan(places), np.nan, np.searchsorted(steps, places))
    return np.zeros(0)


def _polar(answer: str) -> float:
    if MIDDLE.fullmatch(answer):
        return 0
    if not (parts := POLAR.fullmatch(answer)):
        return np.nan
    degree = DEGREES.get((parts["degree"] + parts["after"]).strip(), np.nan)
    return -degree if parts["against"] else degree
