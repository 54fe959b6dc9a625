"""Make values equal that differ only by rounding, such as 0.3 and 0.1 + 0.2.

A small sample may hold nothing else of a column. Scaling it, or fitting to it, would then magnify
the rounding, and the predictions for all other values with it.
"""

import numpy as np

DOUBLE, SINGLE = 1e-13, 4 * float(np.finfo(np.float32).eps)
"""What a few operations, and printing, lose in each precision, as a share of a value."""
NEGLIGIBLE = 1e-10  # of a column's range
COMMON = 0.05  # of the rows; fewer may lie close together by chance
APART = 100  # times its own width, between a rounded value and any other
FEW = 8  # neighbouring numbers that single precision makes of one value


def tolerance(values: np.ndarray) -> float:
    """Values of this column that lie no further apart are equal but for rounding."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return float(max(DOUBLE * max(-low, high), NEGLIGIBLE * (high - low)))


def merge_rounded(*sets: np.ndarray) -> None:
    """Change these sets of rows, which have the same columns, in place."""
    ordered = np.sort(np.concatenate(sets).T)
    gaps = np.diff(ordered)
    close = gaps <= SINGLE * np.abs(ordered).max(1, keepdims=True)
    suspect = (close & (gaps > 0)).any(1) & (close.sum(1) + 1 >= COMMON * ordered.shape[1])
    for column in np.flatnonzero(suspect):
        for group in _rounded_groups(ordered[column]):
            for rows in sets:
                values = rows[:, column]
                values[(group[0] <= values) & (values <= group[-1])] = group[len(group) // 2]


def _rounded_groups(ordered: np.ndarray) -> list[np.ndarray]:
    groups = _isolated_groups(ordered, tolerance(ordered))
    # Timestamps also agree to single precision. But they take many values, or are
    # all that their column holds. And single precision does not round small whole numbers.
    for group in _isolated_groups(ordered, SINGLE * np.abs(ordered).max()):
        exact = (group % 1 == 0).all() and np.abs(group).max() < 2**24
        if len(group) < len(ordered) and len(np.unique(group)) <= FEW and not exact:
            groups.append(group)
    return groups


def _isolated_groups(ordered: np.ndarray, reach: float) -> list[np.ndarray]:
    """Runs of many values that lie within this reach, and far from all others."""
    gaps = np.diff(ordered, prepend=-np.inf, append=np.inf)
    edges = np.flatnonzero(gaps > reach)
    starts, ends = edges[:-1], edges[1:]
    width = ordered[ends - 1] - ordered[starts]
    isolated = (width <= reach) & (APART * width <= np.minimum(gaps[starts], gaps[ends]))
    chosen = isolated & (ends - starts >= COMMON * len(ordered))
    return [ordered[start:end] for start, end in zip(starts[chosen], ends[chosen], strict=True)]
