"""Stacking: weights for several models, from their held-out scores s_m of the known labels y.

    w = argmin_{w ≥ 0} Σ_i ‖y_i − Σ_m w_m·s_m(i)‖² + λ‖w − prior‖²

(Breiman 1996, Stacked regressions). λ is what `PRIOR_LABELS` labels would weigh at the best fit.
"""

import numpy as np

from hyperweft.models.folds import Folds

PRIOR_LABELS = 60


def stacking_weights(scores: np.ndarray, targets: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """`scores` are variants by labels by outputs, each variant about as large as the targets."""
    from scipy.optimize import nnls

    if not len(targets):
        return prior
    design = scores.reshape(len(scores), -1).T.astype(float)
    misfit = nnls(design, targets.ravel())[1] ** 2 + 0.02 * np.square(targets).sum()
    pull = np.sqrt(PRIOR_LABELS * misfit / len(targets) / max(targets.shape[1] - 1, 1) ** 0.5)
    design = np.vstack([design, pull * np.eye(len(prior))])
    return nnls(design, np.append(targets, pull * prior))[0] + 1e-6 * prior


def thinned(
    scores: np.ndarray, weights: np.ndarray, owners: np.ndarray, allowed: float
) -> np.ndarray:
    """Weights on fewer models, whose sum is within a mean square `allowed` of that of all.

    `scores` are of a sample of rows, and `owners` numbers each variant's model. The last go first.
    """
    from scipy.optimize import nnls

    design = scores.reshape(len(scores), -1).T.astype(float)
    whole, kept = design @ weights, weights > 0
    for model in np.unique(owners)[::-1]:
        if (others := kept & (owners != model)).any():
            found, misfit = nnls(design[:, others], whole)
            if misfit**2 <= allowed * scores.shape[1]:
                weights, kept = np.zeros(len(weights)), others
                weights[kept] = found
    return weights


def stacked_held_out(
    scores: np.ndarray, targets: np.ndarray, prior: np.ndarray, folds: Folds
) -> np.ndarray:
    """Each label's stacked score, under weights that it had no part in choosing."""

    def score(training: np.ndarray, held: np.ndarray) -> np.ndarray:
        weights = stacking_weights(scores[:, training], targets[training], prior)
        return np.tensordot(weights, scores[:, held], 1)[None]

    return folds.held_out(score)[0]
