"""A random forest, for sharp thresholds and for more labels than a Gaussian process can take."""

import numpy as np

from hyperweft.basics.threads import in_parallel
from hyperweft.labelling.auto.models.rows import Rows

# With fewer labels the other models do as well, and scikit-learn need not be imported.
LEAST_LABELS = 150
LEAST_PER_CLASS, MAX_CLASSES = 4, 400
TREES = 64
# A tree keeps a number for each class at each node; this bounds those of one tree.
MAX_ENTRIES = 400_000
# A tree on more rows than this draws its thresholds at random, which is several times faster.
MAX_SEARCHED = 3_000


def suits_forest(n_labels: int, n_classes: int) -> bool:
    return n_labels >= max(LEAST_LABELS, LEAST_PER_CLASS * n_classes) and n_classes <= MAX_CLASSES


class Forest:
    """Each tree sees 70% of the labels, and scores the rest as held out."""

    name = "forest"
    priors: tuple[float, ...] = (1.0,)

    def __init__(self, known: Rows, targets: np.ndarray, rng: np.random.Generator) -> None:
        from sklearn.tree import DecisionTreeClassifier

        self._points, codes = known.points, targets.argmax(axis=1)
        count, n_classes = targets.shape
        size = max(1, min(int(0.7 * count), MAX_ENTRIES // n_classes))
        self._seen = [rng.choice(count, size, replace=False) for _ in range(TREES)]

        def grow(job: tuple[np.ndarray, int]) -> tuple[object, np.ndarray]:
            seen, seed = job
            splitter = "best" if size <= MAX_SEARCHED else "random"
            tree = DecisionTreeClassifier(splitter=splitter, max_features="sqrt", random_state=seed)
            tree.fit(self._points[seen], codes[seen])
            votes = np.full((tree.tree_.node_count, n_classes), -1 / n_classes, np.float32)
            votes[:, tree.classes_] += tree.tree_.value[:, 0]
            return tree.tree_, votes

        seeds = rng.integers(2**31, size=TREES).tolist()
        self._trees: list = in_parallel(grow, zip(self._seen, seeds, strict=True))
        totals, voters = np.zeros_like(targets), np.zeros((count, 1), np.float32)
        for (tree, votes), seen in zip(self._trees, self._seen, strict=True):
            unseen = np.delete(np.arange(count), seen)
            totals[unseen] += votes[tree.apply(self._points[unseen])]
            voters[unseen] += 1
        self.held_out = (totals / voters.clip(min=1))[None]

    def scores(self, rows: Rows) -> np.ndarray:
        return (
            np.array([sum(votes[tree.apply(rows.points)] for tree, votes in self._trees)]) / TREES
        )

    def influence(self, row: Rows) -> np.ndarray:
        influence = np.zeros((1, len(self._points)))
        for (tree, _), seen in zip(self._trees, self._seen, strict=True):
            together = seen[tree.apply(self._points[seen]) == tree.apply(row.points)]
            influence[0, together] += 1 / (TREES * len(together))
        return influence
