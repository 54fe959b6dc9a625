"""The estimators of equations (1), (4) and (5), on many simulated studies side by side.

The studies lie along `epoch`, which the estimators treat as they do any spare dimension.
"""

import tracemalloc

import numpy as np
import pytest
import xarray as xr

from redescent.analysis.decomposition import bias_variance, complexity, differences, estimates
from redescent.data.sample import Rows
from redescent.stats import jackknife
from redescent.training.samples import _shared

SIGMA, STUDIES = 0.5, 400
ON_ROWS = "draw", "epoch", "row"


def gaussian(random, shape, p):
    x = random.standard_normal((*shape, p))
    f = x.sum(-1) / np.sqrt(p)
    return Rows(x, f + SIGMA * random.standard_normal(shape), f)


def wave(random, shape):
    x = random.uniform(-2, 2, (*shape, 1))
    f = np.sin(2 * x[..., 0])
    return Rows(x, f + SIGMA * random.standard_normal(shape), f)


def least_squares(x, y, at):
    xt, wide = x.swapaxes(-1, -2), x.shape[-1] > x.shape[-2]
    y = y[..., None]
    weights = xt @ np.linalg.solve(x @ xt, y) if wide else np.linalg.solve(xt @ x, xt @ y)
    return (at @ weights)[..., 0]


def median_of_neighbours(x, y, at):
    """Neither linear in y nor unbiased."""
    nearest = np.abs(at - x.swapaxes(-1, -2)).argsort(-1)[..., :3]
    return np.median(np.take_along_axis(y[..., None, :], nearest, -1), -1)


def runs(dims=ON_ROWS, **arrays):
    return xr.Dataset({name: (dims, values) for name, values in arrays.items()}).expand_dims(
        init=[0]
    )


def estimated(values, positive):
    return estimates.with_intervals(values, positive, 0.95)


def equation_four(rows, fit):
    """`rows` is along draw, study and row."""
    by_draw = [
        Rows(*(a[draw].swapaxes(0, 1) for a in (rows.x, rows.y, rows.f)))
        for draw in range(len(rows.y))
    ]
    sets = [_shared(by_draw[: draw + 1]) for draw in range(len(by_draw))]
    x, y = (np.stack([getattr(one, name).swapaxes(0, 1) for one in sets]) for name in "xy")
    cell = runs(train_prediction=fit(rows.x, rows.y, rows.x), train_y=rows.y, train_f=rows.f)
    found = complexity.equation_four(cell, runs(train_prediction=fit(x, y, x)))
    return estimated(xr.Dataset({"by_draw": estimates.stacked(found)}), complexity.POSITIVE)


def check(result, truths, least=0.92, uncertainty=0.0):
    """No bias, and coverage. Of 400 true 95% intervals, under 92% cover once in 300 times."""
    for name, truth in truths.items():
        estimate, lower, upper = result[name].transpose("statistic", ...).values
        error = np.hypot(estimate.std() / np.sqrt(estimate.size), uncertainty * truth)
        coverage = np.mean((lower <= truth) & (truth <= upper))
        print(f"{name}: {estimate.mean():.4f} ± {error:.4f} for {truth:.4f}, covers {coverage:.1%}")
        assert abs(estimate.mean() - truth) < 4 * error, name
        assert coverage >= least, name
        assert np.median(upper - lower) < 8 * estimate.std(), f"{name}: needlessly wide"


@pytest.mark.parametrize("draws", [8, 31])
def test_equation_four_of_least_squares(draws):
    rows = gaussian(np.random.default_rng(0), (draws, STUDIES, 30), 10)
    truths = {"train_mse": 1 / 6, "complexity": 1 / 12, "variance": 0.0533, "bias2": 0.03}
    check(equation_four(rows, least_squares), truths | {"noise": SIGMA**2})


def test_equation_four_is_a_nested_simulation():
    """Hold one training point, and average over the rest, as the paper defines it."""
    random, n, outer, inner = np.random.default_rng(0), 12, 20_000, 12
    held, rest = wave(random, (outer, 1, 1)), wave(random, (outer, inner, n - 1))
    x = np.concatenate([held.x.repeat(inner, 1), rest.x], 2)
    y = np.concatenate([held.y.repeat(inner, 1), rest.y], 2)
    fits, y, f = median_of_neighbours(x, y, x[:, :, :1])[..., 0], held.y[:, 0], held.f[:, 0]
    mean, variance = fits.mean(1, keepdims=True), fits.var(1, ddof=1).mean()
    truths = {
        "train_mse": np.mean((fits - y) ** 2),
        "complexity": np.mean((mean - f) * (y - f)),
        "variance": variance,
        "bias2": np.mean((mean - f) ** 2) - variance / inner,
    }
    result = equation_four(wave(random, (n + 1, STUDIES, n)), median_of_neighbours)
    check(result, truths, uncertainty=0.015)


@pytest.mark.parametrize(
    ("n", "p", "truths"),
    [
        (30, 10, {"bias2": 0, "variance": SIGMA**2 * 10 / 19}),
        (20, 50, {"bias2": (1 - 20 / 50) ** 2, "variance": 1.0224 - SIGMA**2 - 0.36}),
    ],
)
def test_equation_one_of_least_squares(n, p, truths):
    random = np.random.default_rng(0)
    rows, common = gaussian(random, (16, STUDIES, n), p), gaussian(random, (STUDIES, 96), p)
    fits = runs(("draw", "epoch", "point"), fits=least_squares(rows.x, rows.y, common.x))["fits"]
    found = bias_variance.equation_one(fits, xr.DataArray(common.f, dims=("epoch", "point")))
    check(estimated(bias_variance.by_draw_and_part(found), bias_variance.POSITIVE), truths)


