"""Graphs: a row for each link, with its two ends and perhaps a weight."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pyarrow as pa

from hyperweft.basics.arrow import from_numpy, whole
from hyperweft.core.hypergraph import Hypergraph
from hyperweft.core.pins import Pattern, Pins
from hyperweft.io.ids import case_notes, encode_ids, stray_id_notes
from hyperweft.io.memberships import encode_column, read_weights
from hyperweft.io.table import FileTable, filled_text
from hyperweft.tables.text import matches

WHOLE, NUMBER = r"^-?\d+$", r"^[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?$"
# A date or a time of day; a year; seconds or milliseconds since 1970.
MOMENT = r"^(\d{1,4}[-/.]\d\d?[-/.]\d|\d\d?:\d\d)|^((19|20)\d\d|[89]\d{8}|[12]\d{9}(\d{3})?)(\.0)?$"
MOST_FIELDS = 5
# Fewer lines say too little about how their fields are used.
FEWEST_LINES = 8
SAMPLE = 1_000


def read_links(table: FileTable, parts: dict[str, str]) -> Hypergraph:
    """`parts` names the columns of `source`, `target` and perhaps `weight`. Repeats add up."""
    ends = [whole(table.columns[parts[end]]) for end in ("source", "target")]
    if ends[0].type != ends[1].type:
        ends = list(map(filled_text, ends))
    both = FileTable({"ends": pa.concat_arrays(ends)}, is_typed=table.is_typed)
    ids, positions = encode_column(both, "ends")
    positions = positions.reshape(2, -1).T
    named = positions >= 0
    starts = np.append(0, named.sum(axis=1).cumsum())
    notes = stray_id_notes(ids) + case_notes(ids, "vertex")
    pins = Pins(by_edge=Pattern.of_rows(starts, positions[named], len(ids)))
    h = Hypergraph(pins, ids, notes=tuple(notes))
    if "weight" not in parts:
        return h
    return h.with_weights(read_weights(table, parts["weight"], np.zeros(len(named), bool)))


def link_fields(columns: Sequence[pa.Array], certain: bool = False) -> dict[str, int] | None:
    """In lines with no header, the fields that hold the ends and the weight of a link.

    `None` if the other fields may be members too, unless it is `certain` that they are not.
    """
    if not certain and not 2 < len(columns) <= MOST_FIELDS:
        return None
    step = max(len(columns[0]) // SAMPLE, 1)
    samples = [
        filled_text(each.take(from_numpy(np.arange(0, len(each), step)))) for each in columns
    ]
    kinds = list(map(_kind, samples))
    joined = pa.concat_arrays([whole(each) for each in columns])
    codes = encode_ids(joined)[1].reshape(len(columns), -1)
    pairs = combinations(range(min(len(columns), 3)), 2)
    for ends in sorted(pairs, key=lambda two: overlap(*codes[list(two), ::step]) == 0):
        rest = [field for field in range(len(columns)) if field not in ends]
        own = {kinds[end] for end in ends}
        is_wordy = len(columns) > 3 and kinds.count("word") > 3 and ends != (0, 1)
        if (
            "measure" not in own
            and not is_wordy
            and all(
                (kinds[field] not in own and _is_no_id(kinds[field], own))
                or _is_no_member(
                    codes[field],
                    codes[ends[0]],
                    codes[ends[1]],
                    ends[1] < field and kinds[field] == "whole",
                )
                for field in rest
            )
        ):
            break
    else:
        if not certain:
            return None
        ends, rest = (0, 1), list(range(2, len(columns)))
    weights = [
        f
        for f in rest
        if f > ends[1] and kinds[f] in ("measure", "whole") and not _ascends(samples[f])
    ]
    return dict(zip(("source", "target", "weight"), (*ends, *weights), strict=False))


def overlap(one: np.ndarray, other: np.ndarray) -> float:
    """The share of one column's different values that the other has too, whichever is larger."""
    one, other = np.unique(one), np.unique(other)
    return len(np.intersect1d(one, other, assume_unique=True)) / min(len(one), len(other))


def _kind(sample: pa.Array) -> str:
    if matches(sample, MOMENT).all():
        return "moment"
    if matches(sample, WHOLE).all():
        return "whole"
    return "measure" if matches(sample, NUMBER).all() else "word"


def _is_no_id(kind: str, ends: set[str]) -> bool:
    return kind in ("measure", "moment") or (kind == "whole" and "word" in ends)


def _is_no_member(field: np.ndarray, one: np.ndarray, other: np.ndarray, may_weigh: bool) -> bool:
    """By how its values are used. The arguments are ranks among all the values of the file."""
    if len(field) < FEWEST_LINES:
        return False
    if np.isin(field, np.append(one, other)).mean() < 0.1:
        return overlap(one, other) > 0.3
    in_order = (np.sign(other - one) == np.sign(field - other)).all()
    if in_order or not may_weigh:
        return False
    # No edge lists a member twice, but a weight often equals an id.
    twice = np.count_nonzero((field == one) | (field == other))
    if twice > 1 + 4 * np.count_nonzero(one == other):
        return True
    if len(field) < 30:
        return False
    # Members would keep the order of the ends, span their range, and be about as varied.
    is_sorted = (one < other).all() and (field < other).mean() > 0.2
    is_narrow = field.max() < np.quantile(np.append(one, other), 0.6)
    return bool(is_sorted or is_narrow or 4 * _variety(field) < min(_variety(one), _variety(other)))


def _variety(codes: np.ndarray) -> float:
    """The inverse Simpson index: as many equally common values would agree as often."""
    return len(codes) ** 2 / np.square(np.bincount(codes), dtype=float).sum()


def _ascends(sample: pa.Array) -> bool:
    """Whether whole numbers rise from line to line, as the ticks of a clock do."""
    if len(sample) < FEWEST_LINES or not matches(sample, r"^\d{1,18}$").all():
        return False
    steps = np.diff(list(map(int, sample.to_pylist())))
    return bool((steps >= 0).all() and np.mean(steps > 0) > 0.25)
