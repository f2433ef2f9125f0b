"""The Dirichlet-multinomial model of edges: how probable a division of the vertices makes them.

Each vertex has an appeal θ, its share of the degree, and each cluster c has the total p_c of its
members'. An edge draws its own mix of the clusters from a Dirichlet distribution with mean p and
concentration α, and then its members from that mix, without replacement. α is small where edges
keep to one cluster, and infinite where they ignore the clusters. After j members, of which n_c are
in cluster c, the next is in c with probability (1 + x/α) / (1 + y/α) times that of chance, where

    x = n_c / p_c,    y = (j − Σ_u θ_u·n_c(u)/p_c(u)) / (1 − Σ_u θ_u),    over those members u.

The *saving* is the log of these ratios, added over all pins, less the nats that name the labels.
Chance saves t nats with probability under e⁻ᵗ. On a graph this is a degree-corrected planted
partition, judged by description length.

Mosimann (1962), On the compound multinomial distribution. Biometrika 49.
Karrer and Newman (2011), Stochastic blockmodels and community structure in networks. Physical
Review E 83.
"""

import numpy as np
import scipy.sparse as sp
from scipy.special import digamma, gammaln

CONCENTRATIONS = 2 ** np.arange(-5, 22, 0.25)
_COHESIONS = (1 / CONCENTRATIONS).astype(np.float32)
# The weight, in edges, of the Dirichlet's own pulls in the fit of free ones.
PRIOR_EDGES = 3.0
SCALING_STEPS = 25


def fit_concentrations(histograms: np.ndarray, layers: np.ndarray) -> tuple[np.ndarray, float]:
    """α for each kind of edge, and the nats that the edges save.

    `histograms[kind, x or y, bin]` holds a weight, and the weighted total of the values. A kind
    pays a nat for each factor of e between its α and the best for its whole layer.
    """
    filled = np.flatnonzero(histograms[..., 1] > 0)
    weights, totals = histograms.reshape(-1, 2)[filled].T
    kinds, sides = np.divmod(filled // histograms.shape[2], 2)
    logs = np.log1p((totals / weights).astype(np.float32)[:, None] * _COHESIONS)
    starts = np.searchsorted(kinds, np.arange(len(layers) + 1))
    gains = (
        sp.csr_array(
            (weights * (1 - 2 * sides), np.arange(len(kinds)), starts), (len(layers), len(kinds))
        )
        @ logs
    )
    pooled = np.array([gains[layers == layer].sum(axis=0).argmax() for layer in np.unique(layers)])
    gains -= np.abs(np.log(CONCENTRATIONS / CONCENTRATIONS[pooled[layers], None]))
    return CONCENTRATIONS[gains.argmax(axis=1)], float(gains.max(axis=1).sum())


def label_cost(sizes: np.ndarray) -> float:
    """The nats that name a division, if its sizes are unknown and its clusters' order is free."""
    k = np.count_nonzero(sizes)
    return float(gammaln(sizes.sum() + k) - gammaln(sizes + 1).sum() - gammaln([k, k + 1]).sum())


def log_rising(shares: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Σ log(1 + j/(α·p)) for j < count, with a row for each α of `CONCENTRATIONS`."""
    priors = np.outer(CONCENTRATIONS, shares)
    return gammaln(priors + counts) - gammaln(priors) - counts * np.log(priors)


def expected_copies(sizes: np.ndarray, concentrations: np.ndarray) -> np.ndarray:
    """How many members of an edge are drawn because of earlier ones: Σ j/(α + j), j < size."""
    return sizes - concentrations * (digamma(concentrations + sizes) - digamma(concentrations))


def fit_pulls(
    labels: np.ndarray, appeal: np.ndarray, shares: np.ndarray, weights: np.ndarray, alpha: float
) -> np.ndarray:
    """For edges of one size, a row each: the pull w_n of n other members, from n = 1.

    Given the others, a member is in cluster c with odds p_c + w_n. The Dirichlet has w_n = n/α, but
    three members that agree may say far more than three times what one does. So w is fitted freely,
    by pseudo-likelihood (Besag 1975) and iterative scaling.
    """
    size = labels.shape[1]
    together = labels[:, :, None] == labels[:, None, :]
    counts = together.sum(axis=2)
    # With member i left out, member j is one of `others[:, i, j]` in its cluster.
    others = (counts[:, None, :] - together) * ~np.eye(size, dtype=bool)
    room = 1 / others.clip(min=1) - (appeal / shares)[:, None, :]
    slots = np.arange(labels.size).reshape(-1, size, 1) * size + others
    offers = np.bincount(slots.ravel(), room.ravel(), labels.size * size).reshape(-1, size)[:, 1:]
    offers = offers.clip(min=0).T.copy()
    base = (1 - appeal.sum(axis=1, keepdims=True) + appeal).ravel().clip(min=1e-6)
    weights, own, shares = np.repeat(weights, size), counts.ravel() - 1, shares.ravel()
    pulls = prior = np.arange(1, size) / alpha
    for _ in range(SCALING_STEPS):
        pull = np.append(0, pulls)[own]
        observed = np.bincount(own, weights * pull / (shares + pull), size)[1:]
        totals = base + np.einsum("i,ij->j", pulls, offers)
        exposure = np.einsum("ij,j->i", offers, weights / totals)
        pulls = (observed + PRIOR_EDGES) / (exposure + PRIOR_EDGES / prior)
    return pulls
