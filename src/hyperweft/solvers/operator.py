"""What the solvers need of a matrix, and of the tall vectors that it acts on."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

# What a rough product may add to a column, as a share of its norm times the operator's.
ROUGH_ERROR = 2e-3


class Block(Protocol):
    """A few tall vectors side by side, in a back end's own array type. Solvers never look in."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype: ...


Preconditioner = Callable[[Any], Any]
"""From a block to a new one of the same shape and type."""


class Blocks[B: Block](Protocol):
    """All the arithmetic that solvers do on blocks. Small matrices are NumPy arrays."""

    def put(self, array: np.ndarray, dtype: DTypeLike) -> B:
        """A block with these entries. It may share their memory."""

    def get(self, block: B) -> np.ndarray:
        """The entries of a block. They may share its memory."""

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> B: ...

    def random(self, shape: tuple[int, int], dtype: DTypeLike, rng: np.random.Generator) -> B:
        """Entries drawn uniformly from −½ to ½."""

    def join(self, parts: Sequence[B], dtype: DTypeLike) -> B:
        """A new block with the columns of all the parts."""

    def gram(self, left: B, right: B) -> np.ndarray:
        """`left.T @ right`, added up in float64."""

    def inner(self, left: B, right: B) -> float:
        """The sum of the entrywise product."""

    def scaled(self, block: B, column: B) -> B:
        """A new block, with each row multiplied by its entry in `column`."""

    def transform(self, block: B, matrix: np.ndarray) -> None:
        """`block @= matrix`."""

    def add_multiple(self, target: B, factor: float, source: B, keep: float = 1.0) -> None:
        """`target = keep * target + factor * source`."""

    def subtract_product(self, target: B, tall: B, small: np.ndarray) -> None:
        """`target -= tall @ small`."""


class Operator(Protocol):
    """A symmetric positive semi-definite matrix A, known by its products with blocks."""

    @property
    def blocks(self) -> Blocks: ...

    @property
    def support(self) -> np.ndarray:
        """A mask of the rows that take part. A block that is zero outside it stays so."""

    @property
    def upper_bound(self) -> float:
        """No eigenvalue is larger."""

    @property
    def precision(self) -> type:
        """The float type to work in for as long as it is accurate enough."""

    def apply[B: Block](
        self,
        block: B,
        out: B | None = None,
        *,
        scale: float = 1.0,
        shift: float = 0.0,
        carry: float = 0.0,
        rough: bool = False,
    ) -> B:
        """`out = scale·A·block + shift·block + carry·out`, in one pass; if `rough`, faster."""

    def preconditioner(self, shift: float = 0.0) -> Preconditioner:
        """A rough inverse of A + shift·I. It costs as much to build as a hundred products."""
