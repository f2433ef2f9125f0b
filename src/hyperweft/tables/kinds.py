"""Deciding what kind of column each one is, and reading it as that."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, to_numpy
from hyperweft.basics.checks import check_choice, counted, listing
from hyperweft.basics.errors import InputError
from hyperweft.basics.spelling import PLACEHOLDER, name_words
from hyperweft.basics.threads import in_parallel
from hyperweft.tables.bins import Bins, bins_of, is_typed_as, typed_kind, typed_values
from hyperweft.tables.categories import as_tick_box, read_categories
from hyperweft.tables.column import Column, Read, filled_share
from hyperweft.tables.dates import MONTHS, WEEKDAYS, AmbiguousDatesError, parse_dates
from hyperweft.tables.frames import find_column, in_column
from hyperweft.tables.lists import are_spaced_choices, are_ticked_digits, list_mark
from hyperweft.tables.no_answer import no_answer_codes
from hyperweft.tables.numbers import CURRENCY, CURRENCY_CODES, Parsed, parse_numbers
from hyperweft.tables.prose import are_addresses, are_names, is_prose
from hyperweft.tables.text import as_arrow, holds_any, is_text, matches, sample_of, strays, trimmed
from hyperweft.tables.tokens import is_list, read_tokens

STYLES = {
    "decimal-point": "number",
    "decimal-comma": "number",
    "day-first": "date",
    "month-first": "date",
}
KINDS = ("category", "number", "date", "tags", "words", *STYLES)
PARSERS = {"number": parse_numbers, "date": parse_dates}

# Stray words leave a column numeric if it has this share of numbers, and this many different ones.
NUMERIC_SHARE, NUMERIC_VALUES = 0.9, 10
# An id has at least this many different values to a row. Short tables are too short to tell.
ID_SHARE, ID_ROWS = 0.9, 20
# Whole numbers are codes if they start with 0, or have more digits than a float can tell apart.
CODE, LONG_CODE = r"^(0\d+|\d{16,})$", 10**15
CODE_NAME = re.compile(
    r"(.*\s)?(u?u?id|guid|key|code|no|nr|number|serial|sku|zip|zipcode|postcode|(tele)?phone)\s*"
    r"|pmid|isbn|issn|ean|upc|ssn|plz"
    r"|\s*id\s.*",
    re.IGNORECASE,
)
# How a number or a date can begin: a quick test, which most columns of words fail.
OPENING = (
    rf"(?i)^([^a-z]|[a-z]{{1,2}}\$|{CURRENCY_CODES}|{'|'.join(MONTHS + WEEKDAYS)}).*\d"
    rf"|^[\d\x{{ff10}}-\x{{ff19}}]"
)
# Too short for a code or a date, which spares a wide table of numbers the other tests.
SHORT_NUMBER = r"^-?(0|[1-9]\d{0,6})(\.\d+)?$"
MONEY_NAME = re.compile(r"\b(price|cost|fee|charges?|usd|eur|gbp|preis|prix|precio)\b")
NO_NAME = re.compile(r"\d*|Unnamed: \d+")
# What pandas and R call the row names of a file, once they have read them as a column.
ROW_NAMES = re.compile(r"Unnamed: 0(\.\d+)?|\.\.\.1|rownames|__index_level_\d+__")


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
    settled = [read or settle(request) for read, request in zip(reads, requests, strict=True)]
    return [
        (
            replace(_styled(column, shown), filled=filled_share(parsed))
            if column.values
            else column,
            parsed,
        )
        for column, parsed in settled
    ]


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
    if asked is None and ROW_NAMES.fullmatch(str(name)):
        return _id(request)
    array = as_arrow(request.cells)
    if asked in ("tags", "words") or (asked is None and is_list(array)):
        return read_tokens(name, asked or "tags", array, keep_case)
    kind = STYLES.get(asked, asked) if asked else typed_kind(array)
    if not asked and pa.types.is_integer(array.type) and (pc.max(array).as_py() or 0) >= LONG_CODE:
        return _unordered(request)
    if kind and is_typed_as(array, kind):
        return _ordered(request, kind, Parsed(typed_values(array)), ()) or _unordered(request)
    if kind is None and not is_text(array):
        return _unordered(request)

    text = trimmed(array)
    if kind is None and are_ticked_digits(text):
        return read_tokens(name, "tags", text, keep_case, ",")
    kind = kind or _apparent_kind(text)
    if kind is None:
        return _of_text(request, text)
    style = asked if asked in STYLES else None
    try:
        parsed = PARSERS[kind](text, style, _style_shown(kind, shown) if final else None)
    except AmbiguousDatesError as error:
        if not final:
            return None
        raise InputError(f"{error}; {_advice(name, 'day-first')}, or 'month-first'") from None
    if parsed.style and parsed.shown:
        shown.add(parsed.style)
    elif parsed.style and not (style or final):
        return None
    notes = _notes(request, kind, text, parsed)
    if notes is None:
        return _of_text(request, text)
    return _ordered(request, kind, parsed, notes) or _unordered(request)


def _style_shown(kind: str, shown: set[str]) -> str | None:
    styles = [each for each in shown if STYLES[each] == kind]
    return styles[0] if len(styles) == 1 else None


def _styled(column: Column, shown: set[str]) -> Column:
    """A column that needed no style takes the table's, which its new rows may need."""
    if isinstance(column, Bins) and column.style is None:
        return replace(column, style=_style_shown(column.kind, shown))
    return column


