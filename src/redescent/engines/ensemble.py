"""What an engine is given, and what it offers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from redescent.config.training import Training

ADAM_EPSILON = 1e-8


@dataclass(frozen=True)
class Task:
    """Runs of one model that train side by side. Every array's first axis is the run."""

    training: Training
    inputs: dict[str, np.ndarray]
    """Scaled sets of shape (runs, rows, features). The one named `train` is trained on."""
    targets: np.ndarray
    """Of shape (runs, rows) or (runs, rows, outputs), as are predictions. Classes are one-hot."""
    init_keys: list[int]
    order_keys: list[int]
    device: str = "cpu"

    @property
    def outputs(self) -> int:
        return self.targets.shape[2] if self.targets.ndim == 3 else 1


class Ensemble(Protocol):
    """It may also have a class method `preload`, which is called before a job is forked."""

    @property
    def n_parameters(self) -> int: ...

    def train(self, first: int, last: int) -> np.ndarray:
        """Train epochs `first` to `last`, and return the last one's batch loss."""

    def predict(self, inputs: str, runs: np.ndarray) -> np.ndarray:
        """The given runs' predictions on one of the task's sets, in evaluation mode."""

    def moment_norms(self) -> np.ndarray:
        """The mean Frobenius norm of the optimiser's two moments, of shape (runs, 2)."""

    def weights(self) -> np.ndarray:
        """All entries of each run's weight matrices."""

    def inactive_share(self) -> np.ndarray:
        """The share of ReLU units that are zero on every training row."""

    def tensors(self, run: int) -> dict[str, np.ndarray]:
        """A run's parameters and buffers, under the names that its `nn.Module` has for them."""

    def state(self) -> dict[str, np.ndarray]:
        """All that training has changed."""

    def restore(self, state: dict[str, np.ndarray]) -> None: ...
