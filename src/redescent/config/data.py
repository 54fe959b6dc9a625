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


Classes = Annotated[Count, Field(ge=2, le=1000)]
Outputs = Annotated[Count, Field(le=1000)]


class Generated(Labelled):
    """Data that can give any number of new rows."""

    identity: ClassVar[tuple[str, ...]]
    """The settings that choose a seed's random rows. Adding one would change every draw."""
    label_flips: Annotated[Number, Field(ge=0, le=1)] = 0.0
    """The share of training labels that are redrawn at random, from all classes alike."""

    @property
    def classifies(self) -> bool:
        """Whether models learn classes, and not numbers."""
        return class_count(self) > 0

    @property
    def n_outputs(self) -> int:
        return class_count(self) if self.classifies else getattr(self, "outputs", 1)

    @model_validator(mode="after")
    def _one_task(self) -> Self:
        if self.label_flips and not self.classifies:
            raise ValueError("`label_flips` needs `classes` to train on")
        if class_count(self) and getattr(self, "outputs", 1) > 1:
            raise ValueError("give `classes` or `outputs`, not both")
        return self


class Noisy(Generated):
    """A known function of the inputs, plus Gaussian noise."""

    snr: Positive | None = None
    """Signal to noise: SD(f) / σ. Give this or `noise_sd`."""
    noise_sd: NonNegative | None = None
    """σ, the SD of the targets' Gaussian noise."""
    standardise: Standardise = "inputs"
    """What is scaled to mean 0 and SD 1 on the training rows. Errors keep the target's unit."""

    classes: Classes | None = None
    """Cut the noisy target at its quantiles, into so many equally common classes."""
    train_on: Literal["classes", "number"] = "classes"
    """With `number`, models still regress on the target, and `classes` only gives an error rate."""

    @property
    def classifies(self) -> bool:
        return self.classes is not None and self.train_on == "classes"

    @model_validator(mode="after")
    def _one_noise(self) -> Self:
        if (self.snr is None) == (self.noise_sd is None):
            raise ValueError("give either `snr` or `noise_sd`")
        if self.train_on == "number" and self.classes is None:
            raise ValueError("`train_on` needs `classes`")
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
    outputs: Outputs = 1
    """With several, the function returns shape (rows, outputs). Each gets noise of its own."""
    a: Positive = 1.0
    """Inputs are uniform on [−a, a]."""
    standardise: Standardise = "both"
    """What is scaled to mean 0 and SD 1 on the training rows. Errors keep the target's unit."""


class Sampler(Generated):
    """Your own function `(random, rows) -> (inputs, targets)`. `random` is a NumPy generator."""

    identity = "kind", "arguments", "features"
    kind: Literal["sampler"]
    path: ImportPath
    """The function, as `module:name`."""
    arguments: Arguments = Field(default_factory=dict)
    """Its keyword arguments."""
    features: Count
    """The number of inputs."""
    classes: Classes | None = None
    """The number of classes, if the targets are labels 0, 1, 2, …"""
    outputs: Outputs = 1
    """The number of targets in a row, if they are numbers."""
    standardise: Standardise = "both"
    """What is scaled to mean 0 and SD 1 on the training rows. Errors keep the target's unit."""


class Mnist1d(Generated):
    """Greydanus and Kobak's MNIST-1D: signals of 40 values in 10 classes, new in each draw."""

    identity = ("kind",)
    features: ClassVar[int] = 40
    classes: ClassVar[int] = 10
    path: ClassVar[str] = "redescent.data.mnist:signals"
    arguments: ClassVar[dict] = {}
    kind: Literal["mnist1d"]
    standardise: Standardise = "none"
    """What is scaled on the training rows. The signals come with mean 0 and SD 1 overall."""


Formula = Trig | Gaussian | Friedman | Function
Sampled = Sampler | Mnist1d
Simulated = Formula | Sampled
Data = Annotated[Simulated | Table, Field(discriminator="kind")]


def class_count(data: Generated) -> int:
    return getattr(data, "classes", None) or 0


def has_error_rate(data: Simulated | Table) -> bool:
    return data.classifies or (isinstance(data, Generated) and class_count(data) > 0)


def knows_noise(data: Simulated | Table) -> bool:
    """Whether the targets are numbers whose σ is known, and above zero."""
    if isinstance(data, Table):
        return data.noise_sd is not None and data.noise_sd + data.label_noise > 0
    return isinstance(data, Noisy) and data.noise_sd != 0 and not data.classifies
