"""How much to trust each model, and the step from blended scores to calibrated probabilities."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

# The prior on the factor from scores of unit size to logits: its median, and its log's spread.
SHARPNESS, SHARPNESS_SPREAD = 3.5, 0.6
SHARPNESSES = np.geomspace(0.1, 30, 24)
# The shares of labels that may be unrelated to the scores, with their prior probabilities.
SLIPS = {0.002: 0.35, 0.01: 0.35, 0.04: 0.18, 0.1: 0.08, 0.25: 0.04}
# How many labels' worth of belief the prior weights get.
PRIOR_LABELS = 20
# Scores smaller than this are rounding error, which must not be scaled up to a verdict.
LEAST_SIZE = 1e-4
FOLDS, MANY_LABELS = 5, 500


@dataclass(frozen=True)
class Blend:
    """Probabilities are (1 − slip)·softmax(Σ weight·scores) + slip / classes.

    Attributes:
        shares: Each variant's part in the blend; they sum to 1.
        weights: The same, in the units of its scores and sharpened.
        slip: The estimated share of labels that have nothing to do with the scores.
        gain: The held-out labels' log-likelihood, above that from the classes' sizes alone.
    """

    shares: np.ndarray
    weights: np.ndarray
    slip: float
    gain: float

    @classmethod
    def fit(
        cls, held_out: np.ndarray, codes: np.ndarray, sizes: np.ndarray, priors: np.ndarray
    ) -> Self:
        """From held-out scores (variants by labels by classes) whose typical `sizes` are given."""
        units = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > LEAST_SIZE)
        scores = (held_out - held_out.mean(axis=2, keepdims=True)) * units[:, None, None]
        priors = priors / priors.sum()
        shares = _shares(scores, codes, priors)
        blended = np.tensordot(shares, scores, 1)
        if len(codes) < MANY_LABELS:
            # Shares flatter the labels that chose them, which would make the blend too sure.
            folds = np.arange(len(codes)) % FOLDS
            for fold in np.unique(folds):
                others = _shares(scores[:, folds != fold], codes[folds != fold], priors)
                blended[folds == fold] = np.tensordot(others, scores[:, folds == fold], 1)
        slips = np.array(list(SLIPS))
        evidence = _evidence(blended, codes, slips)
        evidence += np.log(list(SLIPS.values()))
        posterior = softmax(evidence.ravel()).reshape(evidence.shape)
        sharpness = np.exp(np.log(SHARPNESSES) @ posterior.sum(axis=1))
        slip = posterior.sum(axis=0) @ slips
        blend = cls(shares, (sharpness * shares * units).astype(np.float32), float(slip), 0.0)
        chances = blend.probabilities(sharpness * blended)[np.arange(len(codes)), codes]
        commonness = np.bincount(codes)[codes] / max(len(codes), 1)
        return replace(blend, gain=float(np.log(chances / commonness).sum()))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return (1 - self.slip) * softmax(logits) + self.slip / logits.shape[-1]


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / np.einsum("...i->...", powers)[..., None]


def _evidence(scores: np.ndarray, codes: np.ndarray, slips: np.ndarray) -> np.ndarray:
    """The log-likelihood for each sharpness and slip, plus the sharpness's log-prior."""
    gaps = np.ascontiguousarray((scores - scores.max(axis=1, keepdims=True)).T, np.float32)
    powers = np.exp(SHARPNESSES.astype(np.float32)[:, None, None] * gaps.clip(min=-50))
    own = powers[:, codes, np.arange(len(codes))] / powers.sum(axis=1)
    likelihoods = np.log(own[..., None] * (1 - slips) + slips / len(gaps)).sum(axis=1)
    return likelihoods - (np.log(SHARPNESSES / SHARPNESS)[:, None] / SHARPNESS_SPREAD) ** 2 / 2


def _shares(scores: np.ndarray, codes: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Half the trust goes by each variant's own likelihood, which finds the best one from few
    labels. Half goes by least squares, which finds those that make up for each other.
    """
    if not len(codes):
        return priors
    return (_by_likelihood(scores, codes, priors) + _stacked(scores, codes, priors)) / 2


def _by_likelihood(scores: np.ndarray, codes: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Exponential weights. The rate falls as 1/√labels, as the noise in a sum grows."""
    evidence = np.array([_evidence(each, codes, np.array([0.01])).max() for each in scores])
    return softmax(np.log(priors) + 0.6 * evidence * np.sqrt(PRIOR_LABELS / len(codes)))


def _stacked(scores: np.ndarray, codes: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Least squares with no negative weight, drawn towards the priors."""
    from scipy.optimize import nnls

    n_classes = scores.shape[2]
    design = scores.reshape(len(scores), -1).T.astype(float)
    targets = ((codes[:, None] == np.arange(n_classes)) - 1 / n_classes).ravel()
    noise = nnls(design, targets)[1] ** 2 / len(codes) + 0.02
    pull = np.sqrt(PRIOR_LABELS * noise)
    design = np.vstack([design, pull * np.eye(len(priors))])
    weights = nnls(design, np.append(targets, pull * 0.7 * priors))[0] + 1e-9 * priors
    return weights / weights.sum()
