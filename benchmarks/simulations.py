"""Simulated studies whose truth is known, for calibrating the analyses."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from redescent.measures import MISS_RATE, TEST, TRAIN

RUN = ("model", "n", "draw", "init")
PARTS = 24
NULL_SHAPES = ("flat", "falling", "U-shaped")
NOISES = ("smooth", "autocorrelated", "spiky", "t₂", "skewed")


def history(
    *,
    sizes: Sequence[float] | np.ndarray | None = None,
    n: Sequence[int] | np.ndarray = (100,),
    epochs: Sequence[int] | np.ndarray | None = None,
    noise_sd: float = 1.0,
    target_variance: float = 2.0,
    **variables: np.ndarray,
) -> xr.Dataset:
    """A history of one size sweep. Arrays run over model, n, draw, init, then epoch and part."""
    shape = max((values.shape for values in variables.values()), key=len)
    sizes = np.arange(1, shape[0] + 1) if sizes is None else np.asarray(sizes)
    dims = {name: (*RUN, "epoch", "part")[: values.ndim] for name, values in variables.items()}
    dims |= dict.fromkeys(("part_rows", "part_train_rows"), (*RUN, "part"))
    return xr.Dataset(
        {name: (dims[name], values) for name, values in variables.items()},
        coords={
            "model": [f"net[{size:g}]" for size in sizes],
            "family": ("model", ["net"] * len(sizes)),
            "size": ("model", sizes),
            "n_parameters": ("model", sizes),
            "n": np.asarray(n),
            "draw": np.arange(shape[2]),
            "init": np.arange(shape[3]),
            "epoch": np.arange(1, shape[4] + 1) if epochs is None else np.asarray(epochs),
        },
        attrs={"study": "simulated", "noise_sd": noise_sd, "target_variance": target_variance},
    )


def null_curve(shape: str, points: int) -> np.ndarray:
    """A log error without a peak. Long flat stretches are where false moves come easiest."""
    x = np.linspace(0, 1, points)
    fall, rise = np.maximum(1 - x / 0.05, 0), np.clip((x - 0.1) / 0.1, 0, 1)
    late_fall = np.minimum((0.8 - x) / 0.1, 0)  # one false rise before it makes a double descent
    return {"flat": 0 * x, "falling": 2 * fall + late_fall, "U-shaped": 2 * fall + rise}[shape]


def peak_at_the_margin(points: int, margin: float = 1.05) -> np.ndarray:
    """A log error whose peak is one point wide, in a valley so steep that nothing else is in doubt.

    That is where `no peak` comes easiest.
    """
    distance = np.abs(np.arange(points) - points // 2)
    return np.where(distance, distance - 1.0, np.log(margin))


def small_peak(points: int, factor: float = 1.1) -> np.ndarray:
    """A flat log error, with a triangular peak that is a sixth of the curve wide at its base."""
    distance = np.abs(np.arange(points) - points // 2)
    return np.log(factor) * np.maximum(1 - distance / (points / 12), 0)


def noise(rng: np.random.Generator, kind: str, draws: int, points: int) -> np.ndarray:
    """Noise on the log error, with the same mean at every point, and a level for each draw."""
    size = draws, points
    if kind == "SD 0.15":
        wiggle = 1.5 * rng.standard_normal(size)
    elif kind == "smooth":  # a few slow waves along the logarithm of the position
        phase = np.pi * np.log(np.arange(1, points + 1)) / np.log(points)
        wiggle = rng.standard_normal((draws, 4)) @ np.cos(np.arange(1, 5)[:, None] * phase)
    elif kind == "autocorrelated":
        lags = np.arange(points)
        memory = np.exp(-10 / points)  # the correlation falls to 1/e over a tenth of the curve
        weights = np.triu(memory ** np.abs(lags - lags[:, None]))
        weights[1:] *= np.sqrt(1 - memory**2)
        wiggle = rng.standard_normal(size) @ weights
    elif kind == "spiky":
        spikes = (rng.random(size) < 0.03) * rng.exponential(10, size)
        wiggle = 0.5 * rng.standard_normal(size) + spikes
    elif kind == "t₂":
        wiggle = rng.standard_t(2, size)
    else:  # skewed, and five times as wide in the middle of the curve, as near a real peak
        width = 1 + 4 * np.exp(-(np.linspace(-5, 5, points) ** 2))
        wiggle = width * (rng.gumbel(size=size) - np.euler_gamma)
    return 0.1 * wiggle + 0.3 * rng.standard_normal((draws, 1))


def least_squares_control(rng: np.random.Generator, draws: int) -> xr.Dataset:
    """Belkin, Hsu and Xu: minimum-norm fits of 20 rows on the first p of 50 Gaussian features."""
    beta, sizes = np.full(50, 50**-0.5), np.arange(1, 51)
    x = rng.standard_normal((draws, 20, 50))
    y = x @ beta + 0.5 * rng.standard_normal((draws, 20))
    risk = np.empty((50, draws))
    for p in sizes:
        missed = beta[:p] - _minimum_norm(x[..., :p], y)
        risk[p - 1] = 0.25 + (missed**2).sum(axis=-1) + (beta[p:] ** 2).sum()
    test_mse = _on_test_rows(rng, risk).reshape(50, 1, draws, 1, 1)
    return history(test_mse=test_mse, sizes=sizes, n=[20], noise_sd=0.5)


def epoch_wise_control(rng: np.random.Generator, draws: int) -> xr.Dataset:
    """After Pezeshki et al.: gradient descent with 30 slow features of 100, in closed form."""
    steps = np.unique(np.geomspace(1, 1e6, 300).round().astype(int))
    scale, beta = np.repeat([1, 0.01], [70, 30]), np.full(100, 0.1)
    x = rng.standard_normal((draws, 130, 100)) * scale
    curvature, axes = np.linalg.eigh(x.mT @ x * 2 / 130)
    # Without noise the target weights are the minimum, and each axis closes its gap geometrically.
    left = ((beta / scale) @ axes)[..., None] * (1 - 0.1 * curvature[..., None]) ** steps
    risk = ((scale[:, None] * (axes @ left)) ** 2).sum(axis=1)
    test_mse = _on_test_rows(rng, risk)[None, None, :, None]
    return history(test_mse=test_mse, n=[130], epochs=steps, noise_sd=0.0, target_variance=1.0)


def _on_test_rows(rng: np.random.Generator, risk: np.ndarray) -> np.ndarray:
    """The error on 2,000 Gaussian rows; new rows at each point, which is noisier than sharing."""
    return risk * rng.chisquare(2000, risk.shape) / 2000


def _minimum_norm(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if x.shape[-1] <= x.shape[-2]:
        return np.linalg.solve(x.mT @ x, x.mT @ y[..., None])[..., 0]
    return (x.mT @ np.linalg.solve(x @ x.mT, y[..., None]))[..., 0]


def least_squares_training(
    rng: np.random.Generator, draws: int, features: int, sizes: np.ndarray, studies: int = 1
) -> xr.Dataset:
    """Training errors of least squares on nested samples, with σ = 1; one study per `model`.

    When f is in the features' span, each row past the first `features` adds an independent χ²₁
    to the residual sum of squares (the recursive residuals of Brown, Durbin and Evans).
    """
    squares = rng.standard_normal((studies, sizes.max(), draws)) ** 2
    squares[:, :features] = 0
    train_mse = squares.cumsum(axis=1)[:, sizes - 1] / sizes[:, None]
    return history(train_mse=train_mse[..., None, None], n=sizes)


def table_study(rng: np.random.Generator, draws: int, rows: int, *, peaked: bool) -> xr.Dataset:
    """Draws of 50 training and up to 200 test rows from one fresh table.

    If `peaked`, the models are minimum-norm fits on more and more random ReLU features. If not,
    each fits its own two of 24 equally useful columns, so the population's curve is flat.
    """
    x = rng.standard_normal((rows, 24))
    y = x.sum(axis=1) / np.sqrt(24) + 0.5 * rng.standard_normal(rows)
    order = rng.permuted(np.tile(np.arange(rows), (draws, 1)), axis=1)[:, :250]
    inputs, targets = x[order], y[order]
    if peaked:
        sizes = np.array([2, 5, 10, 20, 35, 50, 70, 100, 200])
        hidden = np.maximum(inputs @ rng.standard_normal((draws, 24, 200)), 0)
        designs = [hidden[..., :size] for size in sizes]
    else:
        sizes, designs = np.arange(1, 13), np.split(inputs, 12, axis=-1)
    fits = [d @ _minimum_norm(d[:, :50], targets[:, :50])[..., None] for d in designs]
    squares = (np.stack(fits)[..., 0] - targets) ** 2
    member = (order[..., None] % PARTS == np.arange(PARTS)).astype(float)
    recorded = {}
    for measure, errors, used in [
        (TRAIN, squares, slice(50)),
        (TEST, squares, slice(50, None)),
        (MISS_RATE, squares > 0.25, slice(50, None)),
    ]:
        counts = member[:, used].sum(axis=1)
        with np.errstate(invalid="ignore"):
            by_part = np.einsum("mdr,drp->mdp", errors[..., used], member[:, used]) / counts
        recorded[measure.variable] = errors[..., used].mean(axis=-1)[:, None, :, None, None]
        recorded[measure.by_part[0]] = by_part[:, None, :, None, None]
        recorded[measure.by_part[1]] = np.broadcast_to(counts, by_part.shape)[:, None, :, None]
    return history(**recorded, sizes=sizes, n=[50], noise_sd=np.nan)
