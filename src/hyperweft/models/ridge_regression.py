"""Ridge regression on the coordinates, for labels that many columns each say a little about.

    β = (XᵀX + λI)⁻¹Xᵀy,    with X and y centred

A large λ leaves each column's own covariance with y, which is all that noisy labels can bear (Hoerl
and Kennard 1970, Ridge regression: biased estimation for nonorthogonal problems).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperweft.models.folds import linear_fit, mean_of_others
from hyperweft.models.layout import Rows

# λ for each variant, in mean squared lengths of a row.
RIDGES = (0.3, 15.0)


@dataclass(frozen=True, eq=False)
class RidgeRegression:
    """The last variant is the mean of y alone, so that stacking weighs it apart from the slopes."""

    name = "ridge regression"

    centre: np.ndarray
    coefficients: np.ndarray
    levels: np.ndarray

    @classmethod
    def fit(
        cls, sample: Rows, known: Rows, targets: np.ndarray, groups: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        centre, unit = sample.points.mean(axis=0), sample.points.var(axis=0).sum() + 1e-9
        design, departures = known.points - centre, targets - targets.mean(axis=0)
        fits = [linear_fit(design, departures, unit * ridge, groups) for ridge in RIDGES]
        fits.append((0 * fits[0][0], mean_of_others(targets, groups)))
        levels = np.outer(np.arange(len(fits)) == len(RIDGES), targets.mean(axis=0))[:, None]
        coefficients, held_out = (np.array(each, np.float32) for each in zip(*fits, strict=True))
        return cls(centre, coefficients, levels.astype(np.float32)), held_out

    def predict(self, rows: Rows) -> np.ndarray:
        return (rows.points - self.centre) @ self.coefficients + self.levels
