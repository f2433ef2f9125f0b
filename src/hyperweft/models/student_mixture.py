"""A mixture of Student's t distributions and latent classes, for numbers and categories together.

    p(x, y) = Σ_c π_c · t(x; μ_c, Σ_c, ν) · Π_v θ_cv^y_v

for a row with the numbers x, which holds y_v of the value v. The tails keep outliers from moving a
component; with a large ν this is a Gaussian mixture. Missing cells are integrated out. The fit is
by expectation–maximisation (EM), and its score approximates the log marginal likelihood: by the
Bayesian information criterion (BIC) for numbers, and by the Dirichlet-multinomial for values.

Peel and McLachlan (2000), Robust mixture modelling using the t distribution. Statistics and
Computing 10. Hunt and Jorgensen (2003), Mixture model clustering for mixed data with missing
information. Computational Statistics & Data Analysis 41.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from hyperweft.models.algebra import highest
from hyperweft.models.cells import Cells

# ν for each dimension, from four up. Any less, and the tails would take up differences of spread.
DEGREES_OF_FREEDOM = np.array([0.75, 1.25, 2.25, 5, 50])
# Each component is drawn towards the average by this many imagined rows.
PRIOR_ROWS = 8.0
# The score's Dirichlet prior on the shares, lest a few odd rows pass for a component.
BALANCE = 8.0
# A fit has converged when a step gains fewer nats a row than this.
TOLERANCE = 3e-4
# Conjugate gradients fill in a row exactly if it lacks no more numbers than this.
FILLING_STEPS = 3
TINY = 1e-10
ONE = np.ones((1, 1), np.float32)


class Covariance(NamedTuple):
    """Whether numbers are correlated inside a component, and whether all components share Σ."""

    name: str
    correlated: bool
    tied: bool


DIAGONAL = Covariance("diagonal", correlated=False, tied=False)
TIED_DIAGONAL = Covariance("tied diagonal", correlated=False, tied=True)
TIED = Covariance("tied", correlated=True, tied=True)
FULL = Covariance("full", correlated=True, tied=False)


class Expectation(NamedTuple):
    """What an E-step infers about the rows. The first axis is for the components.

    Attributes:
        scores: log p(component, row).
        trust: The weight that the tails leave to a row.
        fills: The expected missing numbers of the incomplete rows, if numbers are correlated.
        doubts: The variance of such a number.
        tails: The ν that suits the rows best.
    """

    responsibilities: np.ndarray
    scores: np.ndarray
    trust: np.ndarray
    fills: np.ndarray
    doubts: np.ndarray
    tails: float
    log_likelihood: float

    @classmethod
    def of(cls, scores: np.ndarray, inferred: Sequence[np.ndarray], tails: float) -> Self:
        best = scores.max(axis=0)
        odds = scores - best
        # The floor keeps denormal numbers, which are slow, out of later sums.
        totals = np.exp(np.maximum(odds, -40, out=odds), out=odds).sum(axis=0)
        odds *= 1 / totals
        likelihood = float((best + np.log(totals)).sum(dtype=float))
        trust, fills, doubts = inferred
        return cls(odds, scores, trust, fills, doubts, tails, likelihood)

    def keeping(self, components: np.ndarray) -> Self:
        inferred = [
            a if len(a) == 1 else a[components] for a in (self.trust, self.fills, self.doubts)
        ]
        return self.of(self.scores[components], inferred, self.tails)


@dataclass(frozen=True, eq=False)
class StudentMixture:
    """The parameters, with a first axis for the components.

    Attributes:
        scales: Σ, or only its diagonal. If it is tied, the first axis has one entry.
        tails: ν.
    """

    shares: np.ndarray
    means: np.ndarray
    scales: np.ndarray
    tails: float
    log_odds: np.ndarray

    def __len__(self) -> int:
        return len(self.shares)

    @property
    def spreads(self) -> np.ndarray:
        """Each component's geometric mean of its standard deviations; 1 if there are no numbers."""
        full = self.scales.ndim == 3
        volumes = np.linalg.slogdet(self.scales)[1] if full else np.log(self.scales).sum(axis=1)
        return np.exp(volumes / max(2 * self.means.shape[1], 1)) * np.ones(len(self))

    def keeping(self, components: np.ndarray) -> Self:
        return replace(
            self,
            shares=self.shares[components],
            means=self.means[components],
            scales=self.scales if len(self.scales) == 1 else self.scales[components],
            log_odds=self.log_odds[components],
        )

    @classmethod
    def fit(cls, cells: Cells, expected: Expectation, covariance: Covariance) -> Self:
        """The M-step."""
        sizes = expected.responsibilities.sum(axis=1) + TINY
        moments = _correlated_moments if covariance.correlated else _diagonal_moments
        means, scales = moments(cells, expected, covariance.tied)
        counts = expected.responsibilities @ cells.counts
        counts += _concentrations(cells)
        log_odds = np.log(counts / cells.by_variable(counts))
        return cls(sizes / sizes.sum(), means, scales, expected.tails, log_odds)

    def predict(self, cells: Cells) -> np.ndarray:
        """The responsibilities, components by rows."""
        return self.expect(cells).responsibilities

    def expect(self, cells: Cells) -> Expectation:
        """The E-step."""
        scores = np.log(self.shares)[:, None]
        if self.log_odds.size or not self.means.size:
            scores = self.log_odds @ cells.counts.T + scores
        if not self.means.size:
            return Expectation.of(scores, (ONE, ONE, ONE), self.tails)
        measure = self._correlated if self.scales.ndim == 3 else self._diagonal
        stretch, log_volumes, fills, doubts = measure(cells)
        np.maximum(stretch, 0, out=stretch)
        sample, width = slice(0, None, 1 + len(cells) // 400), len(cells.blur)
        distances = stretch[:, sample].copy()
        stretch *= np.float32(1 / self.tails)
        stretch += 1
        widths = cells.widths if len(cells.incomplete) else [width]
        heights, powers, trusts = _student(self.tails, width).take(widths, axis=1)
        densities = np.log(stretch)
        densities *= np.float32(-cells.weight) * powers
        densities += np.float32(cells.weight) * (heights - log_volumes / 2)
        densities += scores
        own = distances[highest(densities[:, sample].copy()), np.arange(distances.shape[1])]
        inferred = np.divide(trusts, stretch, out=stretch), fills, doubts
        return Expectation.of(densities, inferred, _best_tails(own, cells.widths[sample]))

    def misfits(self, cells: Cells) -> np.ndarray:
        """Each row's deviance in the component that it suits best, as a standard score.

        The mean and variance are those of the cells that the row has, in a Gaussian component, so
        that rows with missing cells compare with whole ones.
        """
        odds = np.exp(self.log_odds)
        surprises = 2 * (cells.by_variable(odds * self.log_odds) - self.log_odds)
        excess = surprises @ cells.counts.T
        variances = 1 + cells.by_variable(odds * np.square(surprises)) @ cells.counts.T
        if self.means.size:
            measure = self._correlated if self.scales.ndim == 3 else self._diagonal
            widths = cells.widths
            excess, variances = excess + measure(cells)[0] - widths, variances + 2 * widths
        return (excess / np.sqrt(variances)).min(axis=0)

    def _diagonal(self, cells: Cells) -> tuple[np.ndarray, ...]:
        """Squared Mahalanobis distances, and log |Σ|, over each row's observed numbers."""
        inverse = np.broadcast_to(1 / self.scales, self.means.shape)
        pulls = inverse * self.means
        distances = np.concatenate([pulls * self.means, -2 * pulls, inverse], axis=1) @ cells.powers
        observed = cells.powers[: len(cells.blur), : None if len(cells.incomplete) else 1]
        return distances, np.log(self.scales) @ observed, ONE, ONE

    def _correlated(self, cells: Cells) -> tuple[np.ndarray, ...]:
        """The same. Of several missing numbers, the volume is that of a mean-field posterior."""
        precisions, width = np.linalg.inv(self.scales).astype(np.float32), len(cells.blur)
        own, means = precisions.diagonal(0, 1, 2), self.means.astype(np.float32)
        pulls = (precisions.reshape(-1, width) @ cells.numbers).reshape(*own.shape, -1)
        pulled_means = (precisions @ means[:, :, None])[:, :, 0]
        terms = np.broadcast_to(own * cells.blur, means.shape), -2 * pulled_means
        distances = np.concatenate(terms, axis=1) @ cells.powers[: 2 * width]
        distances += np.einsum("kdn,dn->kn", pulls, cells.numbers)
        distances += (means * pulled_means).sum(axis=1, keepdims=True)
        log_volumes, fills = np.linalg.slogdet(self.scales)[1].astype(np.float32)[:, None], ONE
        if len(rows := cells.incomplete):
            slopes = (pulled_means[:, :, None] - pulls.take(rows, 2)) * cells.missing
            fills = _solve_missing(precisions, means, slopes, cells)
            distances[:, rows] -= np.einsum("kdn,kdn->kn", slopes, fills)
            log_volumes = np.repeat(log_volumes, len(cells), axis=1)
            log_volumes[:, rows] += np.log(own) @ cells.missing
        return distances, log_volumes, fills, 1 / own


@dataclass(frozen=True, eq=False)
class Fit:
    """A mixture in training. The last of its `steps` made a `gain` of so many nats a row."""

    model: StudentMixture
    covariance: Covariance
    responsibilities: np.ndarray
    score: float
    steps: int
    gain: float

    @property
    def labels(self) -> np.ndarray:
        return highest(self.responsibilities)


def one_component() -> StudentMixture:
    """Of no variables."""
    nothing = np.zeros((1, 0), np.float32)
    return StudentMixture(np.ones(1, np.float32), nothing, nothing, 1.0, nothing)


def fit_mixture(
    cells: Cells,
    start: np.ndarray | StudentMixture,
    covariance: Covariance,
    steps: int,
    tolerance: float = TOLERANCE,
) -> Fit:
    """Up to so many `steps` of EM, from responsibilities or from another mixture."""
    if isinstance(start, np.ndarray):
        # Only the diagonal M-step can do without the missing numbers' expectations.
        first = Expectation(start.astype(np.float32), ONE, ONE, ONE, ONE, 9.0, -np.inf)
        start = StudentMixture.fit(cells, first, DIAGONAL if len(cells.incomplete) else covariance)
    if covariance.correlated and start.scales.ndim == 2:
        start = replace(start, scales=start.scales[:, None] * np.eye(len(cells.blur)))
    return continued(cells, start.expect(cells), covariance, steps, tolerance)[0]


def continued(
    cells: Cells,
    expected: Expectation,
    covariance: Covariance,
    steps: int,
    tolerance: float = TOLERANCE,
) -> tuple[Fit, Expectation]:
    """The same from an E-step, and with the last one."""
    gain, taken = np.inf, 0
    while taken < steps and gain >= tolerance:
        model, before = StudentMixture.fit(cells, expected, covariance), expected.log_likelihood
        expected, taken = model.expect(cells), taken + 1
        gain = abs(expected.log_likelihood - before) / len(cells)
    score = expected.log_likelihood - _penalty(cells, model, expected.responsibilities, covariance)
    return Fit(model, covariance, expected.responsibilities, score, taken, gain), expected


def _penalty(
    cells: Cells, model: StudentMixture, responsibilities: np.ndarray, covariance: Covariance
) -> float:
    """The log likelihood less the log marginal likelihood."""
    rows, width = responsibilities.sum(axis=1, dtype=float), len(cells.blur)
    numbers = (len(model) + 1) * width * np.log(len(cells)) / 2
    if covariance.correlated:
        numbers += width * (width - 1) / 2 * (1 + np.log(len(cells) / width) / 2)
    if not covariance.tied and width:
        numbers += _price_of_own_scales(model, rows)
    counts = (responsibilities @ cells.counts).astype(float)
    prior = _concentrations(cells).astype(float)
    totals, masses = cells.by_variable(counts), cells.by_variable(prior)
    evidence = gammaln(counts + prior) - gammaln(prior)
    evidence -= (gammaln(totals + masses) - gammaln(masses)) * prior / masses
    values = np.sum(counts * model.log_odds - evidence)
    shares = np.sum(np.log(len(cells)) / 2 - BALANCE * np.log((rows + 1) / (rows + 1).mean()))
    return float(values + cells.weight * numbers + shares)


def _price_of_own_scales(model: StudentMixture, rows: np.ndarray) -> float:
    """Laplace's approximation, under the inverse-Wishart prior that draws each Σ to their mean."""
    width, pooled = model.means.shape[1], np.tensordot(model.shares, model.scales, 1)
    if model.scales.ndim == 2:
        ratios, prior, count = pooled / model.scales, PRIOR_ROWS, width
        misfit = np.sum(ratios - np.log(ratios) - 1)
    else:
        volumes = np.exp(np.linalg.slogdet(model.scales)[1] / width)
        shapes, prior = model.scales / volumes[:, None, None], PRIOR_ROWS + width
        ratios = np.linalg.solve(shapes, np.tensordot(model.shares, shapes, 1))
        means = np.einsum("kdd->k", ratios) / width
        misfit = np.sum(width * np.log(means) - np.linalg.slogdet(ratios)[1])
        count = width * (width + 1) // 2
    return float(prior * misfit + count * np.log1p(rows / prior).sum()) / 2


def _concentrations(cells: Cells) -> np.ndarray:
    """The Dirichlet prior: the overall odds, as firmly held as the variable has many values."""
    masses = np.maximum(np.bincount(cells.owners) / 2, PRIOR_ROWS)[cells.owners]
    return (masses * cells.odds).astype(np.float32)


def _diagonal_moments(cells: Cells, expected: Expectation, tied: bool) -> tuple[np.ndarray, ...]:
    weights, width = expected.responsibilities, len(cells.blur)
    moments = (weights * expected.trust) @ cells.powers.T
    totals, sums, squares = moments.reshape(len(weights), 3, width).swapaxes(0, 1)
    means, rows = sums / (totals + 1e-3), weights @ cells.powers[:width].T
    scatter = np.maximum(squares - means * sums, rows * cells.blur / 2)
    pooled = (scatter.sum(axis=0) + cells.blur) / (rows.sum(axis=0) + 1)
    return means, pooled[None] if tied else (scatter + PRIOR_ROWS * pooled) / (rows + PRIOR_ROWS)


def _correlated_moments(cells: Cells, expected: Expectation, tied: bool) -> tuple[np.ndarray, ...]:
    numbers, width = cells.numbers, len(cells.blur)
    weights, rows = (
        expected.responsibilities * expected.trust,
        expected.responsibilities.sum(axis=1),
    )
    totals, moments = weights.sum(axis=1)[:, None] + 1e-3, weights @ cells.powers[: 2 * width].T
    hidden, sums = moments[:, :width] * cells.blur, moments[:, width:]
    weighted = numbers * (weights.sum(axis=0)[None] if tied else weights)[:, None]
    scatter = (weighted.reshape(-1, len(cells)) @ numbers.T).reshape(-1, width, width)
    parts = np.zeros((len(rows), width, width))
    if len(some := cells.incomplete):
        weighted = expected.fills * weights.take(some, 1)[:, None]
        sums += weighted @ np.ones(len(some), np.float32)
        cross = weighted @ (2 * numbers.take(some, 1) + expected.fills).mT / 2
        parts += cross + cross.mT
        hidden += expected.responsibilities.take(some, 1) @ cells.missing.T * expected.doubts
    means = sums / totals
    parts += hidden[:, None] * np.eye(width) - means[:, None].astype(float) * sums[:, :, None]
    pooled = (scatter.sum(axis=0) + parts.sum(axis=0)) / rows.sum()
    if tied:
        return means, pooled[None]
    # Each Σ is drawn towards the pooled shape, but keeps a volume of its own.
    scatter, prior = scatter + parts, PRIOR_ROWS + width
    volumes = (np.sum(scatter * np.linalg.inv(pooled), axis=(1, 2)) / width + PRIOR_ROWS) / (
        rows + PRIOR_ROWS
    )
    shape = (scatter / volumes[:, None, None]).sum(axis=0) / rows.sum()
    return means, (scatter + prior * volumes[:, None, None] * shape) / (rows + prior)[:, None, None]


def _solve_missing(
    precisions: np.ndarray, means: np.ndarray, slopes: np.ndarray, cells: Cells
) -> np.ndarray:
    """Conjugate gradients on each row's missing block of each precision matrix, all at once."""
    # A row with no number needs no step, and one that lacks m needs no more than m.
    widths, width = cells.widths[cells.incomplete], len(cells.blur)
    first, last = np.searchsorted(widths, [1, width - 1])
    inverse = 1 / precisions.diagonal(0, 1, 2)[:, :, None]
    fills = slopes * inverse
    fills[:, :, :first] = means[:, :, None]
    if first >= last:
        return fills
    residual, missing = slopes[:, :, first:last].copy(), cells.missing[:, first:last].copy()
    solution, direction = np.zeros_like(residual), fills[:, :, first:last].copy()
    norms = np.einsum("kdn,kdn->kn", residual, direction)[:, None] + TINY
    for left in reversed(range(min(FILLING_STEPS, width - widths[first]))):
        image = precisions @ direction
        step = norms / (np.einsum("kdn,kdn->kn", direction, image)[:, None] + TINY)
        direction *= step
        solution += direction
        if left:
            image *= missing
            image *= step
            residual -= image
            scaled, before = np.multiply(residual, inverse, out=image), norms
            norms = np.einsum("kdn,kdn->kn", residual, scaled)[:, None] + TINY
            direction *= norms / (before * step)
            direction += scaled
    fills[:, :, first:last] = solution
    return fills


@cache
def _student(tails: float, width: int) -> np.ndarray:
    """For 0 to `width` dimensions: the peak's log density, the tails' power, and the most trust."""
    halves = np.arange(width + 1) / 2
    heights = gammaln(tails / 2 + halves) - gammaln(tails / 2) - halves * np.log(tails * np.pi)
    return np.array([heights, tails / 2 + halves, 1 + 2 * halves / tails], np.float32)


@cache
def _options(width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each ν, and its heights."""
    options = DEGREES_OF_FREEDOM * max(width, 4)
    return options.astype(np.float32)[:, None], np.array([_student(v, width)[0] for v in options])


def _best_tails(distances: np.ndarray, widths: np.ndarray) -> float:
    counts = np.bincount(widths)
    tails, heights = _options(len(counts) - 1)
    logs = np.log(distances / tails + 1)
    falls = logs.sum(axis=1) * tails[:, 0] + logs @ widths.astype(np.float32)
    return float(tails[(heights @ counts - falls / 2).argmax(), 0])
