"""Models that need no training loop. Each kind names its function here as `fitted_by`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from redescent.config import models
from redescent.config.training import Training
from redescent.errors import InputError
from redescent.models import linear
from redescent.models.svd import EPSILON
from redescent.runtime.imports import locate

Features = Callable[[np.ndarray], np.ndarray]
Solver = Callable[[np.ndarray, np.ndarray], linear.Coefficients]


@dataclass(frozen=True)
class Fit:
    predict: Callable[[np.ndarray], np.ndarray]
    """From inputs to predictions of shape (rows, epochs). Only gradient descent has several."""
    n_parameters: int
    degrees_of_freedom: float = np.nan
    effective_parameters: Callable[[np.ndarray], float] = lambda x: np.nan
    """n times the mean squared norm of the smoother's weights at x (Curth et al., 2023)."""


@dataclass(frozen=True)
class Problem:
    x: np.ndarray
    y: np.ndarray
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
    return Fit(lambda at: np.full((len(at), 1), problem.y.mean()), 1, 1.0, lambda at: 1.0)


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
    return _on_features(model, problem, _random_layer(model, problem.x.shape[1], problem.key))


def _on_inputs(model: models.OnInputs, problem: Problem, solve: Solver, intercept: bool) -> Fit:
    return _linear_fit(problem, lambda x: x[:, : model.size], solve, intercept)


def _on_features(model: models.OnFeatures, problem: Problem, features: Features) -> Fit:
    solver = linear.lasso if model.lasso else linear.ridge
    solve = partial(solver, penalty=model.lasso or model.ridge)
    return _linear_fit(problem, features, solve, model.intercept)


def _linear_fit(problem: Problem, features: Features, solve: Solver, intercept: bool) -> Fit:
    design, y, intercept = features(problem.x), problem.y, intercept or problem.centred
    if not np.abs(design).max() < 1e150:  # its square must be finite too
        raise InputError("a linear model's features overflow; lower its degree, or standardise")
    centre, level = (design.mean(0), y.mean()) if intercept else (0.0, 0.0)
    shifted = design - centre
    if intercept:  # of a constant feature, only rounding is left
        shifted[:, np.ptp(design, axis=0) <= 64 * EPSILON * np.abs(centre)] = 0
    solution = solve(shifted, y - level)

    def effective_parameters(at: np.ndarray) -> float:
        squares = np.square((features(at) - centre) @ solution.smoother).sum(1)
        return len(y) * squares.mean() + intercept

    return Fit(
        lambda at: (features(at) - centre) @ solution.weights + level,
        design.shape[1] + intercept,
        solution.degrees_of_freedom + intercept,
        effective_parameters,
    )


def _random_layer(model: models.RandomFeatures, inputs: int, key: int) -> Features:
    """Scaled by 1/√width, so that a penalty means the same at every width."""
    width = model.features[0]
    normals = np.random.default_rng(key).standard_normal((width, inputs + 2))
    weights = normals[:, :inputs].T * model.scale / np.sqrt(inputs)
    if model.activation == "relu":
        return lambda x: np.maximum(x @ weights + normals[:, -1], 0) * np.sqrt(2 / width)
    phase = np.arctan2(normals[:, -1], normals[:, -2])  # uniform on the circle
    return lambda x: np.cos(x @ weights + phase) * np.sqrt(2 / width)


def forest(model: models.Forest, problem: Problem) -> Fit:
    """No bootstrap, so that every full tree interpolates. Random split features tell them apart."""
    from sklearn.ensemble import RandomForestRegressor

    leaves, x, y = model.leaves[0], problem.x, problem.y
    (origin, unit), (level, scale) = _tree_units(x), _tree_units(y[:, None])
    trees = RandomForestRegressor(
        n_estimators=max(1, round(leaves / len(y))),
        max_leaf_nodes=leaves if 1 < leaves < len(y) else None,
        min_samples_split=2 if leaves > 1 else len(y) + 1,
        max_features="sqrt",
        bootstrap=False,
        random_state=problem.key % 2**32,
    ).fit((x - origin) / unit, (y - level) / scale)
    return Fit(lambda at: trees.predict((at - origin) / unit)[:, None] * scale + level, leaves)


def _tree_units(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An origin and a unit for each column: 0 and 1, unless a tree could not resolve it.

    scikit-learn's trees read single precision, and take values within 1e-7 for equal.
    """
    middle = np.quantile(columns, 0.5, axis=0, method="lower")
    distances = np.abs(columns - middle).T
    spread = np.array([np.median(away[away > 0]) if away.any() else 1 for away in distances])
    awkward = (spread < 1e-4 * np.maximum(1, np.abs(middle))) | (spread > 1e20)
    return np.where(awkward, middle, 0), np.where(awkward, spread, 1)


def regressor(model: models.Regressor, problem: Problem) -> Fit:
    from sklearn.exceptions import ConvergenceWarning

    x, y, own = problem.x, problem.y, locate(model.path)(**model.keywords)
    random_states = [name for name in own.get_params() if name.endswith("random_state")]
    own.set_params(**dict.fromkeys(random_states, problem.key % 2**32))
    failure = f"{model.path} {model.keywords} fails on {len(y)} rows"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        try:
            own.fit(x, y).predict(x[:1])
        except ValueError as error:  # such as more neighbours than rows
            raise InputError(f"{failure}: {error}") from error
    for warning in caught:
        if not issubclass(warning.category, ConvergenceWarning):
            warnings.warn(warning.message, stacklevel=1)
        elif model.must_converge:
            raise InputError(
                f"{failure}: {' '.join(str(warning.message).split())} Change its `arguments`, such"
                " as `max_iter`, or set `must_converge: false` if it is meant to stop early."
            )
    count = model.size if isinstance(model.size, int) else 0  # a real size counts nothing
    return Fit(lambda at: np.reshape(own.predict(at), (len(at), 1)), count)
