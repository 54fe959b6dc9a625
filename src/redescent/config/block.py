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
    keeps_predictions: bool = True
    keeps_state: bool = False
    """Its networks' last weights and moments, from which more epochs can go on."""

    @property
    def runs(self) -> list[tuple[int, int]]:
        return [(draw, init) for draw in range(*self.draws) for init in range(*self.inits)]

    @property
    def gives_logits(self) -> bool:
        loss = self.training.loss if self.training else None
        return self.model.trained and loss == "cross_entropy"

    def with_epochs(self, epochs: int) -> Block:
        assert self.training is not None
        training = self.training.model_copy(update={"epochs": epochs})
        return self.model_copy(update={"training": training})
