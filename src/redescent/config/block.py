"""A block: the runs that one job trains, and all that their results depend on."""

from typing import Literal

from redescent.config.base import Settings
from redescent.config.data import Data
from redescent.config.models import Model
from redescent.config.training import Training

Sampling = Literal["independent", "shared", "perturbed"]


class Block(Settings):
    seed: int
    data: Data
    model: Model
    training: Training | None
    n: int
    test_size: int
    draws: tuple[int, int]
    """The first, and one past the last."""
    inits: tuple[int, int]
    sampling: Sampling = "independent"
    device: Literal["cpu", "cuda"] = "cpu"

    @property
    def runs(self) -> list[tuple[int, int]]:
        return [(draw, init) for draw in range(*self.draws) for init in range(*self.inits)]
