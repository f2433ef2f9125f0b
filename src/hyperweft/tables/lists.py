"""Cells of text that list several things: which mark parts them, and where."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, from_strings, to_numpy, whole
from hyperweft.tables.text import holds_any, matches, replaced, sample_of

# Marks that prose has little use for, and then those that it has.
RARE_MARKS = ("|", ";", "；", "\n", "\t", "•", "·", "¦", "^", "~")
COMMON_MARKS = (",", "，", "、", "/", "+", " & ", " and ", " - ", ":")
# The brackets and quotation marks of a list that a program wrote: ['a', 'b'].
WRITTEN_LIST = r"""^(\[[^][]*\]|\{[^{}]*\}|c\(".*\))$"""
HELD_TOGETHER = r"""\((?:[^()]|\([^()]*\))*\)|\[[^][]*\]|\{[^{}]*\}|"[^"]*["]"""
CUT, SPARE = "\x1e", "\x1f"
# Of the cells, this share must list several things. Of the things that come again, this share must
# change places: in "Paris, France" or "Yes, often" each part keeps its own.
SEVERAL, MOVING = 0.05, 0.2
LONGEST_PHRASE = 4


def list_mark(text: pa.Array) -> str | None:
    """The mark that parts the things in these cells, if they are lists."""
    sample = sample_of(text, 2_000)
    if not len(sample):
        return None
    if _are_written_lists(sample):
        return ","
    joined = "".join(pc.unique(sample).to_pylist())
    marks = (mark for mark in (*RARE_MARKS, *COMMON_MARKS) if mark in joined)
    return next((mark for mark in marks if _parts_a_list(sample, mark)), None)


def are_spaced_choices(text: pa.Array) -> bool:
    """Whether cells are combinations of a few words, as survey tools write what was ticked."""
    sample = sample_of(text, 2_000)
    if not holds_any(sample, " "):
        return False
    words = len(pc.unique(pc.utf8_split_whitespace(sample).flatten()))
    return 1.5 * words < len(pc.unique(sample)) and _parts_a_list(sample, " ")


def are_ticked_digits(text: pa.Array) -> bool:
    """Whether cells such as 1,3 are choices, which always ascend, and no decimal fractions."""
    if not holds_any(text, ","):
        return False
    cells = pc.unique(sample_of(text))
    if not matches(cells, r"^[1-9](,[1-9])*$").all():
        return False
    lists = [cell.split(",") for cell in cells.to_pylist() if len(cell) > 1]
    return len({each[-1] for each in lists}) > 1 and all(
        each == sorted(set(each)) for each in lists
    )


def likeliest_mark(text: pa.Array) -> str:
    """For a column that the user says holds lists."""
    held = (each for each in "|;\n, " if len(split_lists(text, each).flatten()) > len(text))
    return list_mark(text) or next(held, ",")


def split_lists(text: pa.Array, mark: str) -> pa.Array:
    """A list for each cell. What stands in brackets or quotation marks holds together."""
    if written := _are_written_lists(text):
        text = replaced(text, r"^(\[|\{|c\()|[])}]$")
    if not written and not holds_any(text, '[({"'):
        return pc.split_pattern(text, mark)
    held = HELD_TOGETHER + "|'[^']*'" * written
    spare, nothing = from_strings([SPARE, ""])
    text = pc.binary_join_element_wise(pc.replace_substring(text, mark, SPARE), spare, nothing)
    text = replaced(text, rf"((?:{held}|[^{SPARE}])*){SPARE}", rf"\1{CUT}")
    text = pc.replace_substring(pc.utf8_slice_codeunits(text, 0, -1), SPARE, mark)
    if written:
        text = replaced(text, rf"""(^|{CUT})\s*["']([^{CUT}]*)["']""", r"\1\2")
    return pc.split_pattern(text, CUT)


def _are_written_lists(text: pa.Array) -> bool:
    return holds_any(text, "[{(") and bool(matches(text, f"{WRITTEN_LIST}|^$").all())


def _parts_a_list(sample: pa.Array, mark: str) -> bool:
    lists = split_lists(sample, mark)
    things = pc.utf8_lower(pc.utf8_trim_whitespace(lists.flatten()))
    filled = to_numpy(pc.binary_length(things)) > 0
    cells = to_numpy(pc.list_parent_indices(lists))[filled]
    things = whole(things.filter(from_numpy(filled)))
    lengths = np.bincount(cells, minlength=len(sample))
    # A score of 2:1, or the route LHR - CDG, has always as many parts, and their order matters.
    if np.mean(lengths > 1) < SEVERAL or (np.ptp(lengths) == 0 and mark not in ",;|"):
        return False
    codes = to_numpy(things.dictionary_encode().indices)
    if lengths.min() == codes.max() + 1:  # A ranking of the same things.
        return False
    # Whether a thing is first, and whether it is last. A list of one has no order to break.
    places = np.arange(len(cells)) - (np.cumsum(lengths) - lengths)[cells]
    roles = 2 * (places == 0) + (places == lengths[cells] - 1)
    counts = np.bincount(codes)[codes]
    seen = np.zeros((codes.max() + 1, 4), bool)
    seen[codes, roles] = True
    again, moving = counts > 1, seen.sum(axis=1)[codes] > 1
    if len(np.unique(codes[moving])) < 2 or moving[again].mean() < MOVING:
        return False
    is_short = matches(things, rf"(\S+\s+){{{LONGEST_PHRASE}}}\S").mean() < 0.1
    if mark in RARE_MARKS:
        return bool(is_short or again.mean() > 0.5)
    # Authors seldom come again, but unlike the clauses of sentences they are all short.
    is_roll = is_short and mark in (",", " and ") and len(np.unique(lengths)) > 3
    return bool(is_roll or moving[lengths[cells] > 1].mean() > 0.75)
