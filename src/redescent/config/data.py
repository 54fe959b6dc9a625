"""The kinds of data."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from redescent.config.base import (
    Arguments,
    Count,
    ImportPath,
    Labelled,
    NonNegative,
    Number,
    Positive,
    Whole,
)
from redescent.config.table import Table

Standardise = Literal["none", "inputs", "both"]


class Noisy(Labelled):
    identity: ClassVar[tuple[str, ...]]
    """The settings that choose a seed's random rows. Adding one would change every draw."""
    snr: Positive | None = None
    """Signal to noise: SD(f) / σ. Give this or `noise_sd`."""
    noise_sd: NonNegative | None = None
    """σ, the SD of the targets' Gaussian noise."""
    standardise: Standardise = "inputs"
    """What is scaled to mean 0 and SD 1 on the training rows. Errors keep the target's unit."""

    @model_validator(mode="after")
    def _one_noise(self) -> Self:
        if (self.snr is None) == (self.noise_sd is None):
            raise ValueError("give either `snr` or `noise_sd`")
        return self

    def sigma(self, signal_sd: float) -> float:
        return signal_sd / self.snr if self.snr else self.noise_sd or 0.0


class Trig(Noisy):
    """The thesis's function, k(sin ωx₁x₃ + cos ωx₁x₂x₄ + sin ωx₂x₃x₅) with ω = c − k."""

    identity = "kind", "c", "k", "a", "variables"
    kind: Literal["trig"]
    c: Number
    """With `k`, sets the frequency."""
    k: Number
    """The amplitude."""
    a: Positive
    """Inputs are uniform on [−a, a]."""
    variables: Literal[3, 5] = 5
    """With 3, the last two inputs are fixed at 1."""

    @property
    def features(self) -> int:
        return 5


class Gaussian(Noisy):
    """Standard normal inputs, and a linear target with equal coefficients of norm 1."""

    identity = "kind", "features", "weak_features", "weak_scale"
    kind: Literal["gaussian"]
    features: Count
    """The number of inputs."""
    weak_features: Whole = 0
    """So many of the last inputs are shown to the model times `weak_scale`."""
    weak_scale: Positive = 0.01
    """See `weak_features`."""
    standardise: Standardise = "none"
    """What is scaled on the training rows. The closed forms hold only for `none`."""

    @model_validator(mode="after")
    def _enough_features(self) -> Self:
        if self.weak_features > self.features:
            raise ValueError("`weak_features` is more than `features`")
        return self


class Friedman(Noisy):
    """Friedman's first function, of five inputs uniform on [0, 1]."""

    identity = "kind", "features"
    kind: Literal["friedman"]
    features: Annotated[Count, Field(ge=5)] = 10
    """The number of inputs. Those after the fifth are irrelevant."""
    standardise: Standardise = "both"
    """What is scaled to mean 0 and SD 1 on the training rows. Errors keep the target's unit."""


class Function(Noisy):
    """Your own target function, from an array of shape (rows, features) to one value a row."""

    identity = "kind", "arguments", "features", "a"
    kind: Literal["function"]
    path: ImportPath
    """The function, as `module:name`."""
    arguments: Arguments = Field(default_factory=dict)
    """Its keyword arguments."""
    features: Count
    """The number of inputs."""
    a: Positive = 1.0
    """Inputs are uniform on [−a, a]."""
    standardise: Standardise = "both"
    """What is scaled to mean 0 and SD 1 on the training rows. Errors keep the target's unit."""


Simulated = Trig | Gaussian | Friedman | Function
Data = Annotated[Simulated | Table, Field(discriminator="kind")]


def knows_noise(data: Simulated | Table) -> bool:
    """Whether σ is known, and above zero."""
    if isinstance(data, Table):
        return data.noise_sd is not None and data.noise_sd + data.label_noise > 0
    return data.noise_sd != 0
