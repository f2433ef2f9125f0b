"""A Gaussian process with automatic relevance determination (ARD): a weight for each column.

    k(x, x′) = (1 + r)·exp(−r) + LEVEL,    r² = Σ_c w_c·‖x_c − x′_c‖²

is the Matérn kernel of order 3/2. The weights and the noise maximise the marginal likelihood under
a log-normal prior (Rasmussen and Williams 2006, Gaussian Processes for Machine Learning, ch. 5).
"""

from dataclasses import dataclass

import numpy as np

from hyperweft.models.algebra import MANY_ROWS, by_distances, inverse_of, squared_distances
from hyperweft.models.folds import Folds, left_out_errors
from hyperweft.models.layout import Layout, Rows

# Time is cubic in these: the labels that predict, and those that one fit of the weights sees.
MAX_LABELS, MAX_FITTED = 1_000, 250
EVALUATIONS = 15
# The prior's medians: of r² over pairs of rows, and of the noise. Their logarithms have spread 1.
DISTANCE, NOISE = 3.0, 0.08
LEVEL, JITTER = 0.2, 1e-4


@dataclass(frozen=True, eq=False)
class ArdGaussianProcess:
    """`scales` are √w by coordinate. `points` are labelled rows, already scaled."""

    name = "ARD Gaussian process"

    scales: np.ndarray
    points: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def fit(
        cls, layout: Layout, sample: Rows, known: Rows, targets: np.ndarray, folds: Folds
    ) -> tuple["ArdGaussianProcess", np.ndarray]:
        """Weights are fitted without each fold, to keep held-out scores honest, and averaged."""
        # A column that no other echoes may still decide the label, so it is only held back.
        guess = np.sqrt(layout.cohesion)
        spread = 2 * sample.points.var(axis=0) @ guess[layout.columns]
        prior = np.log([*(DISTANCE * guess / max(spread, 1e-9)), NOISE])
        points, used, fits = known.points.astype(float), folds.order[:MAX_LABELS], {}
        places = np.argsort(folds.order)

        def solved(logs: np.ndarray) -> tuple[ArdGaussianProcess, np.ndarray]:
            scales = np.exp(logs[layout.columns] / 2)
            precision = _precision(points[used] * scales, logs[-1])[0]
            parameters = scales, points[used] * scales, precision @ targets[used]
            return cls(*(each.astype(np.float32) for each in parameters)), precision

        def score(training: np.ndarray, held: np.ndarray) -> np.ndarray:
            some = training[folds.leaders[training]][:MAX_FITTED]
            fits[held[0]] = _most_likely(points[some], targets[some], layout.columns, prior)
            model, precision = solved(fits[held[0]])
            scores = model.predict(known.take(held))
            inside = places[held][places[held] < len(used)]
            own = precision[np.ix_(inside, inside)]
            errors = left_out_errors(
                folds.groups[used[inside]],
                model.coefficients[inside],
                own.diagonal(),
                lambda group: own[np.ix_(group, group)],
            )
            scores[0, : len(inside)] = targets[used[inside]] - errors
            return scores

        held_out = folds.held_out(score, at_once=True)
        return solved(np.mean([fits[each] for each in sorted(fits)], axis=0))[0], held_out

    def predict(self, rows: Rows) -> np.ndarray:
        return matern_sums(rows.points * self.scales, self.points, self.coefficients)[None]


def matern_sums(points: np.ndarray, centres: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    def sums(squares: np.ndarray) -> np.ndarray:
        if len(points) < MANY_ROWS or squares.dtype != np.float32:
            return _matern(squares)[0] @ coefficients
        from hyperweft.models.many_rows import matern_in_place

        matern_in_place(squares.ravel())
        return squares @ coefficients

    return by_distances(sums, points, centres) + LEVEL * coefficients.sum(axis=0)


def matern(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(1 + r)·exp(−r), and exp(−r), which is −2 times its slope in r²."""
    return _matern(squared_distances(left, right))


def _matern(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kernel = np.sqrt(np.abs(squares, out=squares), out=squares)
    decay = -kernel
    kernel += 1
    kernel *= np.exp(decay, out=decay)
    return kernel, decay


def _precision(points: np.ndarray, log_noise: float) -> tuple[np.ndarray, float, np.ndarray]:
    kernel, decay = matern(points, points)
    return *inverse_of(kernel + LEVEL + (np.exp(log_noise) + JITTER) * np.eye(len(points))), decay


def _most_likely(
    points: np.ndarray, targets: np.ndarray, columns: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """The logarithms of the weights and the noise. Stopping early keeps nearer the prior."""
    from scipy.optimize import minimize

    count, free = len(points), np.linalg.matrix_rank(targets - targets[:1])

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = points * np.exp(logs[columns] / 2)
        precision, log_determinant, decay = _precision(scaled, logs[-1])
        solved = precision @ targets
        misfit = np.vdot(solved, targets)  # The overall variance is solved for.
        slopes = free / 2 * (precision - count / misfit * solved @ solved.T)
        of_noise = np.exp(logs[-1]) * slopes.trace()
        slopes *= decay
        of_axes = ((slopes @ scaled - slopes.sum(axis=1)[:, None] * scaled) * scaled).sum(axis=0)
        gradient = np.append(np.bincount(columns, of_axes, len(logs) - 1), of_noise)
        value = free * (log_determinant + count * np.log(misfit)) + np.square(logs - prior).sum()
        return value / 2, gradient + logs - prior

    if not free:
        return prior
    bounds, options = np.add.outer(prior, [-8, 8]), {"maxfun": EVALUATIONS, "ftol": 1e-4}
    return minimize(cost, prior, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
