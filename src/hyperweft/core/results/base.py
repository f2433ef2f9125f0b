"""What every result has in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

SHOWN_ROWS = 5
SHOWN_COLUMNS = 7


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """The account of itself that every result gives.

    Attributes:
        method: The method that ran; never `"auto"`. For a default, the model that it picked.
        reason: If a default picked the method, a sentence that says why.
        parameters: The settings used, whether given or chosen.
        iterations: The solver's passes over the data; 0 for a direct solve.
        residual: The solver's measure of error when it stopped.
        converged: Whether that met the tolerance.
        notes: Sentences about anything that the user should know.
        data: The hypergraph or observations, for maps and reports. A pickle leaves it out.
        sample: For a `ShardedTable`, the result of the rows that were learned from. Its figures
            stand for the whole, and it is what reports and profiles show.

    Example:
        >>> hw.embed(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]])).to_frame().shape
        (4, 2)
    """

    method: str
    reason: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    iterations: int = 0
    residual: float = 0.0
    converged: bool = True
    notes: tuple[str, ...] = ()
    data: Any = None
    sample: Any = None

    def to_frame(self) -> "DataFrame":
        """The answer as a pandas data frame, indexed by the ids of the vertices or variables."""
        import pandas as pd

        (name, ids), *columns = self._columns().items()
        return pd.DataFrame(dict(columns), pd.Index(ids, name=name, tupleize_cols=False))

    def profile(self, describe: Any = None) -> "DataFrame":
        """What each cluster or class is like, beside the whole.

        Args:
            describe: A Series or a frame of further columns, such as churn, that were not learned
                from. They come first.

        Returns:
            A frame with a column for each cluster or class, and then `"overall"`. Its index is
            (column, value), the most telling column first. Numbers have the values `"25%"`,
            `"median"` and `"75%"`; a category, tag or word has the share of the rows with it. A
            network has each community's share of ties inside it, and its typical members.

        Example:
            >>> import pandas as pd
            >>> pets = pd.DataFrame({"sound": ["purr"] * 2 + ["bark"] * 2, "kg": [3, 5, 20, 30]})
            >>> hw.label(pets, {0: "cat", 2: "dog"}).profile().loc[("kg", "median")].to_dict()
            {'cat': 4.0, 'dog': 25.0, 'overall': 12.5}
        """
        from hyperweft.report.profile import profile_frame

        return profile_frame(self, describe)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the result on matplotlib axes, or in a new figure, and return the axes."""
        from hyperweft.report.plots import plot

        return plot(self.sample or self, ax)

    def _columns(self) -> dict[str, np.ndarray]:
        """The ids, and then the answer for each."""
        raise NotImplementedError

    def _facts(self) -> list[str]:
        """The few phrases that sum the result up; empty ones are skipped."""
        raise NotImplementedError

    def _gist(self) -> str:
        return ", ".join([*filter(None, self._facts()), f"method {self.method!r}"])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._gist()})"

    def _repr_html_(self) -> str:
        columns = dict(list(self._columns().items())[:SHOWN_COLUMNS])
        rows = zip(*(each[:SHOWN_ROWS].tolist() for each in columns.values()), strict=True)
        body = "".join(_html_row("td", row) for row in rows)
        if len(next(iter(columns.values()))) > SHOWN_ROWS:
            body += _html_row("td", "…" * len(columns))
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        # The classes stop a notebook from reading $...$ as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>{type(self).__name__}</b>: {escape(self._gist())}</p>"
            f"<table>{_html_row('th', columns)}{body}</table><ul>{notes}</ul></div>"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "data": None}


def numbered(prefix: str, matrix: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of a matrix, named from 1."""
    return {f"{prefix}{number}": column for number, column in enumerate(matrix.T, 1)}


def _html_row(tag: str, cells: Any) -> str:
    texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"
