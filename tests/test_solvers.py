"""Optimality conditions on awkward designs, and what must not matter to a fit."""

import numpy as np
import pytest
from pydantic import TypeAdapter

from redescent.config.models import Model
from redescent.errors import InputError
from redescent.models import classical, linear, qr, svm

DESIGNS = "plain", "wide", "rare levels", "copied columns", "copied rows", "powers", "unlike units"


def fit(x, y, **settings):
    return classical.fit(TypeAdapter(Model).validate_python(settings), x, y, 0)


def awkward(design, seed):
    """Centred inputs and targets."""
    random = np.random.default_rng(seed)
    n = random.integers(8, 60)
    x = random.normal(size=(n, 3 * n if design == "wide" else 6))
    y = x[:, :3] @ [2, -1, 0.5] + random.normal(size=n)
    match design:
        case "rare levels":
            x = np.hstack([x[:, :1], *np.eye(30)[random.integers(30, size=(4, n))]])
            x /= np.where(x.any(0), x.std(0), 1)
        case "copied columns":
            x = np.hstack([x, x[:, :2], -x[:, :1], x[:, :2].mean(1, keepdims=True), 0 * x[:, :1]])
        case "copied rows":
            x = random.normal(size=(5, 20))[random.integers(5, size=n)]
        case "powers":
            x = np.tanh(x[:, :1]) ** np.arange(1, 9)
        case "unlike units":
            x *= 10.0 ** np.array([-9, 9, 0, -4, 4, 0])
    return x - x.mean(0), y - y.mean()


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_the_lasso_meets_its_conditions(design, unit):
    for seed, penalty in enumerate([1, 0.1, 0.01, 0.01, 0.01, 1e-3]):
        x, y = awkward(design, seed)
        weights = linear.lasso(x, unit * y, unit * penalty).weights[:, 0] / unit
        pull = 2 * x.T @ (y - x @ weights) / len(y)
        allowed = 1e-5 * penalty + 1e-12 * x.std(0)
        assert (np.abs(pull) <= penalty + allowed).all()
        assert (np.abs(pull - penalty * np.sign(weights)) <= allowed)[weights != 0].all()


def test_equal_columns_share_the_lassos_weight_and_one_degree_of_freedom():
    x, y = awkward("plain", 0)
    once, twice = linear.lasso(x, y, 0.1), linear.lasso(np.hstack([x, -x]), y, 0.1)
    np.testing.assert_allclose(twice.weights, np.vstack([once.weights, -once.weights]) / 2)
    assert twice.degrees_of_freedom == once.degrees_of_freedom


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("penalty", [0, 1e-6, 3])
def test_ridge_and_least_squares_meet_the_normal_equations(design, penalty):
    for seed in range(6):
        x, y = awkward(design, seed)
        weights = linear.ridge(x, y, penalty).weights[:, 0]
        slope = x.T @ (y - x @ weights) - penalty * weights
        assert (np.abs(slope) <= 1e-7 * np.linalg.norm(x, axis=0) * np.linalg.norm(y) + 1e-14).all()


def by_svd(x, y, penalty):
    """The smoother, from targets to weights, and the condition number."""
    u, d, vt = np.linalg.svd(x, full_matrices=False)
    kept = d > d[0] * max(x.shape) * np.finfo(float).eps
    return vt.T * (kept * d / (d**2 + penalty + ~kept)) @ u.T, d[0] / d[kept][-1]


@pytest.mark.parametrize("penalty", [0, 1e-16, 1e-3])
@pytest.mark.parametrize(
    ("activation", "inputs", "distinct_rows"),
    [("relu", 2, 70), ("relu", 8, 40), ("tanh", 8, 70), ("linear", 8, 70), ("fourier", 3, 70)],
)
def test_a_sweep_of_widths_is_as_accurate_as_the_svd_of_each(
    activation, inputs, distinct_rows, penalty
):
    """Among them are dead and linear units, copied rows, and the threshold of 69 features."""
    random, widths = np.random.default_rng(0), [1, 9, 40, 68, 69, 70, 71, 90, 200]
    x, y = random.normal(size=(90, inputs)), random.normal(size=(70, 2))
    x[:70] = x[np.arange(70) % distinct_rows]
    settings = {"kind": "random_features", "activation": activation, "ridge": penalty}
    sweep = fit(x[:70], y, features=widths, **settings)
    found = sweep.predict(x), sweep.degrees_of_freedom, sweep.effective_parameters(x[70:])
    for at, width in enumerate(widths):
        model = TypeAdapter(Model).validate_python(settings | {"features": width})
        features = classical._random_layer(model, inputs, 0)(x)
        features -= features[:70].mean(0)
        smoother, condition = by_svd(features[:70], y, penalty)
        hat = features @ smoother
        effective = 1 + 70 * np.square(hat[70:]).sum(1).mean()
        expected = hat @ (y - y.mean(0)) + y.mean(0), 1 + np.trace(hat[:70]), effective
        for ours, truth in zip(found, expected, strict=True):
            allowed = 1e-13 * condition * np.abs(truth).max()
            np.testing.assert_allclose(ours[..., at], truth, rtol=0, atol=allowed)


