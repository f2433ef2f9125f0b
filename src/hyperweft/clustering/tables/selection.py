"""Which clusters to return: those that explain much, and that come back on resampled rows."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from hyperweft.clustering.tables.gaps import DEEP, DIP, GAP, Valley, groups_of
from hyperweft.clustering.tables.resampling import NEARLY, Division, Resampled, share_kept
from hyperweft.clustering.tables.search import SCORE, Descent
from hyperweft.models.algebra import highest
from hyperweft.models.student_mixture import FULL, TIED, TIED_DIAGONAL

# The agreement of refits at which clusters are worth a much better fit, worth offering as a
# level, and the answer.
FAIR, STABLE, FIRM = 0.7, 0.8, 0.92
# No real cluster is quite a t distribution, so more components always fit better. One that is a
# cluster of its own adds this share of the saving, and this many nats.
WORTHWHILE, LEAST_GAIN = 0.025, 15.0
CANDIDATES = 4
# Merits within these shares of the best are close to it, and tie with it.
CLOSE, TIE = 0.07, 0.025
# Clusters are more than cuts if gaps part this share of them.
PARTED = 0.75
# A cut stands out if, so weighed, it has this share of the best saving.
DOMINANT = 0.55
# Clusters lie inside groups if this share of their rows do.
NESTED = 0.95
# The saving bends where one more component gains this many times less than the last.
BEND = 2.0


@dataclass(frozen=True, eq=False)
class Choice:
    """One of some `levels`, from coarse to fine, and the number of `parts` that gaps make of it.

    It `is_plain` if the number of clusters did not have to be weighed against others.
    """

    chosen: Division
    levels: tuple[Division, ...]
    parts: int
    savings: dict[int, float]
    is_plain: bool = True

    @property
    def parted(self) -> bool:
        return self.parts > 1


def select(descents: list[Descent], k: int | None, rng: np.random.Generator) -> Choice:
    return _given(descents, k, rng) if k else _chosen(descents, rng)


def _given(descents: list[Descent], k: int, rng: np.random.Generator) -> Choice:
    """The groups, if there are k of them; else k components."""
    runs = Resampled(_likeliest(descents, k, rng), k, rng)
    others = [each.polished(k) for each in descents if each.covariance is not runs.covariance]
    chosen, parts = runs.cut(k, *(each.model for each in sorted(others, key=SCORE)[-1:])), k
    savings = {k: chosen.fit.score - runs.runs[0].fits[1].score}
    if _count(runs, chosen, DEEP) < k:
        if (likeliest := _likeliest(descents, None, rng)) is not runs.runs[0]:
            runs = Resampled(likeliest, 2, rng)
        if (groups := _stable_groups(runs)) and groups.k == k < len(groups.clusters):
            chosen = groups
        parts = _parts(runs, chosen)
    return Choice(chosen, (chosen,), parts, savings)


def _chosen(descents: list[Descent], rng: np.random.Generator) -> Choice:
    """The components at an elbow, which may overlap; else the groups; else the best cut."""
    likeliest = _likeliest(descents, None, rng)
    plain = next((each for each in descents if each.covariance is TIED_DIAGONAL), descents[0])
    # One correlated component is one population, and says nothing of where to cut it.
    is_one = likeliest.covariance.correlated and len(likeliest.best.model) == 1
    runs = Resampled(plain if is_one else likeliest, 2, rng)
    groups, elbow = _stable_groups(runs), _elbow(runs)
    if groups and elbow and _stalls(runs, groups.k, elbow.k):
        elbow = None
    # A group may be too small to move the elbow, but is then far from the rest.
    if groups and (not elbow or _count(runs, groups, DEEP) > elbow.k):
        chosen = groups
    else:
        chosen = elbow or _best_cut(runs, is_one)
    parts, is_plain = _parts(runs, chosen), chosen in (groups, elbow)
    if not is_plain and runs.covariance.correlated:
        share = runs.runs[0].merits[chosen.k] / max(*runs.savings.values(), 1)
        by_correlations = likeliest.fits[1].score - plain.fits[1].score
        is_slight = parts == 1 or max(runs.savings.values()) < by_correlations
        if chosen.stability < STABLE or (is_slight and share < DOMINANT):
            # Correlations have taken up the dependence. Without them, the cuts must follow it.
            runs = Resampled(plain, 2, rng)
            chosen = _best_cut(runs, are_cuts=True)
            parts = min(parts, _count(runs, chosen, DEEP))
    elif not is_one and chosen is not groups and not runs.covariance.correlated:
        # Many components may have stood in for correlations, which these few cannot do.
        suited = _likeliest(descents, chosen.k, rng)
        rival = (
            Resampled(suited, chosen.k, rng).cut(chosen.k)
            if suited.covariance.correlated
            else chosen
        )
        chosen = rival if rival.stability >= FAIR else chosen
    return Choice(chosen, _levels(runs, chosen, groups), parts, runs.savings, is_plain)


def _stalls(runs: Resampled, first: int, last: int) -> bool:
    """Whether some component on the way adds little, as happens while a flat shape is tiled."""
    savings = [saving for k, saving in runs.savings.items() if first <= k <= last]
    return bool((np.diff(savings) < WORTHWHILE * max(runs.savings.values())).any())


def _stable_groups(runs: Resampled) -> Division | None:
    groups = runs.groups
    # One link among many tiles can fail in a refit, and cost much agreement.
    least = STABLE if 2 * groups.k <= len(groups.clusters) else FIRM
    return groups if groups.k > 1 and groups.stability >= least else None


def _count(runs: Resampled, division: Division, least: Valley) -> int:
    """How many groups such valleys make of its components."""
    return int(groups_of(runs.cells, division.fit.model, runs.rng, least).max()) + 1


def _parts(runs: Resampled, division: Division) -> int:
    """Into how many sets gaps part its clusters."""
    groups = _stable_groups(runs)
    if groups and share_kept(groups.labels, division.labels) > NESTED:
        return min(groups.k, division.k)
    return _count(
        runs, division, GAP if groups or division.k == _worthwhile(runs.savings) else DEEP
    )


def _likeliest(descents: list[Descent], k: int | None, rng: np.random.Generator) -> Descent:
    """With k components, or any number.

    A tied Σ takes up all the dependence, and leaves its components to chase any oddity that is
    left. So it has the last word only if gaps part all but two of them.
    """
    enough = [each for each in descents if max(each.fits) >= min(k or 0, max(descents[0].fits))]
    fits = {each: each.polished(k) if k else each.best for each in enough}
    # Correlations cost time and stability, so they must do clearly better.
    margin = NEARLY * (descents[0].best.score - descents[0].fits[1].score)
    scores = {d: fit.score - margin * d.covariance.correlated for d, fit in fits.items()}
    best = max(fits, key=scores.__getitem__)
    if best.covariance is TIED:
        mixture = (fits[best] if k else best.polished(_worthwhile(best.savings))).model
        if groups_of(best.cells, mixture, rng, DEEP).max() + 1 < max(len(mixture) - 1, 2):
            others = [each for each in fits if each.covariance is not TIED]
            return max(others, key=scores.__getitem__)
    return best


def _elbow(runs: Resampled) -> Division | None:
    """The components past which there is little to gain, if that is sudden and they come back."""
    savings, k = runs.savings, _worthwhile(runs.savings)
    most, last = max(savings.values()), savings[k] - savings.get(k - 1, 0.0)
    is_sharp = k > 1 and most - savings[k] < min(3 * WORTHWHILE * most, last / 2)
    if not is_sharp or runs.cut(k).stability < FIRM:
        return None
    # The stray rows of several clusters are no cluster.
    k = max(int(np.sum(groups_of(runs.cells, runs.cut(k).fit.model, runs.rng) >= 0)), 2)
    # With correlations of their own, components can tile any shape, but then leave no dips.
    tiles = runs.covariance is FULL and _count(runs, runs.cut(k), DIP) < k
    return None if tiles else runs.cut(k)


def _worthwhile(savings: dict[int, float]) -> int:
    price = max(WORTHWHILE * max(savings.values()), LEAST_GAIN)
    return max(savings, key=lambda k: savings[k] - price * k)


def _best_cut(runs: Resampled, are_cuts: bool) -> Division:
    """The best balance of saving and few clusters, unless another cut is clearly more stable.

    That balance is flat near its peak, whose place is an accident. So it takes the least number
    that fits about as well. Clusters that gaps part get less of that doubt, and none unless they
    `are_cuts` through one correlated population.
    """
    merits, descent = runs.merits, runs.runs[0]

    def ties(k: int, margin: float) -> bool:
        """A descent's fits are rough, and may be far from the best."""
        gain = (runs.cut(k).fit.score - descent.fits[k].score) / max(runs.savings[k], 1)
        return merits[k] * (1 + max(gain, 0)) >= (1 - margin) * max(merits.values())

    def worth(k: int) -> float:
        return merits.get(k, 0) * min(runs.cut(k).stability / STABLE, 1) ** 2

    by_merit = sorted(merits, key=merits.__getitem__, reverse=True)
    best = next((k for k in _close(merits) if ties(k, TIE)), 2)
    if best > 2 and _count(runs, runs.cut(best), GAP) > PARTED * best:
        best = next(k for k in _close(merits) if ties(k, TIE / 4)) if are_cuts else by_merit[0]
    most = worth(best) / (1 - CLOSE)
    for k in [*by_merit[:CANDIDATES], 3, 2]:
        if merits.get(k, 0) > most and worth(k) > most:
            best, most = k, worth(k)
    # A repeat may have quite another idea of how many clusters there are.
    doubters = (run for run in runs.runs[1:] if run.merits and best not in _close(run.merits))
    rivals = (run.fits[_close(run.merits)[0]].model.predict(runs.cells) for run in doubters)
    return replace(runs.cut(best), rivals=tuple(map(highest, rivals)))


def _close(merits: dict[int, float]) -> list[int]:
    return [k for k, merit in merits.items() if merit >= (1 - CLOSE) * max(merits.values())]


def _levels(runs: Resampled, chosen: Division, groups: Division | None) -> tuple[Division, ...]:
    """Also the groups, and the sharpest bend of the saving on each side, if it is stable."""
    counts, savings = list(runs.savings), list(runs.savings.values())
    gains = (np.diff(savings) / np.diff(counts)).clip(min=WORTHWHILE * max(*savings, 1))
    falls = {
        k: a / b for k, (a, b) in zip(counts[1:], pairwise(gains), strict=False) if a > BEND * b
    }
    sides = [k for k in falls if k < chosen.k], [k for k in falls if k > chosen.k]
    # Components that tile the groups are no clusters.
    tiled = chosen.k < len(chosen.clusters)
    bends = [runs.cut(max(side, key=falls.__getitem__)) for side in sides if side and not tiled]
    by_count = {each.k: each for each in (*bends, groups) if each and each.stability >= STABLE}
    return tuple(each for _, each in sorted((by_count | {chosen.k: chosen}).items()))
