"""Gaussian fields on a spectrum: ridge regression whose held-out scores have a closed form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyperweft.labelling.auto.models.base import inverse_of, lengths_of

# The prior variance of a class's overall level, where a vertex's own score has 1.
LEVEL = 0.1


class Filter(NamedTuple):
    """A prior variance for each coordinate, and the variance of the noise on a label."""

    variances: np.ndarray
    noise: float


class Field:
    """One field for each filter. Each vertex has unit prior variance, however central it is."""

    def __init__(self, known: np.ndarray, targets: np.ndarray, filters: Sequence[Filter]) -> None:
        self._known = known
        self._gains = [
            np.sqrt(each.variances / each.variances.max(initial=1e-30)).astype(np.float32)
            for each in filters
        ]
        self._precisions, self._coefficients, held_out = [], [], []
        for gains, (_, noise) in zip(self._gains, filters, strict=True):
            basis = _basis(known, gains).astype(float)
            precision = inverse_of(basis.T @ basis + noise * np.eye(basis.shape[1]))[0]
            solved = basis @ precision
            coefficients = solved.T @ targets
            own = np.einsum("ij,ij->i", solved, basis)[:, None]
            held_out.append((basis @ coefficients - own * targets) / (1 - own))
            self._precisions.append(precision.astype(np.float32))
            self._coefficients.append(coefficients.astype(np.float32))
        self.held_out = np.array(held_out, np.float32)

    def scores(self, coordinates: np.ndarray) -> np.ndarray:
        squares = np.square(coordinates)
        return np.array(
            [
                coordinates @ (gains[:, None] * each[:-1]) / _lengths(squares, gains)
                + LEVEL**0.5 * each[-1]
                for gains, each in zip(self._gains, self._coefficients, strict=True)
            ]
        )

    def influence(self, coordinates: np.ndarray) -> np.ndarray:
        return np.array(
            [
                _basis(self._known, gains) @ (precision @ _basis(coordinates, gains)[0])
                for gains, precision in zip(self._gains, self._precisions, strict=True)
            ]
        )

    def directions(self, coordinates: np.ndarray) -> np.ndarray:
        """Unit rows whose products are the prior covariances under the first filter."""
        return _basis(coordinates, self._gains[0])[:, :-1]


def _lengths(squares: np.ndarray, gains: np.ndarray) -> np.ndarray:
    return np.sqrt(squares @ np.square(gains))[:, None].clip(min=1e-15)


def _basis(coordinates: np.ndarray, gains: np.ndarray) -> np.ndarray:
    scaled = coordinates * gains
    return np.pad(scaled / lengths_of(scaled), [(0, 0), (0, 1)], constant_values=LEVEL**0.5)
