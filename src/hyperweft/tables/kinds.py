"""Deciding what kind of column each one is, and reading it as that."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.checks import check_choice, counted, listing
from hyperweft.basics.errors import InputError
from hyperweft.basics.threads import in_parallel
from hyperweft.tables.arrow import from_numpy, to_numpy
from hyperweft.tables.bins import bins_of, typed_kind, typed_values
from hyperweft.tables.categories import read_categories
from hyperweft.tables.column import Column, Read
from hyperweft.tables.dates import AmbiguousDatesError, parse_dates
from hyperweft.tables.frames import find_column, in_column
from hyperweft.tables.numbers import Parsed, parse_numbers
from hyperweft.tables.text import PLACEHOLDER, as_arrow, is_text, matches, strays, trimmed
from hyperweft.tables.tokens import is_list, read_tokens

STYLES = {
    "decimal-point": "number",
    "decimal-comma": "number",
    "day-first": "date",
    "month-first": "date",
}
KINDS = ("category", "number", "date", "tags", "words", *STYLES)
PARSERS = {"number": parse_numbers, "date": parse_dates}

SAMPLE = 1_000
# Stray words leave a column numeric if it has this share of numbers, and this many different ones.
NUMERIC_SHARE, NUMERIC_VALUES = 0.9, 10
# An id has at least this many different values to a row. Short tables are too short to tell.
ID_SHARE, ID_ROWS = 0.9, 20
CODE_NAME = re.compile(
    r"(.*\s)?(u?u?id|guid|key|code|no|nr|number|serial|sku|zip|zipcode|postcode|(tele)?phone)\s*",
    re.IGNORECASE,
)
NO_NAME = re.compile(r"\d*|Unnamed: \d+")


@dataclass(frozen=True)
class Request:
    """A column to read, and the kind that the user gave it, if any."""

    name: Any
    cells: Any
    kind: str | None
    keep_case: bool
    leads: bool


def read_columns(
    cells: Mapping[Any, Any], kinds: Mapping[Any, str | None], keep_case: bool
) -> list[Read]:
    """Read the columns that `kinds` names. What one column shows can settle another's doubt."""
    leading = next(iter(cells))
    requests = [Request(n, cells[n], kind, keep_case, n == leading) for n, kind in kinds.items()]
    shown: set[str] = set()

    def attempt(request: Request) -> Read | None:
        with in_column(request.name):
            return _read(request, shown, final=False)

    def settle(request: Request) -> Read:
        with in_column(request.name):
            read = _read(request, shown, final=True)
        assert read is not None
        return read

    reads = in_parallel(attempt, requests)
    return [read or settle(request) for read, request in zip(reads, requests, strict=True)]


def chosen_kinds(names: list[Any], given: Mapping[Any, str] | str | None) -> dict[Any, str | None]:
    """The kind that the user asked for, or `None`, for each name."""
    if given is None or isinstance(given, str):
        return dict.fromkeys(names, given and check_choice("columns", given, KINDS))
    if not isinstance(given, Mapping):
        raise InputError("columns must be a kind, or a mapping from column names to kinds")
    return dict.fromkeys(names) | {
        find_column(names, name): check_choice(f"the kind of column {name!r}", kind, KINDS)
        for name, kind in given.items()
    }


def _read(request: Request, shown: set[str], final: bool) -> Read | None:
    """Adds to the styles `shown`. Unless `final`, gives `None` for a column that needs them."""
    name, asked, keep_case = request.name, request.kind, request.keep_case
    if asked == "category" or (asked is None and _is_categorical(request.cells)):
        return read_categories(name, request.cells, keep_case)
    array = as_arrow(request.cells)
    if asked in ("tags", "words") or (asked is None and is_list(array)):
        return read_tokens(name, asked or "tags", array, keep_case)
    if asked and not is_text(array) and typed_kind(array) != STYLES.get(asked, asked):
        array = trimmed(array) if asked == "date" or not typed_kind(array) else array
    if not is_text(array):
        kind = typed_kind(array)
        read = kind and _ordered(request, kind, Parsed(typed_values(array)), ())
        return read or _unordered(request)

    text = trimmed(array)
    kind = STYLES.get(asked, asked) if asked else _apparent_kind(text)
    if kind is None:
        return _unordered(request)
    style = asked if asked in STYLES else None
    hints = [each for each in shown if STYLES[each] == kind] if final else []
    try:
        parsed = PARSERS[kind](text, style, hints[0] if len(hints) == 1 else None)
    except AmbiguousDatesError as error:
        if not final:
            return None
        raise InputError(
            f"{error}; give the column the kind 'day-first' or 'month-first' "
            f"(--column '{name}=day-first')"
        ) from None
    if parsed.style and parsed.shown:
        shown.add(parsed.style)
    elif parsed.style and not (style or final):
        return None
    notes = _notes(request, kind, text, parsed)
    return (notes is not None and _ordered(request, kind, parsed, notes)) or _unordered(request)


