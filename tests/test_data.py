import tracemalloc

import numpy as np
import pytest
from scipy import integrate
from sklearn.datasets import make_friedman1
from studies import build

from redescent import storage
from redescent.config.data import Friedman, Gaussian, Trig
from redescent.data.functions import friedman, trig
from redescent.data.simulated import signal_sd, simulate
from redescent.data.stored import StoredDraws

BUMPS = Trig(kind="trig", c=2, k=2.8, a=1.5, snr=2)
KINDS = [BUMPS, Gaussian(kind="gaussian", features=7, snr=2), Friedman(kind="friedman", snr=2)]


def drawn(folder, data, draws, n):
    """Through the files that the workflow writes, with SD(f) = 3."""
    folder.mkdir()
    storage.write(folder / "sd.nc", storage.Contents(attributes={"signal_sd": 3.0}))
    storage.write(folder / "rows.nc", simulate(folder / "sd.nc", data, 0, draws, n, 30))
    return StoredDraws([folder / "rows.nc"], data, 0)


def test_the_thesis_function_at_a_point():
    # With c − k = π/2, its terms are sin(π/2), cos(π) and sin(π/6).
    x = np.array([[1, 0.5, 1, 4, 2 / 3]])
    assert trig(x, c=3 + np.pi / 2, k=3) == pytest.approx(3 * (1 - 1 + 0.5))


def test_friedman_is_that_of_scikit_learn():
    x, y = make_friedman1(50, random_state=0)
    np.testing.assert_allclose(friedman(x), y)


def test_calibration_matches_quadrature_in_bounded_memory():
    data = BUMPS.model_copy(update={"variables": 3})
    grid = np.linspace(-1.5, 1.5, 61)
    x1, x2, x3 = np.meshgrid(grid, grid, grid)
    f = 2.8 * (np.sin(-0.8 * x1 * x3) + np.cos(-0.8 * x1 * x2) + np.sin(-0.8 * x2 * x3))

    def mean(values):
        for _ in range(3):
            values = integrate.simpson(values, x=grid) / 3
        return values

    tracemalloc.start()
    sd = signal_sd(data, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sd == pytest.approx(np.sqrt(mean(f**2) - mean(f) ** 2), rel=5e-4)
    assert peak < 20e6


@pytest.mark.parametrize("data", KINDS)
def test_samples_are_nested_and_draws_share_only_the_common_rows(tmp_path, data):
    small = drawn(tmp_path / "few", data, (0, 2), 10).sample(1, 10, 30)
    population = drawn(tmp_path / "more", data, (1, 3), 32)
    large, other = (population.sample(draw, 25, 30) for draw in (1, 2))
    np.testing.assert_array_equal(small.train.x, large.train.x[:10])
    np.testing.assert_array_equal(small.train.y, large.train.y[:10])
    np.testing.assert_array_equal(small.test.y, large.test.y)
    np.testing.assert_array_equal(large.common.x, other.common.x)
    sets = large.train, large.test, other.train, other.test, large.common
    firsts = np.concatenate([rows.x[:, 0] for rows in sets])
    assert len(set(firsts)) == len(firsts)


def test_noise_has_its_level_and_is_paired_across_levels(tmp_path):
    levels = {"snr": 2}, {"snr": None, "noise_sd": 0.15}
    loud, quiet = (
        drawn(tmp_path / str(i), BUMPS.model_copy(update=u), (0, 1), 40_000)
        .sample(0, 40_000, 2)
        .train
        for i, u in enumerate(levels)
    )
    assert np.std(loud.y - loud.f) == pytest.approx(1.5, rel=0.02)
    np.testing.assert_allclose(loud.y - loud.f, 10 * (quiet.y - quiet.f), atol=1e-12)


def test_constant_inputs_do_not_reach_the_model(tmp_path):
    data = BUMPS.model_dump() | {"variables": 3}
    models = {"line": {"kind": "least_squares", "intercept": False}}
    history = build(tmp_path, data=data, models=models)
    np.testing.assert_allclose(history["degrees_of_freedom"], 3)
