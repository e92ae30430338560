"""Extra trees. scikit-learn grows them; they are kept as plain arrays, which need no pickle."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from codir.tabular.dataset.arrays import Array


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end."""

    roots: Array  # (trees,)
    children: Array  # (nodes, 2)
    column: Array  # (nodes,) negative at a leaf
    threshold: Array  # (nodes,)
    # Each leaf's share of each class, as a CSR matrix: most leaves hold one class.
    # Where floats are regressed, the matrix has one column: the leaf's mean.
    shares: Array
    share_classes: Array
    share_starts: Array
    classes: int
    importance: Array  # (h,)

    @classmethod
    def fit(cls, points: np.ndarray, y: np.ndarray, trees: int, seed: int) -> "Forest":
        width = points.shape[1]
        points = np.asfortranarray(points, np.float32)
        # Tree by tree: on a small table, ExtraTreesClassifier spends most of its time in checks.
        regress = y.dtype.kind == "f"
        grower = (ExtraTreeRegressor if regress else ExtraTreeClassifier)(
            max_features=max(1, int(min(width / (1.5 if regress else 3), 2.5 * np.sqrt(width)))),
            min_samples_split=(5 if regress else 2) + len(y) // 5000,
            random_state=np.random.RandomState(seed),
        )
        with config_context(skip_parameter_validation=True):
            parts = [grower.fit(points, y, check_input=False).tree_ for _ in range(trees)]
        counts = [part.node_count for part in parts]
        roots = np.cumsum([0, *counts[:-1]])
        children = np.vstack([np.column_stack([p.children_left, p.children_right]) for p in parts])
        column = np.concatenate([part.feature for part in parts])
        values = np.concatenate([part.value[:, 0] for part in parts], dtype=np.float32)
        values[column >= 0] = 0
        shares = sparse.csr_array(values)
        importance = np.sum([part.compute_feature_importances() for part in parts], axis=0)
        return cls(
            roots=roots,
            children=(children + np.repeat(roots, counts)[:, None]).astype(np.int32),
            column=column.astype(np.int32),
            threshold=np.concatenate([part.threshold for part in parts]),
            shares=shares.data,
            share_classes=shares.indices,
            share_starts=shares.indptr,
            classes=shares.shape[1],
            importance=importance / (importance.sum() or 1),
        )

    def probabilities(self, points: np.ndarray) -> np.ndarray:
        return self.by_tree(points).mean(axis=1, dtype=float)

    def by_tree(self, points: np.ndarray) -> np.ndarray:
        """Return each tree's prediction, (n, trees, classes)."""
        rows, trees = len(points), len(self.roots)
        points = points.astype(np.float32)  # as the trees were grown
        node, row = np.tile(self.roots, rows), np.repeat(np.arange(rows), trees)
        moving = np.flatnonzero(self.column[node] >= 0)
        while len(moving):
            at = node[moving]
            right = points[row[moving], self.column[at]] > self.threshold[at]
            node[moving] = at = self.children[at, right.view(np.int8)]
            moving = moving[self.column[at] >= 0]
        shape = len(self.column), self.classes
        shares = sparse.csr_array((self.shares, self.share_classes, self.share_starts), shape)
        return shares[node].toarray().reshape(rows, trees, -1)
