"""What an edge of a table can stand for, besides a category."""

from typing import Any, NamedTuple


class Range(NamedTuple):
    """The lowest and highest of the numbers or dates that a bin held when it was made."""

    low: Any
    high: Any

    def __str__(self) -> str:
        if self.low == self.high:
            return _shown(self.low, 6)
        digits = next((n for n in range(4, 17) if _shown(self.low, n) != _shown(self.high, n)), 17)
        return f"{_shown(self.low, digits)} to {_shown(self.high, digits)}"


class Near(NamedTuple):
    """The row that a neighbour edge lies around."""

    row: Any

    def __str__(self) -> str:
        return f"near {self.row}"


def _shown(value: Any, digits: int) -> str:
    """With no exponent at everyday sizes."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"
