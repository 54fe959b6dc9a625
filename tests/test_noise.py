import numpy as np
import pytest
from scipy.optimize import check_grad

from benchmarks import simulations
from redescent.analysis import emc, noise
from redescent.data.table import noise_estimate

SIGNALS = {
    "linear": lambda x: x @ [3, 2, 1],
    "smooth": lambda x: 5 * np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2],
    "kinked": lambda x: 5 * np.abs(x[:, 0] + x[:, 1]),
    "none": lambda x: 0 * x[:, 0],
}


def table(signal, rows=500):
    """Its noise has variance 0.25."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, 3))
    return x, SIGNALS[signal](x) + 0.5 * rng.standard_normal(rows), np.arange(rows)


@pytest.mark.parametrize("signal", SIGNALS)
def test_a_tables_noise_is_found_however_strong_the_signal(signal):
    assert 0.8 < noise_estimate.noise_variance(*table(signal)) / 0.25 < 1.5


def test_units_and_constant_columns_do_not_matter():
    x, y, cluster = table("smooth", 200)
    other = np.column_stack([x * [1e-8, 1, 1e6] + [0, 1e5, 0], np.ones(200)])
    assert noise_estimate.noise_variance(other, 1e-6 * y + 1, cluster) == pytest.approx(
        1e-12 * noise_estimate.noise_variance(x, y, cluster), rel=0.01, abs=0
    )


def test_copied_rows_do_not_hide_the_noise():
    copied = (np.concatenate([column] * 3) for column in table("linear", 200))
    assert noise_estimate.noise_variance(*copied) == pytest.approx(0.25, rel=0.3)


def test_rows_that_repeat_by_chance_are_kept():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(500, 2)).astype(float)
    y = 4 * x.prod(axis=1) + rng.binomial(1, 0.2, 500)
    assert noise_estimate.noise_variance(x, y, np.arange(500)) == pytest.approx(0.16, rel=0.2)


@pytest.mark.parametrize("scales", [1, 3])
def test_the_likelihoods_gradient_is_its_derivative(scales):
    x, y, _ = table("smooth", 40)
    cost, gradient = (lambda logs, i=i: noise_estimate._cost(logs, x, y)[i] for i in range(2))
    assert check_grad(cost, gradient, np.linspace(-1, 1, 2 + scales)) < 1e-5


def errors(test_mse, **attributes):
    values = np.reshape(test_mse, (-1, 1, 1, 1, 1)) * np.ones((1, 1, 4, 1, 1))
    history = simulations.history(test_mse=values, noise_sd=np.nan, target_variance=10.0)
    return history.assign_attrs(attributes)


@pytest.mark.parametrize(
    ("history", "variance", "source"),
    [
        (errors([1], noise_sd=2.0, noise_estimate=3.0), 4, noise.KNOWN),
        (errors([9], noise_estimate=0.5), 0.5, noise.FROM_TABLE),
        (errors([np.inf, 1, np.nan, 3], noise_estimate=2.0), 1, noise.FROM_TEST_ERROR),
        (errors([2]), 2, noise.FROM_TEST_ERROR),
        (errors([2], target_variance=np.nan), 2, noise.FROM_TEST_ERROR),
        (errors([50]), 10, noise.TARGET_VARIANCE),
        (errors([2]).rename(test_mse="train_mse"), 10, noise.TARGET_VARIANCE),
        (errors([2], noise_sd=0.0), 10, noise.TARGET_VARIANCE),
        (errors([2], noise_estimate=1e-29), 10, noise.TARGET_VARIANCE),
    ],
)
def test_the_scale_is_the_closest_that_is_known(history, variance, source):
    assert noise.scale(history) == noise.Scale(variance, source)


def test_least_squares_has_its_emc_where_r_squared_is_near_one():
    sizes = np.array([2, 3, 4, 5, 6, 8, 16, 64])
    history = simulations.least_squares_training(np.random.default_rng(0), 64, 4, sizes)
    history["test_mse"] = history["train_mse"] * 0 + 1 + 4 / (history["n"] - 5).clip(0.1)
    result = emc.analyse(history.assign_attrs(noise_sd=np.nan, target_variance=60.0))
    assert result["emc"].sel(statistic="estimate").item() == 4
    assert result.attrs["error_scale_source"] == noise.FROM_TEST_ERROR
