"""How a network is trained."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, ValidatorFunctionWrapHandler, WrapValidator

from redescent.config.base import Count, Fraction, Level, NonNegative, Positive, Settings, Several


def _fits_single_precision(value: float) -> float:
    if value > 1e18:
        raise ValueError("should be at most 1e18")
    return value


SINGLE_PRECISION = AfterValidator(_fits_single_precision)
"""Networks are trained in single precision, where the square of a larger number overflows."""
Epochs = Annotated[Count, Field(le=10**15)]  # double precision still counts so far


def _size_or_full(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValueError:
        raise ValueError("should be a whole number from 1, or full") from None


BELONGS_TO = {
    "betas": ("optimizer", ("adam", "adamw")),
    "momentum": ("optimizer", ("sgd",)),
    "milestones": ("schedule", ("steps",)),
    "gamma": ("schedule", ("steps",)),
}
"""The settings that only some choices of another setting read."""


class Training(Settings):
    epochs: Epochs = 1000
    """Passes over the training set."""
    batch_size: Annotated[Count | Literal["full"], WrapValidator(_size_or_full)] = "full"
    """Rows per step. A lone last row joins the batch before it."""
    loss: Literal["squared_error", "cross_entropy"] | None = None
    """What is minimised. Without it, cross-entropy for classes and squared error for numbers."""
    optimizer: Literal["adam", "adamw", "sgd"] = "adam"
    """As in PyTorch. `adamw` differs from `adam` only where there is a `weight_decay`."""
    learning_rate: Annotated[Positive, SINGLE_PRECISION] = 0.001
    """The step size, in the first epoch."""
    schedule: Literal["constant", "cosine", "inverse_sqrt", "steps"] = "constant"
    """How the step size changes between epochs: not at all, along half a cosine that would reach
    zero after the last epoch, as 1 / √epoch, or at `milestones`."""
    milestones: Annotated[Several[Epochs], AfterValidator(sorted)] = Field(default_factory=list)
    """With `schedule: steps`, the epochs after which the step size is multiplied by `gamma`."""
    gamma: Level = 0.1
    """The factor at each of the `milestones`."""
    betas: tuple[Fraction, Fraction] = (0.9, 0.999)
    """The decay rates of `adam` and `adamw`."""
    momentum: Fraction = 0.0
    """The momentum of `sgd`."""
    weight_decay: Annotated[NonNegative, SINGLE_PRECISION] = 0.0
    """Added to each parameter's gradient, times the parameter. `adamw` instead shrinks each
    parameter by this share of the step size."""
    gradient_penalty: Annotated[NonNegative, SINGLE_PRECISION] = 0.0
    """C of equation (6): the weight of the input gradient's mean L1 norm."""
    shuffle: Literal["rows", "batches", "none"] = "rows"
    """Each epoch has new batches, the same batches in a new order, or the same order."""
    patience: Epochs = 20
    """Early stopping would stop after so many epochs without a gain. Training itself goes on."""

    def rows_per_batch(self, n: int) -> int:
        return n if self.batch_size == "full" else min(self.batch_size, n)

    def rates(self, first: int, last: int) -> np.ndarray:
        """The step size in each of the epochs `first` to `last`, which count from 1."""
        done = np.arange(first - 1, last)
        factors: np.ndarray
        match self.schedule:
            case "constant":
                factors = np.ones(len(done))
            case "cosine":
                factors = (1 + np.cos(np.pi * done / self.epochs)) / 2
            case "inverse_sqrt":
                factors = 1 / np.sqrt(done + 1)
            case "steps":
                factors = self.gamma ** np.searchsorted(self.milestones, done, "right")
        return self.learning_rate * factors

    def fault(self) -> str:
        """What does not go together, once `extends`, ladders and sweeps have had their say."""
        for key, (choice, readers) in BELONGS_TO.items():
            given = getattr(self, key) != getattr(Training(), key)
            if given and getattr(self, choice) not in readers:
                return f"{key} belongs to " + " or ".join(f"`{choice}: {one}`" for one in readers)
        if self.schedule == "steps" and min(self.milestones, default=self.epochs) >= self.epochs:
            return "`schedule: steps` needs `milestones` before the last epoch"
        return ""


def still_read(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Another optimiser or schedule does not inherit the settings of the one it replaces."""
    unread = {
        key
        for key, (choice, readers) in BELONGS_TO.items()
        if choice in changes and changes[choice] not in readers
    }
    return {key: value for key, value in settings.items() if key not in unread}