@pytest.mark.parametrize("smallest", [1e-9, 1e-12, 1e-14, 0])
@pytest.mark.parametrize("wide", [False, True])
def test_qr_finds_the_rank_of_the_svd_or_declines(smallest, wide):
    random = np.random.default_rng(0)
    u, v = (np.linalg.qr(random.normal(size=(rows, 60))).Q for rows in (200, 60))
    x = u * np.append(np.ones(57), [smallest] * 3) @ v.T
    found = qr.Fits(x.T if wide else x, {200 if wide else 60: 0}).inverses
    assert found or smallest in (1e-12, 1e-14)
    assert all(one.degrees_of_freedom == np.linalg.matrix_rank(x) for one in found.values())


def test_a_rank_that_the_diagonal_hides_is_left_to_the_svd():
    """Kahan's kind of matrix: its diagonal is all ones, and it is singular to rounding."""
    x = np.eye(70) - np.triu(np.ones((70, 70)), 1)
    assert linear.ridge(x, np.ones(70), 0).degrees_of_freedom == 69


@pytest.mark.parametrize("design", DESIGNS)
def test_the_svm_meets_its_conditions(design):
    for seed, penalty in enumerate([0.1, 1, 5]):
        x, y = awkward(design, seed)
        y = np.sign(y)
        weights, intercept = svm.sparse_svm(x, y, penalty)
        pulls = y * np.maximum(0, 1 - y * (x @ weights + intercept))
        allowed = 1e-4 * np.linalg.norm(x, axis=0)
        assert abs(pulls.sum()) < 1e-3
        assert (np.abs(pulls @ x) <= penalty + allowed).all()
        assert (np.abs(pulls @ x - penalty * np.sign(weights)) <= allowed)[weights != 0].all()


@pytest.mark.parametrize("features", [4, 30])
@pytest.mark.parametrize("offset", [1e3, 1e6, 1e9])
def test_an_offset_adds_no_direction_to_least_squares(features, offset):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(40, features)), random.normal(size=12)
    x[:12, 0] = 0.3
    near, far = (fit(x[:12] + shift, y + shift, kind="least_squares") for shift in (0, offset))
    assert far.degrees_of_freedom == pytest.approx(min(features, 12))
    np.testing.assert_allclose(far.predict(x + offset) - offset, near.predict(x), atol=1e-4)


@pytest.mark.parametrize("model", [{"kind": "least_squares"}, {"kind": "forest", "leaves": 80}])
@pytest.mark.parametrize(("unit", "origin"), [(1e-18, 0), (1e40, 0), (1, 1.7e9)])
def test_unscaled_columns_may_have_any_unit_and_origin(model, unit, origin):
    random = np.random.default_rng(0)
    x = random.normal(size=(40, 3))
    y, moved = x.sum(1), x * [unit, 1, 1] + [origin, 0, 0]
    found = fit(moved, y * unit + origin, **model).predict(moved)[:, 0]
    np.testing.assert_allclose((found - origin) / unit, y, atol=1e-5)
    alone = fit(moved[:, :1], x[:, 0], **model).predict(moved[:, :1])[:, 0]
    np.testing.assert_allclose(alone, x[:, 0], atol=1e-5)


def test_a_regressor_that_did_not_converge_is_refused_unless_that_is_meant():
    x, y = awkward("wide", 0)
    arguments = {"alpha": 1e-4, "max_iter": 2}
    model = {"kind": "sklearn", "path": "sklearn.linear_model:Lasso", "arguments": arguments}
    with pytest.raises(InputError, match=r"did not converge.*must_converge: false"):
        fit(x, y, **model)
    assert np.isfinite(fit(x, y, **model, must_converge=False).predict(x)).all()


def test_powers_that_overflow_are_refused():
    with pytest.raises(InputError, match="overflow"):
        fit(np.arange(3.0)[:, None], np.arange(3.0), kind="polynomial", degree=1000)


def test_a_fit_that_double_precision_cannot_hold_is_refused():
    x, y = np.random.default_rng(0).normal(size=(2, 20))
    with pytest.raises(InputError, match="lower the degree"):
        fit(x[:, None], y, kind="polynomial", degree=100)
