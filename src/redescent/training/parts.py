"""Errors within each fixed part of a table's rows, from which analyses learn how draws overlap."""

import numpy as np

from redescent.data.sample import TEST_PARTS


class Parts:
    def __init__(self, part_of_row: np.ndarray) -> None:
        """`part_of_row` runs over run × row."""
        self._cells = part_of_row + TEST_PARTS * np.arange(len(part_of_row))[:, None]
        self.rows = self._sums(None, slice(None))

    def _sums(self, values: np.ndarray | None, runs: np.ndarray | slice) -> np.ndarray:
        sums = np.bincount(self._cells[runs].ravel(), values, len(self._cells) * TEST_PARTS)
        return sums.reshape(-1, TEST_PARTS)[runs]

    def means(self, values: np.ndarray, runs: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Of these runs' values by row; NaN for a part in which a run has no row."""
        return self._sums(values.ravel(), runs) / self.rows[runs]
