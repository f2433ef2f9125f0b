"""The Bethe Hessian, whose negative eigenvalues count the communities that can be detected at all.

    B = I + Σ_e w·t/(1 − t) · (I_e − 1_e·1_eᵀ / (1 + (δ − 1)·t)),    t = 1/√((δ − 1)·d̃)

for edges of size δ, with d̃ the mean excess degree. That t puts the edge of the spectrum of a random
network at 0, and gives each pin the same share of the noise. B is scaled by its diagonal part.

Saade, Krzakala and Zdeborová (2014), Spectral clustering of graphs with the Bethe Hessian. NIPS 27.
"""

import math
from typing import NamedTuple

import numpy as np

from hyperweft.basics.chunks import rowwise
from hyperweft.clustering.communities.network import Network
from hyperweft.operators.pin_operator import PinOperator
from hyperweft.solvers.chebyshev import chebyshev_filter, growth
from hyperweft.solvers.kmeans import kmeans
from hyperweft.solvers.ritz import orthonormalise, rayleigh_ritz

DENSE = 300
# The edge of a random network's spectrum strays from 0 by less than this times n^(-2/3).
STRAY = 1.5
# The search goes on until it would have seen an eigenvalue this share of the weakest one found,
FAINTER = 0.15
# or this close to 0.
FAINTEST = 2e-3
MARGIN, LAST_DEGREE = 0.04, 12


class Spectrum(NamedTuple):
    """The lowest eigenvalues, as upper bounds, with rough vectors. The first is always trivial."""

    values: np.ndarray
    vectors: np.ndarray

    @property
    def count(self) -> int:  # type: ignore[override]
        return max(int(np.count_nonzero(self.values < 0)), 1)

    @property
    def is_whole(self) -> bool:
        """Whether the negative eigenvalues end among those that were computed."""
        return self.count < len(self.values) or len(self.values) == len(self.vectors)

    @property
    def clearance(self) -> float:
        """How far the second eigenvalue lies below those of a random network of this size."""
        return float(-self.values[1:2].sum() - STRAY * len(self.vectors) ** (-2 / 3))

    def rounded(self, k: int, rng: np.random.Generator) -> np.ndarray:
        """k-means on the rows of the first k vectors, at unit length."""
        points = self.vectors[:, :k]
        leverage = rowwise(lambda x: np.einsum("ij,ij->i", x, x).clip(min=1e-35), points)
        points = rowwise(lambda x, squares: x / np.sqrt(squares)[:, None], points, leverage)
        return kmeans(points, k, rng, leverage)


def bethe_spectrum(
    network: Network, width: int, rng: np.random.Generator, faintest: float = FAINTEST
) -> Spectrum:
    operator, lowest = _operator(network)
    if network.n <= max(DENSE, 3 * width):
        return Spectrum(*np.linalg.eigh(operator.dense()))
    blocks = operator.blocks
    block = blocks.random((network.n, width), np.float32, rng)
    null = blocks.zeros((network.n, 0), np.float32)
    spare, degree, gained, edge = operator.apply(block, rough=True), 4, 0, 0.0
    # A random start has about 1/√n of each eigenvector.
    needed = math.log(3 * math.sqrt(network.n / width))
    # The errors of rough products are unbiased, and cancel in an eigenvalue.
    while True:
        terms = null, (edge, 1.0), degree, 0.0, lowest
        block, spare = chebyshev_filter(operator, block, spare, *terms, rough=degree)
        orthonormalise(blocks, block, null)
        values = rayleigh_ritz(operator, block, width, spare, rough=True).values
        weakest = max(values[1:][values[1:] < 0], default=0.0)
        sought, gained = min(FAINTER * weakest, -faintest), gained + degree
        missing = needed / growth(sought, (0.0, 1.0)) - gained
        if values[-1] < 0 or edge or (missing < 1 and sought < -MARGIN):
            return Spectrum(values, blocks.get(block))
        degree, lowest = min(math.ceil(missing), gained), 1.1 * min(values[0], 0.0) - 0.1
        if missing < 1:
            # The least trace of the far spectrum would hide the sign of a faint eigenvalue.
            degree, edge = LAST_DEGREE, MARGIN
        blocks.subtract_product(spare, block, -np.diag(values))  # From residuals to images.


def _operator(network: Network) -> tuple[PinOperator, float]:
    """Also an estimate of its lowest eigenvalue, from the trivial vector."""
    degrees = network.degrees.sum(axis=1, dtype=float)
    excess = np.square(degrees).sum() / (degrees.sum() or 1) - 1
    sizes = network.pins.edge_sizes
    others = np.arange(-1, sizes.max()).clip(min=1)
    t = (1 / np.sqrt(others * max(excess, 1))).clip(max=0.9)
    odds, couplings = t / (1 - t), t / (1 - t) / (1 + others * t)
    own = rowwise(lambda w, size: w * odds[size], network.weights, sizes)
    diagonal = 1.0 + network.backend.vertex_sums(own, np.float32).astype(float)
    weights = rowwise(lambda w, size: w * couplings[size], network.weights, sizes)
    _, by_size, totals = network.census
    largest = np.sum(totals * couplings[by_size] * by_size**2.0) / diagonal.sum()
    operator = PinOperator(network.backend, np.ones(network.n), 1 / np.sqrt(diagonal), weights)
    return operator, min(1 - 1.2 * largest, -0.1)
