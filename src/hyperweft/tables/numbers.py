"""Numbers as people type them: 1,234.50, 1.234,50, 1 234, $12, (12), 15%, 3 kg."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.checks import listing
from hyperweft.tables.forms import Forms
from hyperweft.tables.text import first, floats, holds_any, is_given, matches, replaced

CURRENCY_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|zł|kr"
# Spelled out, since Unicode's own classes take milliseconds to compile.
CURRENCY = rf"(?:[A-Z]{{0,2}}[$¢-¥₠-₿]|(?:{CURRENCY_CODES})\.?)"
SPACE = r"[\s\x{a0}\x{2009}\x{202f}]"
UNIT = rf"^[-+−]?[\d.,]*\d{SPACE}*(?P<unit>°?[a-zA-Zµ]{{1,7}}[²³]?(?:/[a-zA-Z]{{1,3}})?|°)$"
MULTIPLES = ("k", "m", "mn", "mio", "million", "b", "bn", "billion")
# One mark before exactly three digits may be either kind of mark.
EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


@dataclass(frozen=True)
class Parsed:
    """A number for each cell, or NaN.

    Attributes:
        style: What settles an ambiguous cell: a decimal mark, or an order of day and month.
        shown: Whether the cells themselves prove that style.
        doubt: What was assumed, where the other style would change the result.
        remark: What else was assumed.
    """

    values: np.ndarray
    style: str | None = None
    shown: bool = False
    doubt: str | None = None
    remark: str | None = None


def parse_numbers(text: pa.Array, style: str | None = None, likely: str | None = None) -> Parsed:
    """`style` is "decimal-point" or "decimal-comma"; `likely` only settles what is ambiguous."""
    if style != "decimal-comma" and (plain := _plain(text, style)) is not None:
        return plain
    forms = Forms.of(text := text.cast(pa.large_string()))
    if matches(forms.texts, "[\uff10-\uff19]").any():  # Full-width digits.
        forms = Forms.of(pc.utf8_normalize(text, "NFKC"))
    bare = _undressed(forms)
    point, comma = _read(bare, ".", ","), _read(bare, ",", ".")
    readings = {"decimal-point": point, "decimal-comma": comma}
    by_point, by_comma = (
        np.count_nonzero(np.isnan(b) > np.isnan(a)) for a, b in ((point, comma), (comma, point))
    )
    shown, doubt = bool(by_point) != bool(by_comma), None
    if style is None and shown:
        style = "decimal-point" if by_point else "decimal-comma"
    elif style is None and (either := bare.matches(EITHER)).any():
        style = None if by_point else likely
        if style is None:
            style, doubt = _likelier(readings, either, first(text, either))
    values = either_of(comma, point) if style == "decimal-comma" else either_of(point, comma)
    remark = None if bare is forms else _mixed_units(text, forms, values)
    return Parsed(values, style, shown, doubt, remark)


def either_of(chosen: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A cell that only the other style explains, such as 2,5 among 1.5 and 3.5, has one meaning."""
    return np.where(np.isnan(chosen), other, chosen)


def _plain(text: pa.Array, style: str | None) -> Parsed | None:
    """The usual case, a column as a program writes it, at the speed of Arrow's own parser."""
    head = text[:200]
    known = is_given(head)
    shown = any(
        re.search(r"\.\d", cell) and not re.match(EITHER, cell) for cell in head.to_pylist()
    )
    if matches(head, r"^[-+]?[\d.]+([eE][-+]?\d+)?$")[known].all():
        with suppress(pa.ArrowInvalid):
            values = floats(text, is_given(text))
            if shown or style or not holds_any(text, "."):
                return Parsed(values, "decimal-point" if shown else style, shown)
    return None


def _undressed(forms: Forms) -> Forms:
    """Only the sign, the digits and the marks between them."""
    if not matches(text := forms.texts, r"[^-+\d.,]|.-").any():
        return forms
    units = pc.unique(pc.extract_regex(text, UNIT).flatten()[0].drop_null()).to_pylist()
    # Codes such as 4a and 4b have no one unit, and 5k beside 900 is not 5.
    if len(units) == 1:
        share = forms.matches(UNIT).sum() / forms.matches(r"\d").sum()
        if share == 1 or (share > 0.5 and units[0].lower() not in MULTIPLES):
            text = replaced(text, rf"(\d){SPACE}*{units[0]}$", r"\1")
    text = replaced(text, rf"^'|{SPACE}*{CURRENCY}{SPACE}*|{SPACE}*%")
    text = replaced(text, r"^\((.*)\)$|^(.*\d)-$|^[−–](.*)$", r"-\1\2\3")
    return replace(forms, texts=replaced(text, rf"(?:{SPACE}|['’])(\d{{3}})\b", r"\1"))


def _mixed_units(text: pa.Array, forms: Forms, values: np.ndarray) -> str | None:
    """A remark on them, if any. Fractions among per cents are scaled to match, in place."""
    marked = forms.matches("%") & ~np.isnan(values)
    plain = ~marked & (np.abs(values) > 0)
    if marked.any() and plain.any():
        example, row = first(text, plain), plain.argmax()
        if np.abs(values[plain]).max() <= 1 < np.nanmedian(np.abs(values[marked])):
            values[plain] *= 100
        return f"read {example!r} as {values[row]:g}%"
    found = pc.extract_regex(forms.texts, f"(?P<sign>{CURRENCY})").flatten()[0].drop_null()
    signs = pc.unique(found).to_pylist()
    return f"took {listing(signs)} for one currency" if len(signs) > 1 else None


def _read(bare: Forms, decimal: str, thousands: str) -> np.ndarray:
    # Groups of two are the Indian way: 12,34,567.
    groups = r"(,\d{2,3})*,\d{3}" if thousands == "," else r"(\.\d{3})+"
    grouped = rf"[1-9]\d{{0,2}}{groups}"
    number = rf"^[-+]?(({grouped}|\d+)(\{decimal}\d*)?|\{decimal}\d+)([eE][-+]?\d+)?$"
    plain = pc.replace_substring(pc.replace_substring(bare.texts, thousands, ""), ",", ".")
    if not (fits := bare.matches(number)).any():
        return np.full(len(fits), np.nan)
    return floats(replace(bare, texts=plain).cells(), fits)


def _likelier(
    readings: dict[str, np.ndarray], either: np.ndarray, example: str
) -> tuple[str, str | None]:
    """Beside 987, 1.234 is probably a thousand and more; beside 2, it is probably not."""
    point, comma = readings.values()
    sized = np.abs(np.fmax(point, comma)) > 0
    if not (sized & ~either).any():
        return "decimal-point", None  # The other reading differs only in scale.
    spreads = [
        np.log(np.abs(either_of(*pair)[sized])).std() for pair in ((point, comma), (comma, point))
    ]
    style = "decimal-point" if spreads[0] <= spreads[1] else "decimal-comma"
    value = readings[style][either.argmax()]
    return style, f"read {example!r} as {value:g}"
