"""Text that a spreadsheet would run as a formula is written behind an apostrophe."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, text_buffers
from hyperweft.tables.numbers import CURRENCY, SPACE

# Apostrophes count too, or text that starts with one of its own would not come back whole.
FORMULA = r"(?s)^'*\s*(=.|[-+].|@.*[(|!=])"
OPENINGS = np.isin(np.arange(256), list(b"'=-+@ \t\n\f\r"))
PLAIN = r"^'*\s*([-+]+|[-+][\d.,]+([eE][-+]?\d+)?%?)$"
# An amount, however it is dressed, has no second operator and calls nothing.
UNIT = rf"{CURRENCY}|[%°]|°?[a-zA-Z]{{1,7}}"
AMOUNT = rf"^[-+]{SPACE}*({CURRENCY}{SPACE}*)?[.,]?\d([\d.,:'’]|{SPACE})*({UNIT})?$"


def may_hold_formulas(texts: pa.Array) -> bool:
    """A quick test, by the first character of each cell. Negative numbers pass it too."""
    starts, characters = text_buffers(texts)
    if not len(characters):
        return False
    firsts = characters.take(starts[:-1], mode="clip")
    if not (suspects := OPENINGS[firsts] & (starts[1:] > starts[:-1])).any():
        return False
    with suppress(pa.ArrowInvalid):
        chosen = texts.filter(from_numpy(suspects))
        chosen[:100].cast(pa.float64())  # A cast goes on to the end after it has failed.
        return not pc.all(pc.is_finite(chosen.cast(pa.float64()))).as_py()
    return True


def disarm(texts: pa.Array) -> pa.Array:
    if not pc.any(suspects := _formulas(texts)).as_py():
        return texts
    formulas = pc.and_not(suspects, pc.match_substring_regex(texts, AMOUNT))
    return pc.if_else(formulas, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def restore(texts: pa.Array) -> pa.Array:
    """Undo `disarm`."""
    marked = pc.starts_with(texts, "'")
    if not pc.any(marked).as_py():
        return texts
    return pc.if_else(pc.and_(marked, _formulas(texts)), pc.utf8_slice_codeunits(texts, 1), texts)


def _formulas(texts: pa.Array) -> pa.Array:
    return pc.and_not(*(pc.match_substring_regex(texts, each) for each in (FORMULA, PLAIN)))
