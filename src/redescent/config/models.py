"""The kinds of model. A list of values for one setting is a sweep."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from redescent.config.base import (
    Arguments,
    ImportPath,
    NonNegative,
    Positive,
)
from redescent.config.model_kind import Kind
from redescent.config.sweeps import (
    MOST_LAYERS,
    Ascending,
    Degree,
    Depth,
    RealSizes,
    Size,
    Sweepable,
)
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


class Linear(Kind):
    trained = reads_training = False
    deterministic = knows_df = True
    size_key = "features"
    costed_by = "redescent.plan.cost:linear"


class WithIntercept(Linear):
    intercept: bool = True
    """Fit an unpenalised constant."""


class OnInputs(Linear):
    features: Ascending[Size] | None = None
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
    penalty: Sweepable[Positive | None] = None
    """λ in ‖y − Xw‖² + λ‖w‖². Without it, λ is chosen by leave-one-out cross-validation.
    A list is a sweep."""


class Lasso(OnInputs, WithIntercept):
    """The lasso."""

    fitted_by = "redescent.models.classical:lasso"
    kind: Literal["lasso"]
    penalty: Sweepable[Positive]
    """C in MSE + C‖w‖₁, which is twice scikit-learn's `alpha`. A list is a sweep."""


class OnFeatures(WithIntercept):
    ridge: Sweepable[NonNegative] = 0.0
    """The penalty of `kind: ridge`, on the features' coefficients. A list is a sweep."""
    lasso: Sweepable[NonNegative] = 0.0
    """The penalty of `kind: lasso`, on the features' coefficients. A list is a sweep."""

    def _check(self) -> None:
        if self.ridge and self.lasso:
            raise ValueError("give `ridge` or `lasso`, not both")


class Polynomial(OnFeatures):
    """Minimum-norm least squares on all monomials of the inputs."""

    size_key = "degree"
    costed_by = "redescent.plan.cost:polynomial"
    fitted_by = "redescent.models.classical:polynomial"
    kind: Literal["polynomial"]
    degree: Ascending[Degree]
    """The highest total degree."""


class RandomFeatures(OnFeatures):
    """Minimum-norm least squares on a fixed random layer. Each init has its own."""

    deterministic = False
    fitted_by = "redescent.models.classical:random_features"
    kind: Literal["random_features"]
    features: Ascending[Size]
    """The layer's width. A narrower layer is a part of a wider one."""
    activation: Literal["relu", "fourier"] = "relu"
    """ReLU units, or cosines with a random phase."""
    scale: Sweepable[Annotated[Positive, SINGLE_PRECISION]] = 1.0
    """The random weights' SD, times the root of the number of inputs. A list is a sweep."""


class Forest(Kind):
    """One tree up to a leaf per row; past that, the mean of more such trees (Belkin et al.)."""

    trained = reads_training = deterministic = knows_df = False
    size_key = "leaves"
    costed_by = "redescent.plan.cost:forest"
    fitted_by = "redescent.models.classical:forest"
    kind: Literal["forest"]
    leaves: Ascending[Size]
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
    sizes: RealSizes | None = None
    """The values to sweep: counts, or real numbers such as a kernel's `gamma`."""

    def _check(self) -> None:
        if (self.size_argument is None) != (self.sizes is None):
            raise ValueError("`size_argument` and `sizes` go together")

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
