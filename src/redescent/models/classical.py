"""Models that need no training loop. Each kind names its function here as `fitted_by`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.special import ndtr

from redescent.config import models
from redescent.config.training import Training
from redescent.errors import InputError
from redescent.models import linear
from redescent.models.svd import EPSILON
from redescent.runtime.imports import locate

Features = Callable[[np.ndarray], np.ndarray]
"""From inputs to a new array."""
Solver = Callable[[np.ndarray, np.ndarray], linear.Coefficients]
ACTIVATIONS: dict[str, tuple[Features, int]] = {
    "relu": (lambda z: np.maximum(z, 0, out=z), 2),
    "gelu": (lambda z: np.multiply(z, ndtr(z), out=z), 2),
    "fourier": (lambda z: np.cos(z, out=z), 2),
    "tanh": (lambda z: np.tanh(z, out=z), 1),
    "linear": (np.asarray, 1),
}
"""Each works in place, and has a gain: 2 for those that lose about half of their mean square."""


@dataclass(frozen=True)
class Fit:
    predict: Callable[[np.ndarray], np.ndarray]
    """From inputs to predictions of shape (rows, fits) or (rows, outputs, fits).

    The fits are gradient descent's epochs, or a nested sweep's sizes, of which each has its counts.
    """
    n_parameters: int | np.ndarray
    degrees_of_freedom: float | np.ndarray = np.nan
    effective_parameters: Callable[[np.ndarray], float | np.ndarray] = lambda x: np.nan
    """n times the mean squared norm of the smoother's weights at x (Curth et al., 2023)."""


@dataclass(frozen=True)
class Problem:
    x: np.ndarray
    y: np.ndarray
    """Of shape (rows,) or (rows, outputs)."""
    key: int
    training: Training | None = None
    epochs: np.ndarray | None = None
    centred: bool = False
    """The targets have lost their mean, which fits a constant."""
    classes: bool = False
    """The targets are one-hot labels, and a fit predicts a score for each class."""


def fit(model: models.Solved, *fields: Any, **named: Any) -> Fit:
    """Takes the fields of a `Problem`."""
    return locate(model.fitted_by)(model, Problem(*fields, **named))


def mean(model: models.Mean, problem: Problem) -> Fit:
    level = problem.y.mean(0)[..., None]
    return Fit(lambda at: np.full((len(at), *level.shape), level), level.size, 1.0, lambda at: 1.0)


def least_squares(model: models.LeastSquares, problem: Problem) -> Fit:
    return _on_inputs(model, problem, partial(linear.ridge, penalty=0.0), model.intercept)


def ridge(model: models.Ridge, problem: Problem) -> Fit:
    def solve(x: np.ndarray, y: np.ndarray) -> linear.Coefficients:
        intercept = model.intercept or problem.centred
        return linear.ridge(x, y, model.penalty or linear.best_ridge_penalty(x, y, intercept))

    return _on_inputs(model, problem, solve, model.intercept)


def lasso(model: models.Lasso, problem: Problem) -> Fit:
    return _on_inputs(model, problem, partial(linear.lasso, penalty=model.penalty), model.intercept)


def gradient_descent(model: models.GradientDescent, problem: Problem) -> Fit:
    assert problem.training is not None
    assert problem.epochs is not None
    rate, steps = problem.training.learning_rate, problem.epochs
    solve = partial(linear.gradient_descent, rate=rate, steps=steps)
    return _on_inputs(model, problem, solve, intercept=False)


def polynomial(model: models.Polynomial, problem: Problem) -> Fit:
    inputs, degrees = range(problem.x.shape[1]), range(1, model.degree[0] + 1)
    terms = [list(t) for d in degrees for t in combinations_with_replacement(inputs, d)]

    def monomials(x: np.ndarray) -> np.ndarray:
        # A value at its column's mean is zero. Left as rounding error, it could make up a feature.
        x = np.where(np.abs(x) <= 64 * EPSILON * np.abs(x).max(0), 0, x)
        return np.stack([x[:, term].prod(1) for term in terms], 1)

    return _on_features(model, problem, monomials)


def random_features(model: models.RandomFeatures, problem: Problem) -> Fit:
    layer = _random_layer(model, problem.x.shape[1], problem.key)
    if len(widths := model.features) == 1:
        return _on_features(model, problem, layer)
    # A narrower layer's own features would be larger, which is the same as a smaller penalty.
    penalties = {width: model.ridge * width / widths[-1] for width in widths}
    solve = partial(linear.nested_ridge, penalties=penalties)
    return _linear_fit(problem, layer, solve, model.intercept, np.array(widths))


def _on_inputs(model: models.OnInputs, problem: Problem, solve: Solver, intercept: bool) -> Fit:
    return _linear_fit(problem, lambda x: x[:, : model.size].astype(float), solve, intercept)


def _on_features(model: models.OnFeatures, problem: Problem, features: Features) -> Fit:
    solver = linear.lasso if model.lasso else linear.ridge
    solve = partial(solver, penalty=model.lasso or model.ridge)
    return _linear_fit(problem, features, solve, model.intercept)


def centre_columns(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns less their means, and those means."""
    centre = x.mean(0)
    shifted = x - centre
    shifted[:, np.ptp(x, axis=0) <= 64 * EPSILON * np.abs(centre)] = 0  # only rounding is left
    return shifted, centre


def _linear_fit(
    problem: Problem,
    features: Features,
    solve: Solver,
    intercept: bool,
    widths: np.ndarray | None = None,
) -> Fit:
    design, y, intercept = features(problem.x), problem.y, intercept or problem.centred
    if not -1e150 < design.min() <= design.max() < 1e150:  # its square must be finite too
        raise InputError("a linear model's features overflow; lower its degree, or standardise")
    shifted, centre = centre_columns(design) if intercept else (design, np.zeros(()))
    level = y.mean(0) if intercept else np.zeros(())
    solution = solve(shifted, y - level)

    latest = [problem.x.copy(), shifted]

    def centred(at: np.ndarray) -> np.ndarray:
        """The training rows and the common rows are each asked for twice in a row."""
        if not np.array_equal(at, latest[0]):
            latest[:] = at.copy(), np.subtract(made := features(at), centre, out=made)
        return latest[1]

    return Fit(
        lambda at: np.tensordot(centred(at), solution.weights, 1) + level[..., None],
        ((design.shape[1] if widths is None else widths) + intercept) * y[0].size,
        solution.degrees_of_freedom + intercept,
        lambda at: len(y) * solution.sensitivity(centred(at)) + intercept,
    )


def _random_layer(model: models.RandomFeatures, inputs: int, key: int) -> Features:
    """Scaled by 1/√width, so that a penalty means the same at every width."""
    width, (activation, gain) = model.features[-1], ACTIVATIONS[model.activation]
    normals = np.random.default_rng(key).standard_normal((width, inputs + 2))
    weights, biases = normals[:, :inputs].T * model.scale / np.sqrt(inputs), normals[:, -1]
    if model.activation == "fourier":
        biases = np.arctan2(biases, normals[:, -2])  # uniform on the circle
    layer = np.vstack([weights, model.bias * biases])

    def features(x: np.ndarray) -> np.ndarray:
        units = activation(np.column_stack([x, np.ones(len(x))]) @ layer)
        units *= np.sqrt(gain / width)
        return units

    return features
