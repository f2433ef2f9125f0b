"""Tables with groups of awkward shapes, and tables of one population that can pass for several."""

from collections.abc import Callable

import numpy as np
import pandas as pd

Rng = np.random.Generator
Drawn = tuple[pd.DataFrame, np.ndarray]

FREQUENCIES = np.array(["never", "rarely", "sometimes", "often", "always"])
GERMAN = np.array(["gar nicht", "wenig", "teils", "ziemlich", "völlig"])


def frame(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("v")


def centres(rng: Rng, rows: int, k: int, width: int, gap: float) -> tuple[np.ndarray, np.ndarray]:
    """Each row's centre and class. The nearest two centres are `gap` apart."""
    points, shares = rng.normal(size=(k, width)), rng.uniform(1, 3, k)
    distances = np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(k, 1)]
    classes = rng.choice(k, rows, p=shares / shares.sum())
    return (points * gap / distances.min())[classes], classes


def blobs(rng: Rng, rows: int = 900, k: int = 4, width: int = 5, gap: float = 6) -> Drawn:
    means, classes = centres(rng, rows, k, width, gap)
    return frame(means + rng.normal(size=means.shape)), classes


def skewed(rng: Rng) -> Drawn:
    means, classes = centres(rng, 1500, 3, 4, 8)
    turn = np.linalg.qr(rng.normal(size=(4, 4)))[0]
    return frame(means + rng.exponential(size=means.shape) @ turn), classes


def boxes(rng: Rng) -> Drawn:
    means, classes = centres(rng, 2000, 3, 2, 7)
    return frame(means + rng.uniform(-2, 2, means.shape)), classes


def heavy(rng: Rng) -> Drawn:
    means, classes = centres(rng, 1200, 4, 5, 9)
    return frame(means + rng.standard_t(2.5, means.shape)), classes


def scattered(rng: Rng) -> Drawn:
    """A twentieth of the rows lie anywhere, and have the class of a random other row."""
    table, classes = blobs(rng, gap=8)
    lost = rng.random(len(table)) < 0.05
    table[lost] = rng.uniform(table.min(), table.max(), (lost.sum(), table.shape[1]))
    return table, classes


def slipped_points(rng: Rng) -> Drawn:
    table, classes = blobs(rng, 2000)
    return (table + 40) * np.where(rng.random(table.shape) < 0.008, 100, 1), classes


def far_and_near(rng: Rng) -> Drawn:
    table, classes = blobs(rng, 1500, 3, 3)
    far = np.arange(1500) < 25
    return table + 2000 * far[:, None], np.where(far, 3, classes)


def three_slabs(rng: Rng) -> Drawn:
    classes = rng.integers(3, size=900)
    values = rng.normal(size=(900, 4)) * [12, 9, 6, 1] + np.outer(classes, [0, 0, 0, 8])
    return frame(values @ np.linalg.qr(rng.normal(size=(4, 4)))[0]), classes


def under_a_factor(rng: Rng) -> Drawn:
    table, classes = blobs(rng, 1000, 3, 20, 7)
    return table + 3 * rng.normal(size=(1000, 1)), classes


def moons(rng: Rng) -> Drawn:
    classes, angle = rng.integers(2, size=700), rng.uniform(0, np.pi, 700)
    sign = 1 - 2 * classes
    values = np.column_stack([sign * np.cos(angle) + classes, sign * np.sin(angle) + classes / 2])
    return frame(np.hstack([rng.normal(values, 0.06), rng.normal(size=(700, 6))])), classes


def three_rings(rng: Rng) -> Drawn:
    classes, angle = rng.choice(3, 1800, p=[0.2, 0.33, 0.47]), rng.uniform(0, 2 * np.pi, 1800)
    values = (1 + 2 * classes) * np.array([np.cos(angle), np.sin(angle)])
    return frame(np.hstack([rng.normal(values.T, 0.15), rng.random((1800, 2))])), classes


def spirals(rng: Rng) -> Drawn:
    classes, along = rng.integers(2, size=1500), np.sqrt(rng.uniform(4, 70, 1500))
    values = along * np.array([np.cos(along + np.pi * classes), np.sin(along + np.pi * classes)])
    return frame(rng.normal(values.T, 0.25)), classes


def in_one_column(rng: Rng) -> Drawn:
    classes, values = rng.integers(3, size=600), rng.normal(size=(600, 8))
    return frame(values).assign(level=rng.normal(7 * classes)), classes


