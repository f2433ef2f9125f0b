"""Which clusters to return: those that explain much, and that come back on resampled rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hyperweft.clustering.tables.gaps import DEEP, DEPTH, groups_of
from hyperweft.clustering.tables.resampling import Division, Resampled, share_kept
from hyperweft.clustering.tables.search import SCORE, Descent
from hyperweft.models.student_mixture import FULL, TIED, TIED_DIAGONAL

# The agreement of refits that groups need, and that clusters need where no gap vouches for them.
STABLE, FIRM = 0.8, 0.9
# No real cluster is quite a t distribution, so more components always fit better. One that is a
# cluster of its own adds this share of the saving.
WORTHWHILE = 0.025
# With no elbow, the saving is weighed against this power of the number of clusters.
PARSIMONY = 0.4
CANDIDATES = 4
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
    runs = Resampled(_likeliest(descents, None, rng), 2, rng)
    groups, elbow = _stable_groups(runs), _elbow(runs)
    # Components with correlations of their own are tiling the groups. And a group may be too
    # small to move the elbow, but is then far from the rest.
    if groups and (not elbow or runs.covariance is FULL or _count(runs, groups, DEEP) > elbow.k):
        chosen = groups
    else:
        chosen = elbow or _best_cut(runs)
    parts, is_plain = _parts(runs, chosen), chosen in (groups, elbow)
    if not is_plain and runs.covariance.correlated and (parts == 1 or chosen.stability < STABLE):
        # Correlations have taken up the dependence. Without them, the cuts must follow it.
        plain = Resampled(next(d for d in descents if d.covariance is TIED_DIAGONAL), 2, rng)
        runs, chosen = plain, _best_cut(plain)
        parts = min(parts, _count(plain, chosen, DEEP))
    return Choice(chosen, _levels(runs, chosen, groups), parts, runs.savings, is_plain)


def _stable_groups(runs: Resampled) -> Division | None:
    return runs.groups if runs.groups.k > 1 and runs.groups.stability >= STABLE else None


def _count(runs: Resampled, division: Division, depth: float) -> int:
    """How many groups valleys of this depth make of its components."""
    return int(groups_of(runs.cells, division.fit.model, runs.rng, depth).max()) + 1


def _parts(runs: Resampled, division: Division) -> int:
    """Into how many sets gaps part its clusters."""
    groups = _stable_groups(runs)
    if groups and share_kept(groups.labels, division.labels) > NESTED:
        return min(groups.k, division.k)
    return _count(runs, division, DEPTH if groups else DEEP)


def _likeliest(descents: list[Descent], k: int | None, rng: np.random.Generator) -> Descent:
    """With k components, or any number.

    A tied Σ takes up all the dependence, and leaves its components to chase any oddity that is
    left. So it has the last word only if gaps part most of them.
    """
    enough = [each for each in descents if max(each.fits) >= min(k or 0, max(descents[0].fits))]
    fits = {each: each.polished(k) if k else each.best for each in enough}
    best = max(fits, key=lambda each: fits[each].score)
    if best.covariance is TIED:
        mixture = (fits[best] if k else best.polished(_worthwhile(best.savings))).model
        if len(mixture) == 1 or 2 * (groups_of(best.cells, mixture, rng, DEEP).max() + 1) <= len(
            mixture
        ):
            others = [each for each in fits if each.covariance is not TIED]
            return max(others, key=lambda each: fits[each].score)
    return best


def _elbow(runs: Resampled) -> Division | None:
    """The components past which there is little to gain, if that is sudden and they come back."""
    savings, k = runs.savings, _worthwhile(runs.savings)
    most, last = max(savings.values()), savings[k] - savings.get(k - 1, 0.0)
    is_sharp = k > 1 and most - savings[k] < min(3 * WORTHWHILE * most, last)
    return runs.cut(k) if is_sharp and runs.cut(k).stability >= FIRM else None


def _worthwhile(savings: dict[int, float]) -> int:
    price = WORTHWHILE * max(savings.values())
    return max(savings, key=lambda k: savings[k] - price * k)


def _best_cut(runs: Resampled) -> Division:
    """The best balance of saving, few clusters and stability."""
    bounds = {k: max(saving, 1) / k**PARSIMONY for k, saving in runs.savings.items() if k > 1}
    best, most = 2, 0.0
    for k in [*sorted(bounds, key=bounds.__getitem__, reverse=True)[:CANDIDATES], 3, 2]:
        if bounds.get(k, 0) > most and (merit := bounds[k] * runs.cut(k).stability ** 2) > most:
            best, most = k, merit
    return runs.cut(best)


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
