"""Whether known labels are classes, numbers or tags."""

from dataclasses import replace
from typing import Any

import numpy as np

from hyperweft.basics.arrow import from_strings
from hyperweft.basics.checks import check_choice, listing
from hyperweft.basics.errors import InputError
from hyperweft.basics.spelling import word_key
from hyperweft.core.known import KnownLabels
from hyperweft.tables.kinds import NUMERIC_SHARE
from hyperweft.tables.lists import likeliest_mark, split_lists
from hyperweft.tables.numbers import parse_numbers

KINDS = ("category", "number", "tags")
# With fewer different values, numbers are taken for classes without a word.
FEWEST_AMOUNTS = 5
# Class names hold commas and slashes, but seldom these.
TAG_MARKS = "|;"
NO_TAGS = ("none", "-")


def of_kind(known: KnownLabels, kind: str | None, keep_case: bool) -> tuple[KnownLabels, str]:
    """The labels as floats or as tuples of tags, where they are such, and their kind."""
    given = known.classes.tolist()
    if kind in (None, "number") and (strays := _stray_words(known)).any():
        rest = known.without(strays, "the labels")
        known = rest if (kind or _guess(rest)[0]) == "number" else known
    if kind is None:
        kind, note = _guess(known)
        known = replace(known, notes=(*known.notes, *filter(None, [note])))
    if check_choice("kind", kind, KINDS) == "tags":
        return known.renamed(_tags(given, keep_case)), kind
    if kind == "category":
        return known, kind
    values, doubts = _numbers(known.classes)
    if not np.isfinite(values).all():
        words = listing(known.classes[~np.isfinite(values)].tolist())
        raise InputError(f"the labels are to be numbers, but they include {words}")
    classes, numbers = np.unique(values, return_inverse=True)
    notes = known.notes + tuple(f"Among the labels, {each}." for each in doubts)
    return replace(known, classes=classes, codes=numbers[known.codes], notes=notes), kind


def _stray_words(known: KnownLabels) -> np.ndarray:
    """A mask of the classes that are no numbers, if they are as few as in a numeric column."""
    words = ~np.isfinite(_numbers(known.classes)[0])
    return words & (1 - words[known.codes].mean() >= NUMERIC_SHARE)


def _guess(known: KnownLabels) -> tuple[str, str | None]:
    """The kind, and a note where it could have been another."""
    given, count = known.classes.tolist(), len(known.codes)
    if any(isinstance(each, tuple) for each in given):
        return "tags", None
    if all(isinstance(each, str) for each in given):
        for mark in TAG_MARKS:
            parts = [part.strip() for each in given for part in set(each.split(mark))]
            if len(set(parts)) < len(parts):
                return "tags", f"Split the labels into tags at {mark!r}; {_if_not('category')}."
    values = _numbers(known.classes)[0]
    if len(values) < FEWEST_AMOUNTS or not np.isfinite(values).all():
        return "category", None
    if (values != values.round()).any():
        if len(values) > min(count / 2, 20):
            return "number", None
    elif _are_amounts(values, np.bincount(known.codes)):
        return "number", f"Took the whole numbers for amounts; {_if_not('category')}."
    return (
        "category",
        f"Took the {len(values):,} different numbers for classes; {_if_not('number')}.",
    )


def _are_amounts(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whole numbers that name classes come again, or are counted from 0 or 1 with even gaps."""
    span, low = np.ptp(values), values.min()
    are_lone = len(values) > 0.7 * counts.sum() > 7 or np.sum(counts == 1) > max(
        len(values) / 3, 50
    )
    are_counted = (
        0 <= low <= 3 * span / len(values) and 0.35 < np.median(values) / (low + span) < 0.65
    )
    return bool(are_lone and span > 1.5 * len(values) and not are_counted)


def _if_not(kind: str) -> str:
    what = "amounts" if kind == "number" else "classes"
    return f"if they are {what}, give their kind: kind={kind!r}, or --kind {kind}"


def _numbers(classes: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """NaN for what is no number; and what was assumed in reading them."""
    if classes.dtype.kind in "biuf":
        return classes.astype(float), []
    parsed = parse_numbers(from_strings([str(each).strip() for each in classes.tolist()]))
    return parsed.values, [each for each in (parsed.doubt, parsed.remark) if each]


def _tags(given: list[Any], keep_case: bool) -> list[tuple[Any, ...]]:
    """Each tag in its first spelling, and each label's tags in one order."""
    texts = from_strings([each for each in given if isinstance(each, str)])
    # A space parts words of one tag as often as it parts tags.
    mark = likeliest_mark(texts).strip(" ") or "|" if len(texts) else "|"
    split, labels = iter(split_lists(texts, mark).to_pylist()), []
    spellings: dict[Any, Any] = {}
    for each in given:
        tags = each if isinstance(each, tuple) else next(split) if isinstance(each, str) else [each]
        tags = [tag.strip() if isinstance(tag, str) else tag for tag in tags]
        if isinstance(each, str) and each.strip().casefold() in NO_TAGS:
            tags = []
        names = {
            spellings.setdefault(word_key(t, keep_case), t) for t in tags if t not in ("", None)
        }
        labels.append(tuple(sorted(names, key=str)))
    if not spellings:
        raise InputError("the labels hold no tag")
    return labels