def counts(rng: Rng) -> Drawn:
    classes = rng.integers(4, size=1200)
    rates = np.where(np.arange(12) % 4 == classes[:, None], 9, 0.7)
    return frame(rng.poisson(rates)), classes


def often_zero(rng: Rng) -> Drawn:
    means, classes = centres(rng, 1500, 3, 6, 8)
    amounts = np.exp(3 + 0.35 * rng.normal(means)).round(2)
    return frame(amounts * (rng.random(means.shape) > 0.25)), classes


def answers(rng: Rng, words: np.ndarray) -> Drawn:
    classes = rng.integers(4, size=600)
    means = np.where(np.arange(12) % 4 == classes[:, None], 3.4, 0.8)
    return frame(words[np.rint(rng.normal(means, 0.75)).clip(0, 4).astype(int)]), classes


def told_by_tags(rng: Rng) -> Drawn:
    """The numbers tell two pairs of classes apart, and only the tags tell the rest."""
    classes = rng.integers(4, size=800)
    table = frame(rng.normal(3.5 * (classes[:, None] // 2), size=(800, 3)))
    tags = [[f"t{8 * c + t}" for t in rng.choice(8, 4, replace=False)] for c in classes]
    return table.assign(tags=tags), classes


def with_addresses(rng: Rng) -> Drawn:
    (table, classes), town = blobs(rng, width=3), rng.integers(24, size=900)
    names = {"town": town, "county": town // 3, "state": town // 12}
    return table.assign(**{name: [f"{name}{i}" for i in v] for name, v in names.items()}), classes


def with_gaps(rng: Rng) -> Drawn:
    table, classes = blobs(rng, width=10, gap=8)
    return table.mask(rng.random(table.shape) < 0.25), classes


def many_weak(rng: Rng) -> Drawn:
    classes = rng.integers(2, size=400)
    return frame(rng.normal(np.outer(classes, rng.choice([-0.35, 0.35], 300)))), classes


def trait(rng: Rng, rows: int, width: int, noise: float) -> np.ndarray:
    return rng.normal(rng.normal(size=(rows, 1)), noise, (rows, width))


def arc(rng: Rng) -> pd.DataFrame:
    along = rng.uniform(-2, 2, 1500)
    return frame(rng.normal(np.column_stack([along, along**2, np.sin(along)]), 0.2))


GROUPS: dict[str, Callable[[Rng], Drawn]] = {
    **{each.__name__: each for each in (skewed, boxes, heavy, scattered, slipped_points)},
    **{each.__name__: each for each in (far_and_near, three_slabs, under_a_factor, moons)},
    **{each.__name__: each for each in (three_rings, spirals, in_one_column, counts, often_zero)},
    **{each.__name__: each for each in (told_by_tags, with_addresses, with_gaps, many_weak)},
    "answers": lambda rng: answers(rng, FREQUENCIES),
    "german_answers": lambda rng: answers(rng, GERMAN),
    "forty_rows": lambda rng: blobs(rng, 40, 2, 3, 9),
    "eighty_groups": lambda rng: blobs(rng, 4000, 80, 12, 7),
}
ONE_POPULATION: dict[str, Callable[[Rng], pd.DataFrame]] = {
    "arc": arc,
    "coins": lambda rng: frame(rng.choice(["yes", "no"], (800, 12))),
    "small_and_wide": lambda rng: frame(trait(rng, 60, 40, 2)),
    "idle_amounts": lambda rng: frame(rng.lognormal(size=(1000, 6))),
    "yes_no_trait": lambda rng: frame(np.where(trait(rng, 1500, 12, 0.7) > 0, "yes", "no")),
    "german_trait": lambda rng: frame(
        GERMAN[np.rint(2 + 1.3 * trait(rng, 1500, 10, 0.6)).clip(0, 4).astype(int)]
    ),
    "count_trait": lambda rng: frame(rng.poisson(np.exp(trait(rng, 2000, 5, 0.3)))),
    "five_factors": lambda rng: frame(np.hstack([trait(rng, 2000, 5, 1) for _ in range(5)])),
    "three_points": lambda rng: frame(np.rint(trait(rng, 2000, 3, 0.6)).clip(-1, 1)),
    "wedge": lambda rng: frame(rng.dirichlet([1, 2, 0.7, 1], 2000)),
}
