"""When two spellings are one word, and which words say that a value is missing."""

import re
from typing import Any
from unicodedata import normalize

# Shorter values are codes, such as the genotypes AA and Aa, where case carries the meaning.
SHORTEST_WORD = 3
# So are those up to this length with a capital inside, such as the vowel sound hId beside hid.
LONGEST_CODE = 4
# What programs write for a missing value. Nobody names a class so.
NULL = r"NaN|nan|NaT|NULL|\\N|<NA>|#N/A"
# What people and spreadsheets put where something is unknown. Each can be a value too.
PLACEHOLDER = (
    r"(?i)^(|\?+|[-–—.]+|n\.?/?[ad]\.?|<na>|na[nt]|null|\\n|none|nil|missing|unknown|tb[acd]"
    r"|[-+]?inf(inity)?|#[a-z/0]+[!?]?)$"
)


def word_key(value: Any, keep_case: bool) -> Any:
    """What two spellings of one value have in common."""
    if keep_case or not isinstance(value, str):
        return value
    word = " ".join(normalize("NFKC", value).split()).removesuffix(".")
    is_odd = len(word) <= LONGEST_CODE and word not in (word.lower(), word.upper(), word.title())
    return word.casefold() if len(word) >= SHORTEST_WORD and not is_odd else normalize("NFC", value)


def without_point(text: str) -> str:
    """7.0 as 7. A gap in a column of whole numbers makes pandas write them all so."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text) if "." in text else text


def name_words(name: Any) -> str:
    """The words of a column's name, in lower case: `customerID` has two."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(name)).strip().lower()
