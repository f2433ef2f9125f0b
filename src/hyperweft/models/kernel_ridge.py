"""Kernel ridge regression on points of unit length, with k(x, x′) = exp(γ·(x·x′ − 1)).

    f(x) = k(x, X)·(K + λI)⁻¹y

Saunders, Gammerman and Vovk (1998), Ridge regression learning algorithm in dual variables.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperweft.basics.threads import in_parallel
from hyperweft.models.algebra import inverse_of
from hyperweft.models.folds import Folds, left_out_errors

GAMMA, RIDGE = 2.0, 0.3
MAX_LABELS, CHUNK_ROWS = 2_000, 1_024


@dataclass(frozen=True, eq=False)
class KernelRidge:
    points: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, targets: np.ndarray, folds: Folds) -> tuple[Self, np.ndarray]:
        used = folds.order[:MAX_LABELS]
        precision = inverse_of(_kernel(points[used], points[used]) + RIDGE * np.eye(len(used)))[0]
        model = cls(points[used], (precision @ targets[used]).astype(np.float32))
        held_out = model.predict(points)
        held_out[0, used] = targets[used] - left_out_errors(
            folds.groups[used],
            model.coefficients,
            precision.diagonal(),
            lambda group: precision[np.ix_(group, group)],
        )
        return model, held_out

    def predict(self, points: np.ndarray) -> np.ndarray:
        chunks = np.split(points, range(CHUNK_ROWS, len(points), CHUNK_ROWS))
        parts = in_parallel(lambda chunk: _kernel(chunk, self.points) @ self.coefficients, chunks)
        return np.concatenate(parts)[None]


def _kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.exp(GAMMA * (left @ right.T - 1))
