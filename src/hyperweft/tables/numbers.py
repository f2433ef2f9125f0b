"""Numbers as people type them: 1,234.50, 1.234,50, 1 234, $12, (12), 15%, 3 kg."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.tables.text import PLACEHOLDER, first, floats, matches, replaced

CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|zł|kr\.?)"
UNIT = r"^[-+−]?[\d.,]*\d[\s\pZ]*(?P<unit>°?\pL{1,5}[²³]?(?:/\pL{1,3})?|°)$"
# One mark before exactly three digits may be either kind of mark.
EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


@dataclass(frozen=True)
class Parsed:
    """A number for each cell, or NaN.

    Attributes:
        style: What settles an ambiguous cell: a decimal mark, or an order of day and month.
        shown: Whether the cells themselves prove that style.
        doubt: What was assumed, where another reading would change the result.
    """

    values: np.ndarray
    style: str | None = None
    shown: bool = False
    doubt: str | None = None


def parse_numbers(text: pa.Array, style: str | None = None, likely: str | None = None) -> Parsed:
    """`style` is "decimal-point" or "decimal-comma"; `likely` only settles what is ambiguous."""
    if style != "decimal-comma" and (plain := _plain(text, style)) is not None:
        return plain
    bare = _undressed(text)
    point, comma = _read(bare, ".", ","), _read(bare, ",", ".")
    readings = {"decimal-point": point, "decimal-comma": comma}
    by_point, by_comma = (
        np.count_nonzero(np.isnan(b) > np.isnan(a)) for a, b in ((point, comma), (comma, point))
    )
    shown, doubt = bool(by_point or by_comma), None
    if style is None and shown:
        style = "decimal-point" if by_point >= by_comma else "decimal-comma"
    elif style is None and (either := matches(bare, EITHER)).any():
        style = likely
        if style is None:
            style, doubt = _likelier(readings, either, first(text, either))
    # A cell that only the other mark explains, such as 2,5 among 1.5 and 3.5, has one meaning.
    chosen, other = (comma, point) if style == "decimal-comma" else (point, comma)
    return Parsed(np.where(np.isnan(chosen), other, chosen), style, shown, doubt)


def _plain(text: pa.Array, style: str | None) -> Parsed | None:
    """The usual case, a column as a program writes it, at the speed of Arrow's own parser."""
    head = text[:200]
    known = ~matches(head, PLACEHOLDER)
    shown = bool((matches(head, r"\.\d") & ~matches(head, EITHER)).any())
    if matches(head, r"^[-+]?[\d.]+([eE][-+]?\d+)?$")[known].all():
        with suppress(pa.ArrowInvalid):
            try:
                values = floats(text)
            except pa.ArrowInvalid:
                values = floats(text, ~matches(text, PLACEHOLDER))
            if shown or style or not pc.any(pc.match_substring(text, ".")).as_py():
                return Parsed(values, "decimal-point" if shown else style, shown)
    return None


def _undressed(text: pa.Array) -> pa.Array:
    """Only the sign, the digits and the marks between them."""
    if not matches(text, r"[^-+\d.,]|.-").any():
        return text
    units = pc.unique(pc.extract_regex(text, UNIT).flatten()[0].drop_null()).to_pylist()
    # Sizes such as 5k and 2M, or codes such as 4a and 4b, are not numbers with one unit.
    if len(units) == 1 and 2 * matches(text, UNIT).sum() > (~matches(text, PLACEHOLDER)).sum():
        text = replaced(text, rf"(\d)[\s\pZ]*{units[0]}$", r"\1")
    text = replaced(text, rf"^'|[\s\pZ]*{CURRENCY}[\s\pZ]*|[\s\pZ]*%")
    text = replaced(text, r"^\((.*)\)$|^(.*\d)-$|^[−–](.*)$", r"-\1\2\3")
    return replaced(text, r"[\s\pZ'’](\d{3})\b", r"\1")


def _read(bare: pa.Array, decimal: str, thousands: str) -> np.ndarray:
    # Groups of two are the Indian way: 12,34,567.
    groups = r"(,\d{2,3})*,\d{3}" if thousands == "," else r"(\.\d{3})+"
    grouped = rf"[1-9]\d{{0,2}}{groups}"
    number = rf"^[-+]?(({grouped}|\d+)(\{decimal}\d*)?|\{decimal}\d+)([eE][-+]?\d+)?$"
    plain = pc.replace_substring(pc.replace_substring(bare, thousands, ""), ",", ".")
    return floats(plain, matches(bare, number))


def _likelier(
    readings: dict[str, np.ndarray], either: np.ndarray, example: str
) -> tuple[str, str | None]:
    """Beside 987, 1.234 is probably a thousand and more; beside 2, it is probably not."""
    sized = np.abs(readings["decimal-point"]) > 0
    if not (sized & ~either).any():
        return "decimal-point", None  # The other reading differs only in scale.
    style, other = sorted(readings, key=lambda name: np.log(np.abs(readings[name][sized])).std())
    value = readings[style][either.argmax()]
    return style, f"read {example!r} as {value:g}; if that is wrong, give it the kind {other!r}"