def _is_categorical(cells: Any) -> bool:
    """Whether the user's own library already calls it so."""
    in_arrow = isinstance(getattr(cells, "type", None), pa.DictionaryType)
    return in_arrow or getattr(getattr(cells, "dtype", None), "name", None) == "category"


def _apparent_kind(text: pa.Array) -> str | None:
    """From a sample, so that a column of words is soon seen to be one."""
    rows = np.flatnonzero(to_numpy(pc.binary_length(text)))
    sample = pc.unique(text.take(from_numpy(rows[:: max(len(rows) // SAMPLE, 1)])))
    if not matches(sample, r"\d").any():
        return None
    sample = sample.filter(from_numpy(~matches(sample, PLACEHOLDER)))
    if not len(sample) or matches(sample, r"^0\d+$").any():  # 007 is a code.
        return None
    if matches(sample, r"^(19|20)\d\d(0[1-9]|1[012])([012]\d|3[01])$").all():
        return "date"
    for kind, style in (("number", None), ("date", "day-first")):
        if np.isnan(PARSERS[kind](sample, style).values).mean() < 0.5:
            return kind
    return None


def _notes(request: Request, kind: str, text: pa.Array, parsed: Parsed) -> tuple[str, ...] | None:
    """What the user must hear of this reading; `None` if too many cells do not fit it."""
    name, unread = request.name, np.isnan(parsed.values)
    notes = (f"In column {name!r}, {parsed.doubt}.",) if parsed.doubt else ()
    if not len(stray := strays(text, parsed.values)):
        return notes
    if request.kind and unread.all():
        raise InputError(f"no cell is a {kind}; the first is {stray[0].as_py()!r}")
    read = parsed.values[~unread]
    few = len(read) < NUMERIC_SHARE * (len(read) + len(stray))
    if not request.kind and (few or len(np.unique(read)) < NUMERIC_VALUES):
        return None
    words = listing(pc.unique(stray).to_pylist(), 4)
    cells = counted(len(stray), "cell")
    return (*notes, f"In column {name!r}, took {cells} with no {kind} as missing: {words}.")


def _ordered(request: Request, kind: str, parsed: Parsed, notes: tuple[str, ...]) -> Read | None:
    """`None` if the numbers are codes."""
    values = parsed.values
    if np.isnan(values).all():
        return Column(name=request.name, kind="empty", reading="left out: it is empty"), None
    if kind == "number" and request.kind is None:
        known = values[~np.isnan(values)]
        low, high = known.min(), known.max()
        if (known == np.floor(known)).all():
            if _named_as_code(request.name):
                return None
            if _is_serial(request, known):
                return _id(request), None
        if ((known == low) | (known == high)).all():
            kind = "category"
    return bins_of(request.name, kind, values, parsed.style, notes), values


def _unordered(request: Request) -> Read:
    column, codes = read_categories(request.name, request.cells, request.keep_case)
    filled, distinct = np.count_nonzero(codes >= 0), len(column.values)
    if not filled:
        return Column(name=request.name, kind="empty", reading="left out: it is empty"), None
    enough = filled >= ID_ROWS or (_named_as_code(request.name) and filled > 2)
    if enough and distinct >= ID_SHARE * filled:
        wordy = np.mean([str(value).count(" ") for value in column.values[:SAMPLE]]) >= 3
        text = "left out as free text; the kind 'words' would use it"
        return (replace(_id(request), reading=text) if wordy else _id(request)), None
    return column, codes


def _id(request: Request) -> Column:
    return Column(name=request.name, kind="id", reading="left out: it looks like an id")


def _named_as_code(name: Any) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(name))
    return bool(CODE_NAME.fullmatch(words))


def _is_serial(request: Request, integers: np.ndarray) -> bool:
    """Whether they count the rows off, or head a table without names as long, rising numbers."""
    count = len(integers)
    if count < ID_ROWS or integers.min() < 0:
        return False
    counts_off = count - 1 <= np.ptp(integers) < count / ID_SHARE
    unnamed = request.leads and NO_NAME.fullmatch(str(request.name))
    if counts_off:
        return len(np.unique(integers)) == count
    rising = unnamed and np.median(integers) >= 10**4 and (np.diff(integers) > 0).mean() > 2 / 3
    return bool(rising) and len(np.unique(integers)) >= ID_SHARE * count
