"""The models without a training loop, and the gradient penalty, against other solvers."""

import numpy as np
import pytest
import torch
from pydantic import TypeAdapter
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from redescent.config.models import Model
from redescent.config.training import Training
from redescent.engines.ensemble import Task
from redescent.engines.torch.ensemble import TorchEnsemble
from redescent.models import classical, linear

RANDOM = np.random.default_rng(0)
X, AT = RANDOM.normal(size=(40, 6)), RANDOM.normal(size=(25, 6))
Y = 1 + X @ [2, -1, 0.5, 0, 0, 0] + 0.5 * RANDOM.normal(size=40)
MODELS = TypeAdapter(Model)
LASSO = linear_model.Lasso(0.2, tol=1e-12)


def model(**settings):
    return MODELS.validate_python(settings)


def fit(x=X, y=Y, **settings):
    return classical.fit(model(**settings), x, y, 0, Training(learning_rate=0.05), np.array([7]))


@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        ({"kind": "least_squares"}, linear_model.LinearRegression()),
        ({"kind": "ridge", "penalty": 3}, linear_model.Ridge(3)),
        ({"kind": "lasso", "penalty": 0.4}, LASSO),
        ({"kind": "polynomial", "degree": 1, "lasso": 0.4}, LASSO),
        (
            {"kind": "polynomial", "degree": 3, "ridge": 2},
            make_pipeline(PolynomialFeatures(3, include_bias=False), linear_model.Ridge(2)),
        ),
    ],
)
def test_a_fit_is_scikit_learns(settings, reference):
    expected = reference.fit(X, Y).predict(AT)
    np.testing.assert_allclose(fit(**settings).predict(AT)[:, 0], expected, atol=1e-8)


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "least_squares", "features": 4},
        {"kind": "ridge", "penalty": 3},
        {"kind": "lasso", "penalty": 0.4},
        {"kind": "lasso", "penalty": 100},
        {"kind": "random_features", "features": 90},
        {"kind": "random_features", "features": 90, "lasso": 0.01, "activation": "fourier"},
        {"kind": "gradient_descent"},
        {"kind": "mean"},
    ],
)
def test_the_parameter_counts_are_those_of_the_derivative_by_the_targets(settings):
    fitted, both, step = fit(**settings), np.vstack([X, AT]), 1e-6
    moved = [fit(y=Y + step * unit, **settings).predict(both) for unit in np.eye(len(Y))]
    on_rows, elsewhere = np.split((np.hstack(moved) - fitted.predict(both)) / step, [len(Y)])
    assert fitted.degrees_of_freedom == pytest.approx(np.trace(on_rows), rel=1e-5)
    expected = len(Y) * np.square(elsewhere).sum(1).mean()
    assert fitted.effective_parameters(AT) == pytest.approx(expected, rel=1e-5)


def test_the_minimum_norm_fit_is_the_pseudo_inverses():
    x, y = np.random.default_rng(1).normal(size=(4, 12)), Y[:4]
    weights = fit(x, y, kind="least_squares", intercept=False).predict(np.eye(12))[:, 0]
    np.testing.assert_allclose(weights, np.linalg.pinv(x) @ y, atol=1e-12)


def test_the_chosen_ridge_penalty_has_the_least_leave_one_out_error():
    chosen = linear.best_ridge_penalty(X - X.mean(0), Y - Y.mean(), intercept=True)
    tried = chosen * 10 ** (np.arange(-8, 9) / 5)
    assert linear_model.RidgeCV(tried).fit(X, Y).alpha_ == pytest.approx(chosen)
    expected = linear_model.Ridge(chosen).fit(X, Y).predict(AT)
    np.testing.assert_allclose(fit(kind="ridge").predict(AT)[:, 0], expected, atol=1e-8)


def test_gradient_descent_is_a_real_loop():
    weights = [np.zeros(6)]
    for _ in range(50):
        weights.append(weights[-1] - 0.05 * 2 * X.T @ (X @ weights[-1] - Y) / len(Y))
    steps = np.array([1, 7, 50])
    found = linear.gradient_descent(X, Y, 0.05, steps).weights
    np.testing.assert_allclose(found.T, np.array(weights)[steps], atol=1e-12)


@pytest.mark.parametrize(("leaves", "values"), [(1, 1), (5, 5), (40, 40), (200, 40)])
def test_a_forest_interpolates_once_it_has_a_leaf_for_each_row(leaves, values):
    fitted = fit(kind="forest", leaves=leaves).predict(X)[:, 0]
    assert len(set(fitted)) == values
    assert np.allclose(fitted, Y) == (leaves >= len(Y))


def test_the_gradient_penalty_on_a_linear_model_is_the_lasso():
    """Adam circles the kink at zero, so it comes within 3e-3 and gives no exact zeros."""
    training = Training(learning_rate=0.01, gradient_penalty=0.4)
    inputs = {"train": X[None], "test": np.vstack([np.zeros(6), np.eye(6)])[None]}
    task = Task(training, inputs, Y[None], [0], [0])
    ensemble = TorchEnsemble(model(kind="mlp", hidden=[]), task, torch.float64)
    ensemble.train(1, 900)
    intercept, *shifted = ensemble.predict("test", np.array([0]))[0]
    lasso = LASSO.fit(X, Y)
    assert 0 < np.count_nonzero(lasso.coef_) < 6
    gap = np.abs([intercept - lasso.intercept_, *(shifted - intercept - lasso.coef_)]).max()
    print(f"largest gap in a coefficient: {gap:.1e}")
    assert gap < 3e-3
