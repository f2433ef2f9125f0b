"""Tables of numbers and categories with known classes, of the kinds that analysts have."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn import datasets

# Each is a change to the defaults of `mixed_table`.
KINDS: dict[str, dict] = {
    "blobs": {"categories": 0},
    "blobs, 300 rows": {"rows": 300, "categories": 0, "k": 3},
    "blobs, noise": {"categories": 0, "noise": 6},
    "blobs, correlated": {"categories": 0, "correlation": 0.6},
    "blobs, ten": {"categories": 0, "k": 10, "numbers": 8, "rows": 3_000},
    "mixed": {},
    "mixed, 300 rows": {"rows": 300, "k": 3, "noise": 1, "flips": 1},
    "coin flips": {"flips": 3},
    "skewed": {"skew": 0.7, "flips": 1},
    "heavy tails": {"tails": 4, "flips": 1},
    "counts": {"counts": True, "flips": 1},
    "unequal": {"decay": 0.4, "noise": 1, "flips": 1},
    "missing": {"missing": 0.1, "noise": 1, "flips": 1},
    "overlapping": {"spread": 0.7, "rows": 3_000, "flips": 1},
    "mostly numbers": {"numbers": 15, "categories": 1, "spread": 0.7, "noise": 5, "flips": 1},
    "mostly categories": {"numbers": 1, "categories": 8, "noise": 1, "flips": 3},
    "50,000 rows": {"rows": 50_000, "decay": 0.5, "skew": 0.5, "noise": 1, "flips": 2},
}
# Fourteen columns, of which each says little about the class.
WEAK_SIGNS: dict = {"numbers": 6, "categories": 8, "spread": 0.7}


def mixed_table(
    seed: int,
    *,
    rows: int = 1_200,
    k: int = 4,
    decay: float = 0.9,
    numbers: int = 4,
    spread: float = 1.8,
    correlation: float = 0.0,
    tails: float = 1e3,
    skew: float = 0.0,
    counts: bool = False,
    categories: int = 3,
    noise: int = 0,
    flips: int = 0,
    missing: float = 0.0,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Class sizes fall by `decay`. `noise` numbers and `flips` categories ignore the classes."""
    rng, shares = np.random.default_rng(seed), decay ** np.arange(k)
    truth = rng.choice(k, rows, p=shares / shares.sum())
    scatter = np.sqrt(1 - correlation) * rng.standard_t(tails, (rows, numbers))
    scatter += np.sqrt(correlation) * rng.normal(size=(rows, 1))
    points = rng.normal(0, spread, (k, numbers))[truth]
    points += scatter * rng.uniform(0.6, 1.3, (k, numbers))[truth]
    if counts:
        points = rng.poisson(np.exp(1 + points / 2))
    columns = [*(np.exp(skew * points) if skew else points).T]
    columns += [rng.normal(size=rows) if i % 2 else rng.random(rows) for i in range(noise)]
    letters = np.array(list("abcd"))
    for _ in range(categories):
        bounds = rng.dirichlet(np.full(4, 0.7), k).cumsum(axis=1)[truth, :-1]
        columns.append(letters[(rng.random((rows, 1)) > bounds).sum(axis=1)])
    columns += [rng.choice(letters[: 2 + i], rows) for i in range(flips)]
    table = pd.DataFrame({f"c{i}": column for i, column in enumerate(columns)})
    return table.mask(rng.random(table.shape) < missing), truth


def battery(seed: int) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    for i, (name, options) in enumerate(KINDS.items()):
        yield name, *mixed_table(100 * seed + i, **options)
    points, truth = datasets.make_moons(1_000, noise=0.08, random_state=seed)
    yield "moons", pd.DataFrame(points), truth
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
