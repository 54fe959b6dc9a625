"""Belkin et al.'s forests, which grow by leaves and then by trees."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from redescent.config.models import Forest
from redescent.models.classical import Fit, Problem


def forest(model: Forest, problem: Problem) -> Fit:
    """No bootstrap, so that every full tree interpolates. Random split features tell them apart.

    On one-hot labels the squared error is Gini's impurity, so this is also the classifier.
    """
    leaves, x, y = model.leaves[0], problem.x, problem.y
    (origin, unit), (level, scale) = _tree_units(x), _tree_units(y.reshape(len(y), -1))
    trees = RandomForestRegressor(
        n_estimators=max(1, round(leaves / len(y))),
        max_leaf_nodes=leaves if 1 < leaves < len(y) else None,
        min_samples_split=2 if leaves > 1 else len(y) + 1,
        max_features="sqrt",
        bootstrap=False,
        random_state=problem.key % 2**32,
    ).fit((x - origin) / unit, (y - level) / scale)
    return Fit(lambda at: (trees.predict((at - origin) / unit) * scale + level)[..., None], leaves)


def _tree_units(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An origin and a unit for each column: 0 and 1, unless a tree could not resolve it.

    scikit-learn's trees read single precision, and take values within 1e-7 for equal.
    """
    middle = np.quantile(columns, 0.5, axis=0, method="lower")
    distances = np.abs(columns - middle).T
    spread = np.array([np.median(away[away > 0]) if away.any() else 1 for away in distances])
    awkward = (spread < 1e-4 * np.maximum(1, np.abs(middle))) | (spread > 1e20)
    return np.where(awkward, middle, 0), np.where(awkward, spread, 1)
