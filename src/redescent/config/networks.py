"""The kinds of model that have a training loop."""

from typing import Annotated, Literal

from pydantic import Field

from redescent.config.base import NonNegative, Positive
from redescent.config.model_kind import Imported, Kind
from redescent.config.sweeps import MOST_LAYERS, Ascending, Depth, Size, Sweepable
from redescent.config.training import SINGLE_PRECISION, Training


class Neural(Kind):
    trained = reads_training = True
    deterministic = knows_df = False


class Network(Neural):
    size_key = "width"
    fitted_by = "redescent.engines.torch.network:built_in"
    costed_by = "redescent.plan.cost:network"
    hidden: Annotated[list[Size], Field(max_length=MOST_LAYERS)] | None = None
    """The hidden layers' widths. Give this, or `width` and `depth`."""
    width: Ascending[Size] | None = None
    """The width of every hidden layer."""
    depth: Sweepable[Depth] = 1
    """The number of hidden layers of that `width`. A list is a sweep."""
    activation: Literal["relu", "tanh", "gelu", "linear"] = "relu"
    """What follows each hidden layer. `gelu` is the exact one, as in PyTorch."""
    bias: bool = True
    """Each linear layer adds a constant."""
    init: Literal["normal", "pytorch"] = "normal"
    """Normal weights and zero biases or, as in `nn.Linear`, both uniform within ±1 / √fan-in."""
    init_scale: Annotated[NonNegative, SINGLE_PRECISION] = 1.0
    """The SD of normal initial weights, times the root of their fan-in."""
    init_std: Annotated[Positive, SINGLE_PRECISION] | None = None
    """One SD for the normal initial weights of all layers, in place of `init_scale`."""
    batch_norm: bool = False
    """Normalise before each activation."""

    def _check(self) -> None:
        if (self.hidden is None) == (self.width is None) or (self.width is None and self.depth > 1):
            raise ValueError("give either `hidden`, or `width` and `depth`")
        scales = (self.init == "pytorch") + (self.init_scale != 1) + (self.init_std is not None)
        if scales > 1:
            raise ValueError("give only one of `init: pytorch`, `init_scale` and `init_std`")
        if self.widths and not self.init_scale:
            raise ValueError("hidden layers never leave zero; give an `init_scale` above it")
        if not self.widths and self.activation not in ("relu", "linear"):
            raise ValueError("`activation` needs a hidden layer")

    def fault(self, features: int, training: Training | None, n: int) -> str:
        if self.batch_norm and training and training.rows_per_batch(n) < 2:
            return "batch norm needs at least 2 rows in a batch"
        return ""

    @property
    def widths(self) -> list[int]:
        return self.width[:1] * self.depth if self.width else list(self.hidden or [])


class Mlp(Network):
    """A plain network. `hidden: []` is a linear model."""

    kind: Literal["mlp"]


class Skip(Network):
    """The thesis's network: skipping blocks over the hidden layers and a layer of 5, then 2, 1."""

    kind: Literal["skip"]
    batch_norm: bool = True
    """Normalise before each activation."""

    def _check(self) -> None:
        super()._check()
        if len(self.widths) % 2 == 0:
            raise ValueError("skipping blocks need an odd number of hidden layers")


class Module(Imported, Neural):
    """Your own `nn.Module`. It is called with the number of inputs first; see docs/networks.md."""

    fitted_by = "redescent.engines.torch.network:own"
    costed_by = "redescent.plan.cost:module"
    kind: Literal["module"]
