"""The kinds of model that have a training loop."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from redescent.config.base import Positive
from redescent.config.model_kind import Imported, Kind
from redescent.config.sweeps import MOST_LAYERS, Ascending, Depth, Size, Sweepable
from redescent.config.training import SINGLE_PRECISION, Training


class Neural(Kind):
    trained = reads_training = True
    deterministic = knows_df = False
    fusable: ClassVar[bool]
    """The fused engine can train it."""


class Network(Neural):
    size_key, fusable = "width", True
    fitted_by = "redescent.engines.torch.network:built_in"
    costed_by = "redescent.plan.cost:network"
    hidden: Annotated[list[Size], Field(max_length=MOST_LAYERS)] | None = None
    """The hidden layers' widths. Give this, or `width` and `depth`."""
    width: Ascending[Size] | None = None
    """The width of every hidden layer."""
    depth: Sweepable[Depth] = 1
    """The number of hidden layers of that `width`. A list is a sweep."""
    init_std: Annotated[Positive, SINGLE_PRECISION] | None = None
    """The SD of the initial weights. Without it their variance is 1 / fan-in."""
    batch_norm: bool = False
    """Normalise before each ReLU."""

    def _check(self) -> None:
        if (self.hidden is None) == (self.width is None) or (self.width is None and self.depth > 1):
            raise ValueError("give either `hidden`, or `width` and `depth`")

    def fault(self, features: int, training: Training | None, n: int) -> str:
        if self.batch_norm and training and training.rows_per_batch(n) < 2:
            return "batch norm needs at least 2 rows in a batch"
        return ""

    @property
    def widths(self) -> list[int]:
        return self.width[:1] * self.depth if self.width else list(self.hidden or [])


class Mlp(Network):
    """A plain ReLU network. `hidden: []` is a linear model."""

    kind: Literal["mlp"]


class Skip(Network):
    """The thesis's network: skipping blocks over the hidden layers and a layer of 5, then 2, 1."""

    kind: Literal["skip"]
    batch_norm: bool = True
    """Normalise before each ReLU."""

    def _check(self) -> None:
        super()._check()
        if len(self.widths) % 2 == 0:
            raise ValueError("skipping blocks need an odd number of hidden layers")


class Module(Imported, Neural):
    """Your own `nn.Module`. It is called with the number of inputs first, and has one output."""

    fusable = False
    fitted_by = "redescent.engines.torch.network:own"
    costed_by = "redescent.plan.cost:module"
    kind: Literal["module"]
