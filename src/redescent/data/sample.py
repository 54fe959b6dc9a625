"""What a run sees of its data, and the interface of whatever supplies it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

COMMON_ROWS = 500
TEST_PARTS = 24


@dataclass(frozen=True)
class Rows:
    """Encoded but unscaled inputs, with targets in the user's unit."""

    x: np.ndarray
    y: np.ndarray
    """A number for each row; a row of numbers, for several targets; or a class's index."""
    f: np.ndarray | None = None
    """The targets without noise, where they are known. Of classes: each one's probability."""

    def __getitem__(self, rows: int | slice | np.ndarray) -> Rows:
        return Rows(self.x[rows], self.y[rows], None if self.f is None else self.f[rows])


@dataclass(frozen=True)
class Sample:
    """One draw. A smaller sample's training rows are a prefix of a larger one's."""

    train: Rows
    test: Rows
    common: Rows
    """At most COMMON_ROWS rows that are the same in every draw, and in no training set."""
    test_part: np.ndarray | None = None
    """For a table, which of its TEST_PARTS fixed parts each test row belongs to."""
    train_part: np.ndarray | None = None
    """The same for each training row."""
    train_row_number: np.ndarray | None = None
    """For a table, the line or row of its file that each training row came from."""
    common_row_number: np.ndarray | None = None


class Population(Protocol):
    """It may also have `cuts`: the values at which a numeric target passes into the next class."""

    @property
    def classes(self) -> tuple[str, ...]:
        """Their names; none in regression."""

    @property
    def noise_sd(self) -> float | None:
        """The standard deviation of the targets' noise, where it is known."""

    @property
    def target_variance(self) -> float:
        """Of several targets, the mean of their variances; of classes, of their indicators'."""

    def sample(self, draw: int, n: int, test_size: int) -> Sample: ...