def _is_categorical(cells: Any) -> bool:
    """Whether the user's own library already calls it so."""
    in_arrow = isinstance(getattr(cells, "type", None), pa.DictionaryType)
    return in_arrow or getattr(getattr(cells, "dtype", None), "name", None) == "category"


def _apparent_kind(text: pa.Array) -> str | None:
    """From a sample, so that a column of words is soon seen to be one."""
    if not holds_any(text, "0123456789\uff10"):
        return None
    sample = pc.unique(sample_of(text))
    if len(sample) and matches(sample, SHORT_NUMBER).all():
        return "number"
    if matches(sample, PLACEHOLDER).all():
        sample = sample_of(pc.unique(text))
    if not matches(sample, OPENING).any():
        return None
    sample = sample.filter(from_numpy(~matches(sample, PLACEHOLDER)))
    if not len(sample) or matches(sample, CODE).any():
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
    notes: tuple[str, ...] = (f"In column {name!r}, {parsed.remark}.",) if parsed.remark else ()
    if parsed.doubt:
        other = next(each for each in STYLES if STYLES[each] == kind and each != parsed.style)
        notes += (f"In column {name!r}, {parsed.doubt}. If that is wrong, {_advice(name, other)}.",)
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


def _advice(name: Any, kind: str) -> str:
    return f"give it the kind {kind!r} (--column {shlex.quote(f'{name}={kind}')})"


def _ordered(request: Request, kind: str, parsed: Parsed, notes: tuple[str, ...]) -> Read | None:
    """`None` if the numbers are codes."""
    values = parsed.values
    codes: tuple[float, ...] = ()
    if np.isnan(values).all():
        return _empty(request)
    if kind == "number" and request.kind is None:
        known = values[~np.isnan(values)]
        if (known == np.floor(known)).all():
            if named_as_code(request.name):
                return None
            if _is_serial(request, known):
                return _id(request)
        if codes := no_answer_codes(known, partial(_is_money, request)):
            values = np.where(marked := np.isin(values, codes), np.nan, values)
            known, shown = values[~np.isnan(values)], ", ".join(f"{each:.12g}" for each in codes)
            notes += (
                f"In column {request.name!r}, took {shown} in {counted(marked.sum(), 'row')} as "
                f"no answer. If that is wrong, {_advice(request.name, 'number')}.",
            )
        low, high = known.min(), known.max()
        if low == high and len(known) < len(values):  # A tick box.
            return None
        if ((known == low) | (known == high)).all():
            kind = "category"
    return replace(
        bins_of(request.name, kind, values, parsed.style, notes), no_answer=codes
    ), values


def _is_money(request: Request) -> bool:
    if MONEY_NAME.search(name_words(request.name)):
        return True
    cells = as_arrow(getattr(request.cells, "iloc", request.cells)[:100])
    return is_text(cells) and bool(matches(trimmed(cells), CURRENCY).any())


def _unordered(request: Request) -> Read:
    column, codes = read_categories(request.name, request.cells, request.keep_case)
    filled = int(np.count_nonzero(codes >= 0))
    if not filled:
        return _empty(request)
    if _is_id(request, len(column.values), filled):
        return _id(request)
    return as_tick_box((column, codes))


def _of_text(request: Request, text: pa.Array) -> Read:
    """Lists, prose, ids or categories. Ids are found without a Python string for each cell."""
    name, keep_case = request.name, request.keep_case
    if are_addresses(text):
        return Column(name=name, kind="id", reading="left out: it holds e-mail addresses"), None
    if mark := list_mark(text):
        return read_tokens(name, "tags", text, keep_case, mark)
    if is_prose(name, text):
        return read_tokens(name, "words", text, keep_case)
    if are_spaced_choices(text):
        return read_tokens(name, "tags", text, keep_case, " ")
    sample = sample_of(text)
    if are_names(name, sample):
        return Column(name=name, kind="id", reading="left out: it names people"), None
    if _is_id(request, len(pc.unique(sample)), len(sample)):
        filled = int(np.count_nonzero(to_numpy(pc.binary_length(text))))
        if _is_id(request, len(pc.unique(text)) - (filled < len(text)), filled):
            return _id(request)
    return _unordered(request)


def _is_id(request: Request, distinct: int, filled: int) -> bool:
    enough = filled >= ID_ROWS or (filled > 2 and named_as_code(request.name))
    return enough and distinct >= ID_SHARE * filled


def _id(request: Request) -> Read:
    return Column(name=request.name, kind="id", reading="left out: it looks like an id"), None


def _empty(request: Request) -> Read:
    return Column(name=request.name, kind="empty", reading="left out: it is empty"), None


def named_as_code(name: Any) -> bool:
    return bool(CODE_NAME.fullmatch(name_words(name)))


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
