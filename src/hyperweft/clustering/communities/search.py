"""One level of communities: a spectral start and descents, of which the best is sampled."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import scipy.sparse as sp

from hyperweft.backends.scipy_backend import class_matrix
from hyperweft.clustering.communities import descent
from hyperweft.clustering.communities.bethe import FAINTEST, Spectrum, bethe_spectrum
from hyperweft.clustering.communities.descent import SMALL, Step
from hyperweft.clustering.communities.level import Level
from hyperweft.clustering.communities.network import Network
from hyperweft.clustering.communities.partition import Partition
from hyperweft.clustering.stability import agreement

WIDTHS = 16, 64
# Chance saves this many nats once in a thousand times.
LEAST_SAVING = 7.0
# A person can read through so many clusters.
READABLE = 50
# Structure whose eigenvalue is closer to 0 than this saves nothing.
PLAIN = 0.03
SHUFFLES, DEVIATIONS = 4, 4.0
# Sampling has lost a faint start if it agrees with it less than this.
MELTED = 0.1
# It has drifted if the largest cluster grows by this factor.
DRIFT, SHORT_RUN = 1.2, 4
# Boundaries are sharp if independent runs agree this well, on the vertices that are sure.
AGREEMENT, SURE = 0.88, 0.9


def search(
    network: Network,
    rng: np.random.Generator,
    by_chance: Callable[[], Network] | None = None,
    hint: int = 0,
    repeats: int = 1,
    known: int = 1,
) -> Level | None:
    """The finest division that is more than chance, if there is one. `hint` is a likely k.

    Hard labels cannot repay their cost where they are uncertain. So with `by_chance`, which
    draws a network like this one without structure, the spectrum may vouch for fainter ones.
    Where `repeats` edges hold each observation, savings flatter, and it must vouch for any.
    A large network is searched only if its spectrum shows more than `known` communities.
    """
    if network.n < 3 or not network.weights.any():
        return None
    faintest = FAINTEST if by_chance else PLAIN
    spectrum = bethe_spectrum(network, WIDTHS[int(WIDTHS[0] <= hint < WIDTHS[1])], rng, faintest)
    descend = network.pins.count <= SMALL or not spectrum.is_whole
    if spectrum.count <= known and not descend:
        return None
    if by_chance and repeats > 1 and not _beats_chance(spectrum, by_chance, rng):
        return None
    partition = Partition(network, rng)
    runs = _descents(partition) if descend else []
    best = max(runs, key=lambda step: step.evidence, default=Step(np.zeros(1, int), 0.0))
    if not spectrum.is_whole and best.k < spectrum.count < WIDTHS[1]:
        spectrum = bethe_spectrum(network, WIDTHS[1], rng)

    found = _from_descents(partition, best, runs) if best.saving > LEAST_SAVING else None
    k = found.k if found else 1
    if found and spectrum.is_whole and spectrum.count == k:
        return replace(found, sharp=True)  # The spectrum has a gap there.
    # Description length only ever finds too few.
    if spectrum.count > k and spectrum.is_whole:
        finer = _from_spectrum(partition, spectrum)
        if finer.k > k and (found is None or finer.evidence > found.evidence):
            vouched = finer.saving > LEAST_SAVING or found
            if vouched or (by_chance and _beats_chance(spectrum, by_chance, rng)):
                return finer
    return found


def _from_descents(partition: Partition, best: Step, runs: list[Step]) -> Level | None:
    partition.assign(best.labels)
    level = Level.likeliest(descent.sampled(partition)[0], best.saving)
    if (
        best.k <= READABLE
        and np.bincount(level.labels).max() > DRIFT * np.bincount(best.labels).max()
    ):
        # Where the model fits badly, as among hubs, a long run drifts towards one large cluster.
        partition.assign(best.labels)
        level = Level.likeliest(partition.memberships(SHORT_RUN, True)[0], best.saving)
    sharp = is_sharp([run.labels for run in runs], level.confidence > SURE)
    return replace(level, sharp=sharp) if level.k > 1 else None


def is_sharp(runs: Sequence[np.ndarray], sure: np.ndarray, least: float = AGREEMENT) -> bool:
    pairs = list(combinations(runs, 2)) if sure.any() else []
    return not pairs or bool(np.mean([agreement(a[sure], b[sure]) for a, b in pairs]) > least)


def consensus(runs: Sequence[np.ndarray], k: int, rng: np.random.Generator) -> np.ndarray:
    """Labels that keep together the vertices that the runs keep together."""
    votes = sp.hstack([class_matrix(labels, labels.max() + 1) for labels in runs], format="csr")
    votes = votes @ sp.diags_array(votes.sum(axis=0).clip(min=1) ** -0.5)
    values, vectors = np.linalg.eigh(-(votes.T @ votes).toarray())
    return Spectrum(values, votes @ vectors[:, :k]).rounded(k, rng)


def _descents(partition: Partition) -> list[Step]:
    """One; and more if it finds clusters that a person will read, to see whether they come back."""
    runs = [descent.best_step(partition)]
    small = partition.network.pins.count < SMALL
    if runs[0].k > 1 and (small or (runs[0].k <= READABLE and not partition.is_large)):
        runs.append(descent.best_step(partition))
        if agreement(runs[0].labels, runs[1].labels) < 0.98 and small:
            runs += [descent.best_step(partition) for _ in range(2)]
    return runs


def _from_spectrum(partition: Partition, spectrum: Spectrum) -> Level:
    partition.assign(spectrum.rounded(spectrum.count, partition.rng))
    start, saving = partition.labels.copy(), partition.saving
    memberships, crisp = descent.sampled(partition)
    level = Level.likeliest(memberships, saving)
    if crisp and saving > LEAST_SAVING:
        return level
    if agreement(start, level.labels) < MELTED:
        partition.assign(start)
        return replace(level, labels=start, memberships=partition.memberships(SHORT_RUN, True)[0])
    partition.assign(level.labels)
    partition.sweep(False)
    partition.refit()
    return replace(level, saving=partition.saving)


def _beats_chance(
    spectrum: Spectrum, by_chance: Callable[[], Network], rng: np.random.Generator
) -> bool:
    """Whether the second eigenvalue lies well below that of shuffles."""
    if spectrum.clearance <= 0:
        return False
    # Hubs and heavy edges can give a network without structure negative eigenvalues too.
    nulls = [min(bethe_spectrum(by_chance(), 4, rng).values[1], 0) for _ in range(SHUFFLES)]
    return bool(spectrum.clearance > DEVIATIONS * np.std(nulls) - np.mean(nulls))
