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
from redescent.config.training import SINGLE_PRECISION, Training

# Far past what can be trained, and small enough that a model's cost is quick to work out.
MOST_LAYERS = HIGHEST_DEGREE = 1000
Size = Annotated[Count, Field(le=10**12)]
Degree = Annotated[Count, Field(le=HIGHEST_DEGREE)]
Sizes = Annotated[Several[Size], Field(min_length=1), AfterValidator(sorted)]
Degrees = Annotated[Several[Degree], Field(min_length=1), AfterValidator(sorted)]


class Kind(Settings):
    """What each kind of model declares. A class with a `kind` that lacks a trait fails to load."""

    trained: ClassVar[bool]
    """It has a training loop, which an engine runs."""
    reads_training: ClassVar[bool]
    """Its results depend on the study's `training`."""
    deterministic: ClassVar[bool]
    """All inits give the same fit."""
    knows_df: ClassVar[bool]
    """Its fit states its degrees of freedom, so that they need no refitting."""
    size_key: ClassVar[str]
    """The setting that is its size, if any."""
    fitted_by: ClassVar[str]
    """The function that fits it or, if it is trained, builds its `nn.Module`."""
    costed_by: ClassVar[str]
    """The function that says what a run costs. Both are text, so a dry run imports little."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        missing = sorted(trait for trait in cls.__class_vars__ if not hasattr(cls, trait))
        if missing and "kind" in cls.model_fields:
            raise TypeError(f"{cls.__name__} must declare {', '.join(missing)}")

    def fault(self, features: int, training: Training | None, n: int) -> str:
        """Why it cannot be fitted to such data, if it cannot."""
        return ""

    @property
    def size_label(self) -> str:
        return self.size_key.capitalize()

    @property
    def size(self) -> int | None:
        """The size of a model that is not a sweep."""
        sizes = getattr(self, self.size_key, None)
        return sizes[0] if sizes else None

    def members(self) -> list[Self]:
        """One model for each size."""
        sizes = getattr(self, self.size_key, None) or []
        return [self.model_copy(update={self.size_key: [size]}) for size in sizes] or [self]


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

    @model_validator(mode="after")
    def _whole_blocks(self) -> Self:
        if len(self.widths) % 2 == 0:
            raise ValueError("skipping blocks need an odd number of hidden layers")
        return self


class Linear(Kind):
    trained = reads_training = False
    deterministic = knows_df = True
    size_key = "features"
    costed_by = "redescent.plan.cost:linear"


class WithIntercept(Linear):
    intercept: bool = True
    """Fit an unpenalised constant."""


class OnInputs(Linear):
    features: Sizes | None = None
    """Use only the first so many inputs."""

    def fault(self, features: int, training: Training | None, n: int) -> str:
        return f"the data has only {features} features" if (self.size or 0) > features else ""


class LeastSquares(OnInputs, WithIntercept):
    """Least squares, of minimum norm where many fits are exact."""

    fitted_by = "redescent.models.classical:least_squares"
    kind: Literal["least_squares"]


class Ridge(OnInputs, WithIntercept):
    """Ridge regression."""

    fitted_by = "redescent.models.classical:ridge"
    kind: Literal["ridge"]
    penalty: Positive | None = None
    """λ in ‖y − Xw‖² + λ‖w‖². Without it, λ is chosen by leave-one-out cross-validation."""


class Lasso(OnInputs, WithIntercept):
    """The lasso."""

    fitted_by = "redescent.models.classical:lasso"
    kind: Literal["lasso"]
    penalty: Positive
    """C in MSE + C‖w‖₁, which is twice scikit-learn's `alpha`."""


class OnFeatures(WithIntercept):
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
    costed_by = "redescent.plan.cost:polynomial"
    fitted_by = "redescent.models.classical:polynomial"
    kind: Literal["polynomial"]
    degree: Degrees
    """The highest total degree."""


class RandomFeatures(OnFeatures):
    """Minimum-norm least squares on a fixed random layer. Each init has its own."""

    deterministic = False
    fitted_by = "redescent.models.classical:random_features"
    kind: Literal["random_features"]
    features: Sizes
    """The layer's width. A narrower layer is a part of a wider one."""
    activation: Literal["relu", "fourier"] = "relu"
    """ReLU units, or cosines with a random phase."""
    scale: Annotated[Positive, SINGLE_PRECISION] = 1.0
    """The random weights' SD, times the root of the number of inputs."""


class Forest(Kind):
    """One tree up to a leaf per row; past that, the mean of more such trees (Belkin et al.)."""

    trained = reads_training = deterministic = knows_df = False
    size_key = "leaves"
    costed_by = "redescent.plan.cost:forest"
    fitted_by = "redescent.models.classical:forest"
    kind: Literal["forest"]
    leaves: Sizes
    """Leaves in all trees together."""


class GradientDescent(OnInputs):
    """A linear model without intercept, by full-batch gradient descent from zero, in closed form.

    Of `training` it reads `epochs` and `learning_rate`.
    """

    reads_training = True
    knows_df = False
    fitted_by = "redescent.models.classical:gradient_descent"
    kind: Literal["gradient_descent"]


class Mean(Linear):
    """The training targets' mean, as a baseline."""

    size_key = ""
    fitted_by = "redescent.models.classical:mean"
    kind: Literal["mean"]


class Imported(Kind):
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
    def size_label(self) -> str:
        return (self.size_argument or "").capitalize()

    @property
    def keywords(self) -> dict[str, Any]:
        return self.arguments | ({self.size_argument: self.size} if self.size_argument else {})


class Module(Imported, Neural):
    """Your own `nn.Module`. It is called with the number of inputs first, and has one output."""

    fusable = False
    fitted_by = "redescent.engines.torch.network:own"
    costed_by = "redescent.plan.cost:module"
    kind: Literal["module"]


class Regressor(Imported):
    """Any scikit-learn regressor. Its `random_state` is set for each run."""

    trained = reads_training = deterministic = knows_df = False
    fitted_by = "redescent.models.classical:regressor"
    costed_by = "redescent.plan.cost:regressor"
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
