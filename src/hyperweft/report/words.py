"""Numbers and names as a reader likes them."""

import os
import re
from collections.abc import Sequence
from typing import Any

LONGEST_TEXT = 60


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    if 0 < share <= 0.005 or 0.995 <= share < 1 - 1e-9:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}"


def amount(value: Any, digits: int = 4) -> str:
    """With no exponent at everyday sizes. A date is text already."""
    if value is None or isinstance(value, str) or value != value:
        return value if isinstance(value, str) else "–"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def shortened(value: Any, limit: int = LONGEST_TEXT) -> str:
    """Cut in the middle, since long names often differ only at the end."""
    text = str(value)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - (limit + 1) // 2 :]}"


def column_title(name: Any) -> str:
    """A file with no header has only numbers for its columns."""
    return f"column {name}" if str(name).isdigit() else str(name)


def without_common_start(names: Sequence[Any]) -> list[str]:
    """Without the first words, if all share them."""
    texts = list(map(str, names))
    shared = re.sub(r"[^\W_]*$", "", os.path.commonprefix(texts))  # noqa: RUF071
    is_cut = len(texts) > 1 and len(shared) > 3 and shared not in texts
    return [f"…{text[len(shared) :]}" for text in texts] if is_cut else texts
