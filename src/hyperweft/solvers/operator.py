"""What the solvers need of a matrix."""

from collections.abc import Callable
from typing import Protocol

import numpy as np


class Operator(Protocol):
    """A symmetric positive semi-definite matrix A, known by its products with tall blocks."""

    @property
    def support(self) -> np.ndarray:
        """A mask of the rows that take part. A block that is zero outside it stays so."""

    @property
    def upper_bound(self) -> float:
        """No eigenvalue is larger."""

    @property
    def precision(self) -> type:
        """The float type to work in for as long as it is accurate enough."""

    def apply(
        self,
        block: np.ndarray,
        out: np.ndarray | None = None,
        *,
        scale: float = 1.0,
        shift: float = 0.0,
        carry: float = 0.0,
    ) -> np.ndarray:
        """`out = scale·A·block + shift·block + carry·out`, in one pass."""

    def preconditioner(self, shift: float = 0.0) -> Callable[[np.ndarray], np.ndarray]:
        """A rough inverse of A + shift·I. It costs as much to build as a hundred products."""
