"""A Gaussian process that learns a weight for each column.

Two rows covary by exp(−Σ_c w_c·d_c²), where d_c is their distance in column c. The weights
maximise the marginal likelihood of the known labels, under a log-normal prior.
"""

import numpy as np

from hyperweft.labelling.auto.models.base import by_turns, folds_of, inverse_of, squared_distances
from hyperweft.labelling.auto.models.rows import Layout, Rows

# Time is cubic in these: the labels that predict, and those that one fit of the weights sees.
MAX_LABELS = 1_000
MAX_FITTED = 250
FOLDS = 5
EVALUATIONS = 15
# The prior: the mean of Σ w·d² over pairs of rows, the noise, and the spread of their logarithms.
DISTANCE, NOISE, SPREAD = 0.3, 0.03, 1.0
JITTER = 1e-4


class Relevance:
    """Weights are fitted once without each fold, to keep held-out scores honest, then averaged.

    Attributes:
        weights: w for each column.
        importance: Each column's share of the mean distance between two rows.
    """

    name = "weighted columns"
    priors: tuple[float, ...] = (1.0,)

    def __init__(
        self,
        layout: Layout,
        sample: Rows,
        known: Rows,
        targets: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._columns, self._count = layout.columns, len(known)
        spreads = np.bincount(layout.columns, 2 * sample.points.var(axis=0), len(layout.cohesion))
        # A column that no other echoes may still decide the class, so it is only held back.
        guess = np.sqrt(layout.cohesion)
        prior = np.log([*(DISTANCE * guess / max(guess @ spreads, 1e-9)), NOISE])

        codes = targets.argmax(axis=1)
        self._used = used = by_turns(codes, rng)[:MAX_LABELS]
        self._points, targets = known.points[used].astype(float), targets[used].astype(float)
        folds, fits = folds_of(codes[used], FOLDS, rng), []
        left_out = np.empty_like(targets)
        for fold in range(folds.max() + 1):
            others = np.flatnonzero(folds != fold)
            others = others[by_turns(codes[used][others], rng)[:MAX_FITTED]]
            fits.append(self._fit(self._points[others], targets[others], prior))
            precision = self._precision(fits[-1])[folds == fold]
            errors = precision @ targets / precision[:, folds == fold].diagonal()[:, None]
            left_out[folds == fold] = targets[folds == fold] - errors

        self._logs = np.mean(fits, axis=0)
        self._coefficients = (self._precision(self._logs) @ targets).astype(np.float32)
        self.held_out = self.scores(known)
        self.held_out[0, used] = left_out
        self.weights = np.exp(self._logs[:-1])
        self.importance = self.weights * spreads / max(self.weights @ spreads, 1e-30)

    def scores(self, rows: Rows) -> np.ndarray:
        return (self.covariances(rows.points, self._points) @ self._coefficients)[None]

    def influence(self, row: Rows) -> np.ndarray:
        influence = np.zeros((1, self._count))
        covariances = self.covariances(row.points, self._points)
        influence[:, self._used] = covariances @ self._precision(self._logs)
        return influence

    def covariances(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        scales = self._scales(self._logs)
        distances = squared_distances(*((each * scales).astype("f") for each in (left, right)))
        return np.exp(np.negative(distances, out=distances), out=distances)

    def _scales(self, logs: np.ndarray) -> np.ndarray:
        return np.exp(logs[self._columns] / 2)

    def _precision(self, logs: np.ndarray) -> np.ndarray:
        scaled = self._points * self._scales(logs)
        noise = (np.exp(logs[-1]) + JITTER) * np.eye(len(scaled))
        return inverse_of(np.exp(-squared_distances(scaled, scaled)) + noise)[0]

    def _fit(self, points: np.ndarray, targets: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """The logarithms of the weights and the noise. Stopping early keeps nearer the prior."""
        from scipy.optimize import minimize

        count, free = len(points), targets.shape[1] - 1

        def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
            scaled, noise = points * self._scales(logs), np.exp(logs[-1])
            kernel = np.exp(-squared_distances(scaled, scaled))
            precision, log_determinant = inverse_of(kernel + (noise + JITTER) * np.eye(count))
            solved = precision @ targets
            misfit = np.vdot(solved, targets)  # The overall variance is solved for.
            slopes = free / 2 * (precision - count / misfit * solved @ solved.T)
            of_noise = noise * slopes.trace()
            slopes *= kernel
            of_axes = 2 * ((slopes @ scaled - slopes.sum(axis=1)[:, None] * scaled) * scaled).sum(0)
            gradient = np.append(np.bincount(self._columns, of_axes, len(logs) - 1), of_noise)
            offsets = (logs - prior) / SPREAD
            value = free / 2 * (log_determinant + count * np.log(misfit)) + offsets @ offsets / 2
            return value, gradient + offsets / SPREAD

        if count < 2:
            return prior
        bounds = np.column_stack([prior - 8, prior + 8])
        options = {"maxfun": EVALUATIONS, "ftol": 1e-4}
        return minimize(cost, prior, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
