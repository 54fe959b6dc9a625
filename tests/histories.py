"""Synthetic histories for the analyses' tests."""

from pathlib import Path

import numpy as np
import xarray as xr

from benchmarks.simulations import history


def along(axis, errors, *, draws=16, spread=0.02, train=None, **options):
    """A history with one curve, whose geometric mean over draws is exactly `errors`."""
    shape = [1, 1, 1, 1, 1]
    shape[{"model": 0, "n": 1, "epoch": 4}[axis]] = len(errors)
    rng = np.random.default_rng(0)

    def noisy(values):
        noise = rng.normal(0, spread, (*shape[:2], draws, 1, shape[4]))
        return np.reshape(values, shape) * np.exp(noise - noise.mean(axis=2, keepdims=True))

    variables = {"test_mse": noisy(errors)} | ({} if train is None else {"train_mse": noisy(train)})
    return history(n=10 * np.arange(1, shape[1] + 1), **variables, **options)


def complete(draws=6):
    """Every variable of a trained study: three widths, three sample sizes, ten epochs."""
    rng, runs = np.random.default_rng(0), (3, 3, draws, 2)
    curves = "train_mse", "test_mse", "batch_loss", "first_moment_norm", "test_miss_rate"
    study = history(
        n=[20, 40, 60],
        **{name: rng.uniform(0.1, 0.9, (*runs, 10)).astype(np.float32) for name in curves},
        second_moment_norm=np.zeros((*runs, 10)),
        stop_epoch=np.full(runs, 5.0),
        best_epoch=np.full(runs, 2.0),
        stopped_test_mse=rng.uniform(1, 2, runs),
        diverged=np.zeros(runs, dtype=bool),
    )
    dims = "model", "n", "draw", "init", "histogram_epoch"
    study["inactive_share"] = dims, rng.uniform(0, 1, (*runs, 2))
    study["weight_histogram"] = (*dims, "weight"), rng.dirichlet(np.ones(4), (*runs, 2))
    return study.assign_coords(histogram_epoch=[5, 10], weight=[-3.0, -1.0, 1.0, 3.0])


def diverge(study, *, from_epoch):
    """Make the first model's first run at the smallest sample size diverge."""
    study["diverged"][0, 0, 0, 0] = True
    for name in "train_mse", "test_mse", "batch_loss":
        study[name][0, 0, 0, 0, from_epoch - 1 :] = np.inf
    return study


def awkward():
    """Histories that every analysis must survive, by name."""
    study, classical = complete(), complete().isel(epoch=[0])
    classical["batch_loss"][:] = classical["stop_epoch"][:] = classical["best_epoch"][:] = np.nan
    return {
        "complete": study,
        "one draw": complete(draws=1),
        "one run": study.isel(model=[0], n=[0], draw=[0], init=[0], epoch=[0]),
        "diverged": diverge(complete(), from_epoch=1),
        "classical": classical,
        "train only": study[["train_mse"]],
        "test only": study[["test_mse"]],
        "no scale": study.assign_attrs(noise_sd=np.nan, target_variance=np.nan),
    }


def assert_saves(result: xr.Dataset, folder: Path):
    result.to_netcdf(folder / "first.nc")
    xr.load_dataset(folder / "first.nc").to_netcdf(folder / "second.nc")
    xr.testing.assert_identical(xr.load_dataset(folder / "second.nc"), result)
