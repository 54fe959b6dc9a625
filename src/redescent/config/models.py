"""The kinds of model. A list in a model's size key is a sweep."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from redescent.config.base import (
    Arguments,
    Count,
    ImportPath,
    NonNegative,
    Positive,
    Settings,
    Several,
)
from redescent.config.training import SINGLE_PRECISION

# Far past what can be trained, and small enough that a model's cost is quick to work out.
MOST_LAYERS = HIGHEST_DEGREE = 1000
Size = Annotated[Count, Field(le=10**12)]
Degree = Annotated[Count, Field(le=HIGHEST_DEGREE)]
Sizes = Annotated[Several[Size], Field(min_length=1), AfterValidator(sorted)]
Degrees = Annotated[Several[Degree], Field(min_length=1), AfterValidator(sorted)]


class Sized(Settings):
    size_key: ClassVar[str]

    @property
    def size(self) -> int | None:
        """The size of a model that is not a sweep."""
        sizes = getattr(self, self.size_key, None)
        return sizes[0] if sizes else None

    def members(self) -> list[Self]:
        """One model for each size."""
        sizes = getattr(self, self.size_key, None) or []
        return [self.model_copy(update={self.size_key: [size]}) for size in sizes] or [self]


class Network(Sized):
    size_key = "width"
    hidden: Annotated[list[Size], Field(max_length=MOST_LAYERS)] | None = None
    """The hidden layers' widths. Give this, or `width` and `depth`."""
    width: Sizes | None = None
    """The width of every hidden layer."""
    depth: Annotated[Count, Field(le=MOST_LAYERS)] = 1
    """The number of hidden layers of that `width`."""
    init_std: Annotated[Positive, SINGLE_PRECISION] | None = None
    """The SD of the initial weights. Without it their variance is 1 / fan-in."""
    batch_norm: bool = False
    """Normalise before each ReLU."""

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if (self.hidden is None) == (self.width is None) or (self.width is None and self.depth > 1):
            raise ValueError("give either `hidden`, or `width` and `depth`")
        return self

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

    @model_validator(mode="after")
    def _whole_blocks(self) -> Self:
        if len(self.widths) % 2 == 0:
            raise ValueError("skipping blocks need an odd number of hidden layers")
        return self


class Linear(Sized):
    size_key = "features"
    intercept: bool = True
    """Fit an unpenalised constant."""


class OnInputs(Linear):
    features: Sizes | None = None
    """Use only the first so many inputs."""


class LeastSquares(OnInputs):
    """Least squares, of minimum norm where many fits are exact."""

    kind: Literal["least_squares"]


class Ridge(OnInputs):
    """Ridge regression."""

    kind: Literal["ridge"]
    penalty: Positive | None = None
    """λ in ‖y − Xw‖² + λ‖w‖². Without it, λ is chosen by leave-one-out cross-validation."""


class Lasso(OnInputs):
    """The lasso."""

    kind: Literal["lasso"]
    penalty: Positive
    """C in MSE + C‖w‖₁, which is twice scikit-learn's `alpha`."""


class OnFeatures(Linear):
    ridge: NonNegative = 0.0
    """The penalty of `kind: ridge`, on the features' coefficients."""
    lasso: NonNegative = 0.0
    """The penalty of `kind: lasso`, on the features' coefficients."""

    @model_validator(mode="after")
    def _one_penalty(self) -> Self:
        if self.ridge and self.lasso:
            raise ValueError("give `ridge` or `lasso`, not both")
        return self


class Polynomial(OnFeatures):
    """Minimum-norm least squares on all monomials of the inputs."""

    size_key = "degree"
    kind: Literal["polynomial"]
    degree: Degrees
    """The highest total degree."""


class RandomFeatures(OnFeatures):
    """Minimum-norm least squares on a fixed random layer. Each init has its own."""

    kind: Literal["random_features"]
    features: Sizes
    """The layer's width. A narrower layer is a part of a wider one."""
    activation: Literal["relu", "fourier"] = "relu"
    """ReLU units, or cosines with a random phase."""
    scale: Annotated[Positive, SINGLE_PRECISION] = 1.0
    """The random weights' SD, times the root of the number of inputs."""


class Forest(Sized):
    """One tree up to a leaf per row; past that, the mean of more such trees (Belkin et al.)."""

    size_key = "leaves"
    kind: Literal["forest"]
    leaves: Sizes
    """Leaves in all trees together."""


class GradientDescent(Sized):
    """A linear model without intercept, by full-batch gradient descent from zero, in closed form.

    Of `training` it reads `epochs` and `learning_rate`.
    """

    size_key = "features"
    kind: Literal["gradient_descent"]
    features: Sizes | None = None
    """Use only the first so many inputs."""


class Mean(Sized):
    """The training targets' mean, as a baseline."""

    size_key = ""
    kind: Literal["mean"]


class Imported(Sized):
    size_key = "sizes"
    path: ImportPath
    """The class or function that makes the model, as `module:name`."""
    arguments: Arguments = Field(default_factory=dict)
    """Its keyword arguments."""
    size_argument: str | None = None
    """The keyword argument that takes each of `sizes`."""
    sizes: Sizes | None = None
    """The sizes to sweep."""

    @model_validator(mode="after")
    def _sizes_are_passed(self) -> Self:
        if (self.size_argument is None) != (self.sizes is None):
            raise ValueError("`size_argument` and `sizes` go together")
        return self

    @property
    def keywords(self) -> dict[str, Any]:
        return self.arguments | ({self.size_argument: self.size} if self.size_argument else {})


class Module(Imported):
    """Your own `nn.Module`. It is called with the number of inputs first, and has one output."""

    kind: Literal["module"]


class Regressor(Imported):
    """Any scikit-learn regressor. Its `random_state` is set for each run."""

    kind: Literal["sklearn"]
    must_converge: bool = True
    """Refuse a fit that warns that it did not converge."""


Trained = Mlp | Skip | Module
Solved = (
    LeastSquares
    | Ridge
    | Lasso
    | Polynomial
    | RandomFeatures
    | Forest
    | GradientDescent
    | Mean
    | Regressor
)
Model = Annotated[Trained | Solved, Field(discriminator="kind")]
