"""The expected test error of linear models on Gaussian data, beside the simulated one."""

import numpy as np
import pandas as pd
import xarray as xr

from redescent import seeds
from redescent.analysis.flat import flat_table
from redescent.config.data import Gaussian
from redescent.config.grid import Grid
from redescent.config.models import GradientDescent, LeastSquares, Ridge

DESIGNS = 200


def least_squares_risk(p: int, n: int, features: int, noise_sd: float) -> float:
    """Of the minimum-norm fit on the first p features (Belkin, Hsu and Xu). Infinite near p = n."""
    used = p / features
    s2 = noise_sd**2 + 1 - used
    if p <= n - 2:
        return s2 * (1 + p / (n - p - 1))
    return used * (1 - n / p) + s2 * (1 + n / (p - n - 1)) if p >= n + 2 else np.inf


def spectral_risk(
    model: LeastSquares | Ridge | GradientDescent,
    grid: Grid,
    n: int,
    sigma: float,
    steps: np.ndarray,
) -> np.ndarray:
    """Exact for a given design matrix, and averaged over designs that no run has seen."""
    data = grid.data
    assert isinstance(data, Gaussian)
    p, beta = model.size or data.features, np.full(data.features, data.features**-0.5)
    scale = np.where(np.arange(p) < data.features - data.weak_features, 1, data.weak_scale)
    risks = []
    for z in seeds.stream(grid.seed, "designs", n).standard_normal((DESIGNS, n, data.features)):
        u, d, vt = np.linalg.svd(z[:, :p] * scale, full_matrices=False)
        if isinstance(model, GradientDescent):
            gain = (1 - (1 - 2 * grid.training.learning_rate * d**2 / n) ** steps[:, None]) / d
        else:
            gain = np.tile(d / (d**2 + getattr(model, "penalty", 0)), (len(steps), 1))
        directions = vt * scale
        bias = (gain * (u.T @ z @ beta)) @ directions - beta[:p]
        variance = sigma**2 * gain**2 @ np.square(directions).sum(1)
        risks.append(np.square(bias).sum(1) + variance + np.square(beta[p:]).sum() + sigma**2)
    return np.mean(risks, axis=0)


def analyse(summary: xr.Dataset, *, grid: Grid) -> xr.Dataset:
    assert isinstance(grid.data, Gaussian)
    simulated = summary["test_mse_mean"].transpose("statistic", "model", "n", "epoch")
    exact = xr.full_like(simulated.sel(statistic="estimate", drop=True), np.nan)
    has_error = xr.ones_like(exact, bool)
    sigma, features = summary.attrs["noise_sd"], grid.data.features
    for label, model in grid.models.items():
        assert isinstance(model, LeastSquares | Ridge | GradientDescent)
        for n in grid.sample_sizes:
            p = model.size or features
            if isinstance(model, LeastSquares):
                has_error.loc[label, n] = abs(p - n) > 3  # else the error's variance is infinite
            if isinstance(model, LeastSquares) and not grid.data.weak_features:
                exact.loc[label, n] = least_squares_risk(p, n, features, sigma)
            else:
                exact.loc[label, n] = spectral_risk(model, grid, n, sigma, exact["epoch"].values)
    _, lower, upper = simulated.drop_vars("statistic")
    covered = ((lower <= exact) & (exact <= upper)).where(has_error)
    variables = {"simulated": simulated, "exact": exact, "covered": covered}
    return xr.Dataset(variables, attrs={k: summary.attrs[k] for k in ("study", "draws", "level")})


def table(result: xr.Dataset) -> pd.DataFrame:
    """`covered` is 1 where the interval holds the closed form, and empty where none is valid."""
    return flat_table(result.data_vars, ["model", "n", "epoch"])
