"""A recursive feature machine: a kernel that learns which mixtures of columns decide the label.

    k(x, x′) = matern(‖(x − x′)·A‖),    A·Aᵀ ∝ (Σ_i ∇f(x_i)·∇f(x_i)ᵀ)^POWER + a little of I

f is the kernel ridge regression under the last A (Radhakrishnan, Beaglehole, Pandit and Belkin
2024, Mechanism for feature learning in neural networks and backpropagation-free machine learning
models).
"""

from dataclasses import dataclass

import numpy as np

from hyperweft.models.ard_gaussian_process import LEVEL, MAX_LABELS, matern, matern_sums
from hyperweft.models.folds import Folds
from hyperweft.models.layout import Rows

ROUNDS, POWER, FLOOR = 2, 0.7, 0.1
# The mean squared distance between rows, and the noise on a label.
DISTANCE, NOISE = 2.0, 0.05
# Time is cubic in these: the coordinates, and the labels that A is learned from.
MAX_WIDTH, MAX_FITTED = 150, 400


@dataclass(frozen=True, eq=False)
class RecursiveFeatureMachine:
    """`axes` is A. `points` are labelled rows, already times A."""

    name = "recursive feature machine"

    axes: np.ndarray
    points: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def fit(
        cls, sample: Rows, known: Rows, scales: np.ndarray, targets: np.ndarray, folds: Folds
    ) -> tuple["RecursiveFeatureMachine", np.ndarray]:
        """The first A is diagonal, with these `scales`."""
        spread = 2 * np.atleast_2d(np.cov(sample.points, rowvar=False))

        def solved(
            axes: np.ndarray, used: np.ndarray
        ) -> tuple[RecursiveFeatureMachine, np.ndarray]:
            axes = axes * np.sqrt(DISTANCE / max(np.vdot(axes, spread @ axes), 1e-30))
            kernel, decay = matern(points := known.points[used] @ axes, points)
            kernel += LEVEL + NOISE * np.eye(len(used))
            parameters = axes, points, np.linalg.solve(kernel, targets[used])
            return cls(*(each.astype(np.float32) for each in parameters)), decay

        def fitted(training: np.ndarray) -> RecursiveFeatureMachine:
            axes = np.diag(scales).astype(float)
            for _ in range(ROUNDS):
                model, decay = solved(axes, training[:MAX_FITTED])
                values, vectors = np.linalg.eigh(model._gradient_products(decay))
                values = values.clip(min=1e-30) ** POWER
                axes = vectors * np.sqrt(
                    values / values.sum() + FLOOR * scales**2 @ vectors**2 / (scales @ scales)
                )
            return solved(axes, training[:MAX_LABELS])[0]

        held_out = folds.held_out(
            lambda training, held: fitted(training).predict(known.take(held)), at_once=True
        )
        return fitted(folds.order), held_out

    def predict(self, rows: Rows) -> np.ndarray:
        return matern_sums(rows.points @ self.axes, self.points, self.coefficients)[None]

    def _gradient_products(self, decay: np.ndarray) -> np.ndarray:
        """Σ ∇f·∇fᵀ over the labelled rows and the outputs, without forming each gradient."""
        points, pulls = self.points.astype(float), decay @ self.coefficients
        across = points.T @ (decay * (pulls @ self.coefficients.T)) @ points
        weights = (decay @ decay) * (self.coefficients @ self.coefficients.T)
        weights[np.diag_indices(len(points))] += np.square(pulls).sum(axis=1)
        return self.axes @ (points.T @ weights @ points - across - across.T) @ self.axes.T