@pytest.mark.parametrize("penalty", [0, 5])
def test_a_change_between_ensembles_of_different_sizes(penalty):
    """The mean of ten rows, before and after shrinking it. The second ensemble has more draws."""
    random, shrunk = np.random.default_rng(0), 10 / (10 + penalty)
    means = 1 + random.standard_normal((64, STUDIES, 8)) / np.sqrt(10)

    def terms(fits):
        fits = runs(("draw", "epoch", "point"), fits=fits)["fits"]
        found = bias_variance.equation_one(fits, xr.ones_like(fits["point"]))
        return bias_variance.by_draw_and_part(found)[["by_draw"]].sel(term=["bias2", "variance"])

    few, many = terms(means[:16]), terms(shrunk * means)
    rows = [differences.compare(few.isel(epoch=i), many.isel(epoch=i), 0.95) for i in range(200)]
    found = np.array([[[row[k] for k in differences.NUMBERS[2:]] for row in one] for one in rows])
    truths = {"bias2": (1 - shrunk) ** 2, "variance": (shrunk**2 - 1) / 10}
    changes = xr.DataArray(found, dims=("epoch", "term", "statistic"))
    check(changes.assign_coords(term=list(truths)).to_dataset("term"), truths, least=0.9)


def test_the_variance_splits_into_its_planted_parts():
    random, dims = np.random.default_rng(0), ("draw", "init", "epoch", "point")
    data, training = (random.standard_normal((12, inits, STUDIES, 1)) for inits in (1, 2))
    fits = xr.DataArray((1 + 2 * data + training).repeat(2, -1), dims=dims)
    found = bias_variance.equation_one(fits, xr.DataArray([0.0, 0.0], dims="point"))
    for name, truth in {"bias2": 1, "variance": 5, "variance_training": 1}.items():
        means = found[name].mean(("draw", "point"))
        assert abs(means.mean() - truth) < 4 * means.std() / np.sqrt(STUDIES), name


def test_the_geometric_variance_is_that_of_all_pairs():
    fits = np.random.default_rng(0).standard_cauchy((5, 2, 7))
    pairs = [np.mean((a[:, None] - b) ** 2) / 2 for i, a in enumerate(fits) for b in fits[:i]]
    found = bias_variance.log_variance(xr.DataArray(fits, dims=("draw", "init", "point")), 0)
    assert found.mean().item() == pytest.approx(np.log(pairs).mean())


def test_pseudovalues_are_those_of_leaving_each_draw_out():
    matrix = np.random.default_rng(0).normal(size=(6, 6))
    matrix += matrix.T

    def mean(draws):
        return np.mean([matrix[i, j] for i in draws for j in draws if i != j])

    expected = [6 * mean(range(6)) - 5 * mean(set(range(6)) - {out}) for out in range(6)]
    found = jackknife.of_pairs(lambda _: xr.DataArray(matrix, dims=("draw", "other")), 6)
    np.testing.assert_allclose(found, expected)


def test_pairing_many_draws_takes_memory_in_proportion():
    fits = np.random.default_rng(0).standard_normal((8000, 1, 2))
    tracemalloc.start()
    found = bias_variance.log_variance(xr.DataArray(fits, dims=("draw", "init", "point")), 1e-12)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6  # one matrix of all pairs takes 512 MB
    # A pair's variance at two points is exponential, so its logarithm has a known mean.
    assert abs(found.mean() + np.euler_gamma) < 3 * found.std() / np.sqrt(8000) < 0.06


def test_batches_pair_fits_at_the_row_that_they_share(monkeypatch):
    monkeypatch.setattr(jackknife, "PAIRED_AT_ONCE", 4)
    rows = gaussian(np.random.default_rng(0), (11, 10), 1)
    draws = [rows[draw] for draw in range(11)]
    y = np.stack([_shared(draws[: draw + 1]).y for draw in range(11)])
    interpolator = runs(("draw", "row"), fits=y)["fits"]
    assert complexity.shared_variance(interpolator).values.tolist() == [0] * 11


def test_perturbation_finds_the_degrees_of_freedom_and_effective_parameters():
    random, n, p = np.random.default_rng(0), 30, 10
    rows, common = gaussian(random, (16, STUDIES, n), p), gaussian(random, (16, STUDIES, 20), p)

    def fitted(y):
        fits = runs(train_prediction=least_squares(rows.x, y, rows.x), train_y=y)
        elsewhere = least_squares(rows.x, y, common.x)
        return fits.merge(runs(("draw", "epoch", "point"), common_prediction=elsewhere))

    moved = rows.y + 0.25 * random.standard_normal(rows.y.shape)
    found = complexity.sensitivities(fitted(rows.y), fitted(moved))
    result = estimated(xr.Dataset({"by_draw": estimates.stacked(found)}), complexity.POSITIVE)
    check(result, {"degrees_of_freedom": p, "effective_parameters": n * p / (n - p - 1)})
