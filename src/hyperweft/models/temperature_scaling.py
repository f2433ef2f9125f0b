"""Bias-corrected temperature scaling, with a label-noise rate: from rough shares q to chances.

    p = (1 − ε)·softmax(a·log softplus(q) + b) + ε / classes

(Alexandari, Kundaje and Shrikumar 2020, Maximum likelihood with bias-corrected calibration is
hard-to-beat at label shift adaptation). Held-out labels give a posterior over a grid of a and ε,
where ε = 1 says that the models know nothing. The fitted pair promises the accuracy that this
posterior expects, so few labels make modest promises. b allows for labels that are no fair sample.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

# With many classes a small change in a moves the chances far, so the grid must be fine.
SHARPNESSES = np.geomspace(0.15, 15, 80, dtype=np.float32)
# The log-normal prior on a, and the prior on ε.
SHARPNESS, SPREAD = 1.5, 0.8
NOISES = {0.002: 0.25, 0.01: 0.2, 0.04: 0.1, 0.1: 0.05, 0.25: 0.05, 0.5: 0.05, 1: 0.3}
# Held-out labels share most of their training labels, so they count as fewer independent trials.
INDEPENDENCE = 0.7
# Shares below about this count less and less.
SOFTNESS = 0.1


@dataclass(frozen=True, eq=False)
class TemperatureScaling:
    sharpness: float
    noise: float
    biases: np.ndarray

    @classmethod
    def fit(
        cls, held_out: np.ndarray, codes: np.ndarray, others: np.ndarray, doubt: float = 1.0
    ) -> Self:
        """`others` are the scores of some unlabelled rows. `doubt` multiplies the odds of ε = 1."""
        noises, classes = np.array(list(NOISES)), held_out.shape[1]
        right, held_out, others = (
            held_out.argmax(axis=1) == codes,
            _logits(held_out),
            _logits(others),
        )
        # It is the likeliest class whose chance is promised, so that is the one to be judged.
        chances = _tops(held_out)[..., None] * (1 - noises) + noises / classes
        evidence = INDEPENDENCE * np.log(
            np.where(right[:, None], chances, 1 - chances).clip(1e-9)
        ).sum(axis=1)
        evidence -= (np.log(SHARPNESSES / SHARPNESS)[:, None] / SPREAD) ** 2 / 2
        posterior = softmax(
            evidence + np.log(list(NOISES.values())) + np.log(doubt) * (noises == 1)
        )
        tops = _tops(others).mean(axis=1)
        wanted = np.average(tops, weights=posterior @ (1 - noises) + 1e-300)
        sharpness = float(np.exp(np.interp(wanted, tops, np.log(SHARPNESSES))))
        biases = _label_shift(*(softmax(sharpness * each, axis=1) for each in (held_out, others)))
        return cls(sharpness, float(posterior.sum(axis=0) @ noises), biases.astype(np.float32))

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return self.sharpness * _logits(scores) + self.biases

    def predict(self, scores: np.ndarray) -> np.ndarray:
        # Sums along short rows are several times faster if the columns are contiguous.
        shares = softmax(self.logits(np.asfortranarray(scores)), -1)
        return np.ascontiguousarray((1 - self.noise) * shares + self.noise / len(self.biases))


def _tops(logits: np.ndarray) -> np.ndarray:
    """For each sharpness and row, the chance of the likeliest class."""
    gaps = np.ascontiguousarray((logits - logits.max(axis=1, keepdims=True)).T, np.float32)
    return np.array([1 / np.exp((a * gaps).clip(min=-50)).sum(axis=0) for a in SHARPNESSES], float)


def _label_shift(labelled: np.ndarray, others: np.ndarray) -> np.ndarray:
    """One step of EM for the classes' shares, as when ten of each were labelled."""
    overall, damping = others.mean(axis=0).clip(min=1e-9), 2 * others.shape[1]
    return np.log(overall * (len(labelled) + damping) / (labelled.sum(axis=0) + damping * overall))


def _logits(scores: np.ndarray) -> np.ndarray:
    # A hyperbola has the shape of softplus, and costs a tenth as much.
    return np.log(scores + np.sqrt(np.square(scores) + SOFTNESS**2))
