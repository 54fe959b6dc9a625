"""How a network is trained."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from redescent.config.base import Count, Fraction, NonNegative, Positive, Settings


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


class Training(Settings):
    epochs: Epochs = 1000
    """Passes over the training set."""
    batch_size: Annotated[Count | Literal["full"], WrapValidator(_size_or_full)] = "full"
    """Rows per step. A lone last row joins the batch before it."""
    optimizer: Literal["adam", "sgd"] = "adam"
    """As in PyTorch, with its defaults otherwise."""
    learning_rate: Annotated[Positive, SINGLE_PRECISION] = 0.001
    """The step size."""
    betas: tuple[Fraction, Fraction] = (0.9, 0.999)
    """Adam's decay rates."""
    momentum: Fraction = 0.0
    """SGD's momentum."""
    weight_decay: Annotated[NonNegative, SINGLE_PRECISION] = 0.0
    """Added to each parameter's gradient, times the parameter."""
    gradient_penalty: Annotated[NonNegative, SINGLE_PRECISION] = 0.0
    """C of equation (6): the weight of the input gradient's mean L1 norm. Needs `torch`."""
    shuffle: Literal["rows", "batches", "none"] = "rows"
    """Each epoch has new batches, the same batches in a new order, or the same order."""
    patience: Epochs = 20
    """Early stopping would stop after so many epochs without a gain. Training itself goes on."""

    @model_validator(mode="after")
    def _momentum_is_used(self) -> Self:
        if self.momentum and self.optimizer == "adam":
            raise ValueError("momentum belongs to `optimizer: sgd`; Adam's is the first of `betas`")
        return self

    def rows_per_batch(self, n: int) -> int:
        return n if self.batch_size == "full" else min(self.batch_size, n)
