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

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln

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


class Covariance(NamedTuple):
    """Whether numbers are correlated inside a component, and whether all components share Σ."""

    name: str
    correlated: bool
    tied: bool


DIAGONAL = Covariance("diagonal", correlated=False, tied=False)
TIED_DIAGONAL = Covariance("tied diagonal", correlated=False, tied=True)
TIED = Covariance("tied", correlated=True, tied=True)
FULL = Covariance("full", correlated=True, tied=False)


@dataclass(frozen=True, eq=False)
class Expectation:
    """What an E-step infers about the rows. The first axis is for the components.

    Attributes:
        trust: The weight that the tails leave to a row.
        fills: The expected missing numbers of the incomplete rows, if numbers are correlated.
        doubts: The variance of such a number.
        tails: The ν that suits the rows best.
    """

    responsibilities: np.ndarray
    trust: np.ndarray | float = 1.0
    fills: np.ndarray | float = 0.0
    doubts: np.ndarray | float = 1.0
    tails: float = 9.0
    log_likelihood: float = -np.inf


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
        counts += _concentrations(cells, counts)
        log_odds = np.log(counts / cells.by_variable(counts))
        return cls(sizes / sizes.sum(), means, scales, expected.tails, log_odds)

    def predict(self, cells: Cells) -> np.ndarray:
        """The responsibilities, components by rows."""
        return self.expect(cells).responsibilities

    def expect(self, cells: Cells) -> Expectation:
        """The E-step."""
        scores, expected = self.log_joint(cells)
        best = scores.max(axis=0)
        # The floor keeps denormal numbers, which are slow, out of later sums.
        odds = np.exp(np.maximum(scores - best, -40))
        totals = odds.sum(axis=0)
        likelihood = float(np.sum(best + np.log(totals), dtype=float))
        return replace(expected, responsibilities=odds / totals, log_likelihood=likelihood)

    def log_joint(self, cells: Cells) -> tuple[np.ndarray, Expectation]:
        """log p(component, row), and all that the E-step infers but the responsibilities."""
        scores = self.log_odds @ cells.counts.T + np.log(self.shares)[:, None]
        if not self.means.size:
            return scores, Expectation(scores)
        measure = self._correlated if self.scales.ndim == 3 else self._diagonal
        distances, log_volumes, fills, doubts = measure(cells)
        widths = cells.observed.sum(axis=0)
        stretch = 1 + distances.clip(min=0) / np.float32(self.tails)
        scores += cells.weight * (_log_student(stretch, widths, self.tails) - log_volumes / 2)
        trust = (1 + widths / self.tails).astype(np.float32) / stretch
        sample = np.arange(0, len(cells), 1 + len(cells) // 400)
        own = distances[scores[:, sample].argmax(axis=0), sample].clip(min=0)
        return scores, Expectation(scores, trust, fills, doubts, _best_tails(own, widths[sample]))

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
            widths = cells.observed.sum(axis=0)
            excess, variances = excess + measure(cells)[0] - widths, variances + 2 * widths
        return (excess / np.sqrt(variances)).min(axis=0)

    def _diagonal(self, cells: Cells) -> tuple[np.ndarray, np.ndarray, float, float]:
        """Squared Mahalanobis distances, and log |Σ|, over each row's observed numbers."""
        terms = np.hstack([np.square(self.means), -2 * self.means, np.ones_like(self.means)])
        distances = (terms / np.tile(self.scales, 3)) @ cells.powers
        return distances, np.log(self.scales) @ cells.powers[: len(cells.blur)], 0.0, 1.0

    def _correlated(self, cells: Cells) -> tuple[np.ndarray, ...]:
        """The same. Of several missing numbers, the volume is that of a mean-field posterior."""
        precisions = np.linalg.inv(self.scales).astype(np.float32)
        own, observed = np.einsum("kdd->kd", precisions), cells.powers[: len(cells.blur)]
        pulls, pulled_means = precisions @ cells.numbers, precisions @ self.means[:, :, None]
        distances = np.einsum("kdn,dn->kn", pulls, cells.numbers) + (own * cells.blur) @ observed
        centres = (self.means[:, None] @ pulled_means)[:, 0]
        distances = distances + centres - 2 * pulled_means[:, :, 0] @ cells.numbers
        log_volumes = np.linalg.slogdet(self.scales)[1].astype(np.float32)[:, None]
        fills = np.zeros((len(self), len(cells.blur), 0), np.float32)
        if len(rows := cells.incomplete):
            missing = 1 - observed[:, rows]
            slopes = (pulled_means - pulls[:, :, rows]) * missing
            fills = _solve_missing(precisions, slopes, missing)
            distances[:, rows] -= np.einsum("kdn,kdn->kn", slopes, fills)
            log_volumes = log_volumes + np.log(own) @ (1 - observed)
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
        return self.responsibilities.argmax(axis=0)


def one_component() -> StudentMixture:
    """Of no variables."""
    nothing = np.zeros((1, 0), np.float32)
    return StudentMixture(np.ones(1, np.float32), nothing, nothing, 1.0, nothing)


def fit_mixture(
    cells: Cells, start: np.ndarray | StudentMixture, covariance: Covariance, steps: int
) -> Fit:
    """Up to so many `steps` of EM, from responsibilities or from another mixture."""
    if isinstance(start, np.ndarray):
        # Only the diagonal M-step can do without the missing numbers' expectations.
        first = Expectation(start.astype(np.float32))
        start = StudentMixture.fit(cells, first, DIAGONAL if len(cells.incomplete) else covariance)
    expected, gain, taken = start.expect(cells), np.inf, 0
    if covariance.correlated and start.scales.ndim == 2:
        diagonal = replace(start, scales=start.scales[:, None] * np.eye(len(cells.blur)))
        expected = diagonal.expect(cells)
    while taken < steps and gain >= TOLERANCE:
        model, before = StudentMixture.fit(cells, expected, covariance), expected.log_likelihood
        expected, taken = model.expect(cells), taken + 1
        gain = abs(expected.log_likelihood - before) / len(cells)
    score = expected.log_likelihood - _penalty(cells, model, expected.responsibilities, covariance)
    return Fit(model, covariance, expected.responsibilities, score, taken, gain)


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
    prior = _concentrations(cells, counts)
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


def _concentrations(cells: Cells, counts: np.ndarray) -> np.ndarray:
    """The Dirichlet prior: the overall odds, as firmly held as the variable has many values."""
    totals = counts.sum(axis=0) + 0.5
    masses = np.maximum(np.bincount(cells.owners) / 2, PRIOR_ROWS)[cells.owners]
    return (masses * totals / cells.by_variable(totals)).astype(counts.dtype)


def _diagonal_moments(cells: Cells, expected: Expectation, tied: bool) -> tuple[np.ndarray, ...]:
    weights, width = expected.responsibilities, len(cells.blur)
    totals, sums, squares = np.split((weights * expected.trust) @ cells.powers.T, 3, axis=1)
    means, rows = sums / (totals + 1e-3), weights @ cells.powers[:width].T
    scatter = (squares - means * sums).clip(min=rows * cells.blur / 2)
    pooled = (scatter.sum(axis=0) + cells.blur) / (rows.sum(axis=0) + 1)
    return means, pooled[None] if tied else (scatter + PRIOR_ROWS * pooled) / (rows + PRIOR_ROWS)


def _correlated_moments(cells: Cells, expected: Expectation, tied: bool) -> tuple[np.ndarray, ...]:
    numbers, width = cells.numbers, len(cells.blur)
    weights, rows = (
        expected.responsibilities * expected.trust,
        expected.responsibilities.sum(axis=1),
    )
    totals, sums = weights.sum(axis=1)[:, None] + 1e-3, weights @ numbers.T
    hidden = weights @ cells.powers[:width].T * cells.blur
    scatter = (numbers * (weights.sum(axis=0)[None] if tied else weights)[:, None]) @ numbers.T
    parts = np.zeros((len(rows), width, width))
    if len(some := cells.incomplete):
        weighted = expected.fills * weights[:, None, some]
        sums += weighted.sum(axis=2)
        cross = weighted @ (numbers[:, some] + expected.fills / 2).mT
        parts += cross + cross.mT
        hidden += expected.responsibilities[:, some] @ ~cells.observed[:, some].T * expected.doubts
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
    shape = np.tensordot(1 / volumes, scatter, 1) / rows.sum()
    return means, (scatter + prior * volumes[:, None, None] * shape) / (rows + prior)[:, None, None]


def _solve_missing(precisions: np.ndarray, slopes: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """Conjugate gradients on each row's missing block of each precision matrix, all at once."""
    solution, residual = np.zeros_like(slopes), slopes.copy()
    direction, before = np.zeros_like(slopes), np.float32(1)
    for _ in range(min(FILLING_STEPS, int(missing.sum(axis=0).max()))):
        scaled = residual / np.einsum("kdd->kd", precisions)[:, :, None]
        norms = np.einsum("kdn,kdn->kn", residual, scaled)[:, None] + TINY
        direction, before = scaled + norms / before * direction, norms
        image = precisions @ direction * missing
        step = norms / (np.einsum("kdn,kdn->kn", direction, image)[:, None] + TINY)
        solution += step * direction
        residual -= step * image
    return solution


def _log_student(stretch: np.ndarray, widths: np.ndarray, tails: float) -> np.ndarray:
    """The log density at 1 + distance²/ν, in each row's number of dimensions, for |Σ| = 1."""
    halves = np.arange(widths.max(initial=0) + 1) / 2
    heights = gammaln(tails / 2 + halves) - gammaln(tails / 2) - halves * np.log(tails * np.pi)
    powers = (tails / 2 + halves).astype(np.float32)
    return heights.astype(np.float32)[widths] - powers[widths] * np.log(stretch)


def _best_tails(distances: np.ndarray, widths: np.ndarray) -> float:
    options = DEGREES_OF_FREEDOM * max(widths.max(), 4)
    tails, halves = options[:, None], np.arange(widths.max() + 1) / 2
    heights = gammaln(tails / 2 + halves) - gammaln(tails / 2) - halves * np.log(tails)
    falls = np.log1p(distances / tails) * (tails + widths)
    return float(options[(heights @ np.bincount(widths) - falls.sum(1) / 2).argmax()])
