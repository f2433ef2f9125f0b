"""Text that a spreadsheet would run as a formula is written behind an apostrophe."""

import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.tables.numbers import CURRENCY, SPACE

# Apostrophes count too, or text that starts with one of its own would not come back whole.
FORMULA = r"(?s)^'*\s*(=.|[-+].|@.*[(|!=])"
PLAIN = r"^'*\s*([-+]+|[-+][\d.,]+([eE][-+]?\d+)?%?)$"
# An amount, however it is dressed, has no second operator and calls nothing.
UNIT = rf"{CURRENCY}|[%°]|°?[a-zA-Z]{{1,7}}"
AMOUNT = rf"^[-+]{SPACE}*({CURRENCY}{SPACE}*)?[.,]?\d([\d.,:'’]|{SPACE})*({UNIT})?$"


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
