"""The models that need no training loop, and the union of all kinds."""

from typing import Annotated, Literal

from pydantic import Field

from redescent.config.base import (
    NonNegative,
    Positive,
)
from redescent.config.model_kind import Imported, Kind
from redescent.config.networks import Mlp, Module, Skip
from redescent.config.sweeps import (
    Ascending,
    Degree,
    Size,
    Sweepable,
)
from redescent.config.training import SINGLE_PRECISION, Training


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


class Logistic(OnInputs):
    """Logistic regression, multinomial for more than two classes."""

    knows_df = False
    tasks = ("classification",)
    fitted_by = "redescent.models.logistic:logistic"
    costed_by = "redescent.plan.cost:logistic"
    kind: Literal["logistic"]
    penalty: Sweepable[Positive | None] = None
    """λ in the summed cross-entropy + λ‖w‖²/2, which is 1 over scikit-learn's `C`. Without it, λ is
    chosen by five-fold cross-validation. A list is a sweep."""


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
    costed_by = "redescent.plan.cost:random_features"
    kind: Literal["random_features"]
    features: Ascending[Size]
    """The layer's width. A narrower layer is a part of a wider one."""
    activation: Literal["relu", "tanh", "gelu", "linear", "fourier"] = "relu"
    """What each unit applies. `fourier` is the cosine."""
    bias: bool = True
    """Add a standard normal number to each unit's input or, for `fourier`, a random phase."""
    scale: Sweepable[Annotated[Positive, SINGLE_PRECISION]] = 1.0
    """The random weights' SD, times the root of the number of inputs. A list is a sweep."""

    @property
    def nests(self) -> bool:
        return not self.lasso


class Forest(Kind):
    """One tree up to a leaf per row; past that, the mean of more such trees (Belkin et al.)."""

    trained = reads_training = deterministic = knows_df = False
    size_key = "leaves"
    costed_by = "redescent.plan.cost:forest"
    fitted_by = "redescent.models.forest:forest"
    kind: Literal["forest"]
    leaves: Ascending[Size]
    """Leaves in all trees together."""


class GradientDescent(OnInputs):
    """A linear model without intercept, by full-batch gradient descent from zero, in closed form.

    Of `training` it reads `epochs` and `learning_rate`. Its loss is the squared error.
    """

    reads_training = True
    knows_df = False
    fitted_by = "redescent.models.classical:gradient_descent"
    kind: Literal["gradient_descent"]

    def fault(self, features: int, training: Training | None, n: int) -> str:
        assert training is not None
        if training.loss == "cross_entropy":
            return "its closed form needs `training: {loss: squared_error}`"
        if training.schedule != "constant":
            return "its closed form needs `training: {schedule: constant}`"
        if training.optimizer == "adamw":
            return "its closed form takes plain steps, not those of `optimizer: adamw`"
        return super().fault(features, training, n)


class Mean(Linear):
    """A baseline: the training targets' mean, or the classes' shares and so the majority class."""

    size_key = ""
    fitted_by = "redescent.models.classical:mean"
    kind: Literal["mean"]


class Regressor(Imported):
    """Any scikit-learn regressor or classifier. Its `random_state` is set for each run."""

    trained = reads_training = deterministic = knows_df = False
    fitted_by = "redescent.models.estimator:estimator"
    costed_by = "redescent.plan.cost:regressor"
    kind: Literal["sklearn"]
    must_converge: bool = True
    """Refuse a fit that warns that it did not converge."""


Trained = Mlp | Skip | Module
Solved = (
    LeastSquares
    | Ridge
    | Lasso
    | Logistic
    | Polynomial
    | RandomFeatures
    | Forest
    | GradientDescent
    | Mean
    | Regressor
)
Model = Annotated[Trained | Solved, Field(discriminator="kind")]
