"""Random forests, for sharp thresholds and for more labels than a kernel can take.

A row's score is the mean over trees of the mean label in its leaf (Breiman 2001, Random forests).
Extremely randomised trees draw their thresholds and do not search for them (Geurts, Ernst and
Wehenkel 2006). Many outputs are split along a few random mixtures of them (Joly, Geurts and
Wehenkel 2014). scikit-learn grows the trees, and they are kept as plain arrays.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from hyperweft.basics.threads import in_parallel
from hyperweft.models.algebra import MANY_ROWS
from hyperweft.models.layout import Rows

TREES, MIXTURES = 64, 8
# Each tree sees this share of the groups of labels, and scores the rest as held out.
BAG = 0.75
# Leaves grow with the labels, so that a tree has at most about this many.
MAX_LEAVES = 3_000
SEARCHED, RANDOM = {"min_samples_leaf": 3}, {"splitter": "random"}
# Indicators of many rare values would each peel off a few rows, at the price of a whole level.
MAX_DEPTH, MAX_TRIED = 32, 100


@dataclass(frozen=True, eq=False)
class RandomForest:
    """The nodes of all trees, depth first: a node's left child is the next, and a leaf has none.

    Attributes:
        features: The coordinate that a node tests; -1 at a leaf.
        rights: Where a row goes if that coordinate is above the node's threshold.
        values: Nodes by outputs: the mean label at a leaf. Scores are these less `mean`.
    """

    name: str
    roots: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    rights: np.ndarray
    values: sp.csr_array
    mean: np.ndarray

    def __post_init__(self) -> None:
        count, inner = len(self.features), self.features >= 0
        if {len(self.thresholds), len(self.rights), self.values.shape[0]} != {count}:
            raise ValueError("the nodes are not all described")
        if ((self.rights <= np.arange(count)) | (self.rights >= count))[inner].any():
            raise ValueError("a tree has a cycle, or a branch to nowhere")
        if self.roots.min() < 0 or self.roots.max() >= count:
            raise ValueError("a tree has no root")

    @classmethod
    def fit(
        cls,
        known: Rows,
        labels: np.ndarray,
        mean: np.ndarray,
        groups: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[Self, np.ndarray]:
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        (count, outputs), points = labels.shape, known.points
        # One number is worth the search for its thresholds, where the labels are few.
        searched = outputs == 1 and count <= MAX_LEAVES
        settings = SEARCHED if searched else {**RANDOM, "min_samples_leaf": 1 + count // MAX_LEAVES}
        tried = min(points.shape[1] if searched else -(-points.shape[1] // 2), MAX_TRIED)
        ranks = rng.permuted(np.tile(np.arange(groups.max() + 1), (TREES, 1)), axis=1)
        bags = (ranks < BAG * ranks.shape[1])[:, groups]

        def grow(job: tuple[np.ndarray, int]) -> tuple[np.ndarray, ...]:
            bag, seed = job
            goals = labels[bag]
            if outputs > MIXTURES:
                goals = goals @ np.random.default_rng(seed).normal(size=(outputs, MIXTURES))
            grower = DecisionTreeRegressor(
                **settings, max_depth=MAX_DEPTH, max_features=tried, random_state=seed
            )
            with config_context(skip_parameter_validation=True):
                tree = grower.fit(points[bag], goals, check_input=False).tree_
            return tree.feature.clip(min=-1), tree.threshold, tree.children_right

        jobs = zip(bags, rng.integers(2**31, size=TREES).tolist(), strict=True)
        features, thresholds, rights = zip(*in_parallel(grow, jobs), strict=True)
        roots = np.cumsum([0, *map(len, features[:-1])])
        forest = cls(
            "random forest" if searched else "extremely randomised trees",
            roots,
            np.concatenate(features, dtype=np.int32),
            np.concatenate(thresholds, dtype=np.float32),
            np.concatenate([r + root for r, root in zip(rights, roots, strict=True)], dtype="i4"),
            sp.csr_array((sum(map(len, features)), outputs)),
            mean,
        )
        leaves = forest._leaves(points)
        members = forest._visits(leaves, bags.T).T
        averages = sp.diags_array(1 / members.sum(axis=1).clip(min=1)) @ members
        forest = replace(forest, values=sp.csr_array(averages @ sp.csr_array(labels)))
        return forest, forest._scores(leaves, ~bags.T)

    def predict(self, rows: Rows) -> np.ndarray:
        if len(rows.points) >= MANY_ROWS and self.features.max() < rows.points.shape[1]:
            from hyperweft.models.many_rows import leaf_sums

            nodes = self.roots, self.features, self.thresholds, self.rights
            return (leaf_sums(rows.points, *nodes, self.values) / len(self.roots) - self.mean)[None]
        leaves = self._leaves(rows.points)
        return self._scores(leaves, np.ones(leaves.shape, bool))

    def _leaves(self, points: np.ndarray) -> np.ndarray:
        """Rows by trees. All go down together, and drop out as they arrive."""
        leaves = np.tile(self.roots, len(points))
        going, nodes, cells = np.arange(len(leaves)), leaves.copy(), points.ravel()
        while len(going):
            leaves[going] = nodes
            inner = np.flatnonzero(self.features.take(nodes) >= 0)
            going, nodes = going.take(inner), nodes.take(inner)
            tested = cells.take(
                going // len(self.roots) * points.shape[1] + self.features.take(nodes)
            )
            nodes = np.where(
                tested > self.thresholds.take(nodes), self.rights.take(nodes), nodes + 1
            )
        return leaves.reshape(len(points), len(self.roots))

    def _visits(self, leaves: np.ndarray, counted: np.ndarray) -> sp.csr_array:
        starts = np.append(0, counted.sum(axis=1).cumsum())
        entries = np.ones(starts[-1], np.float32), leaves[counted], starts
        return sp.csr_array(entries, (len(leaves), len(self.features)))

    def _scores(self, leaves: np.ndarray, voters: np.ndarray) -> np.ndarray:
        totals = (self._visits(leaves, voters) @ self.values).toarray()
        return (totals / voters.sum(axis=1, keepdims=True).clip(min=1) - self.mean)[None]
