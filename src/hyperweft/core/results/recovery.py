"""What `recover` returns."""

from dataclasses import dataclass

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.core.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Recovery(Result):
    """A label of +1 or −1 for each vertex, and how far to trust it.

    Attributes:
        labels: +1 or −1; 0 where the observations give no lead.
        confidence: The chance that each label is right, given the `anchors`; 0 for a label of 0.
        failed: Whether the labels as a whole are not to be trusted. The first note says why.
        proof: How it was proved that no labels fit the edges better; `None` if it was not.
        edge_noise: The share of the edges that report wrongly, as given or as estimated;
            `None` if the labels are too far lost to tell.
        hint_noise: The same for the hints.
        anchors: The ids of the vertices whose labels were chosen freely, one for each way to
            flip labels that no observation would notice.

    Example:
        >>> hw.recover([[0, 1], [1, 2]], [1, -1]).anchors.size
        1
    """

    vertices: np.ndarray
    labels: np.ndarray
    confidence: np.ndarray
    failed: bool
    proof: str | None
    edge_noise: float | None
    hint_noise: float | None
    anchors: np.ndarray

    @property
    def certified(self) -> bool:
        """Whether the labels are proved to maximise Σ sign · Π labels over the edges, hints aside.

        That does not make them the only such labels, or the true ones.
        """
        return self.proof is not None

    @property
    def expected_errors(self) -> float:
        """How many of the labels that are not 0 should be wrong."""
        return float((1 - self.confidence[self.labels != 0]).sum())

    def _columns(self) -> dict[str, np.ndarray]:
        return {"vertex": self.vertices, "label": self.labels, "confidence": self.confidence}

    def _facts(self) -> list[str]:
        return [
            counted(len(self.labels), "vertex", "vertices"),
            "failed" if self.failed else f"{self.expected_errors:,.2f} errors expected",
            "certified" if self.certified else "",
        ]
