"""Merker and Schuldt, §4.1: does an autoencoder learn the identity, or the map of least rank?"""

import numpy as np
import pandas as pd
import xarray as xr

from redescent import seeds
from redescent.analysis.decomposition import estimates
from redescent.config.studies import Autoencoder, Encoder
from redescent.models.autoencoder import descend, forward, initial_weights
from redescent.report.sentences import decomposition as say

TEST_ROWS, RECORDS = 200, 40
DISTANCES = "train_distance", "from_minimum_rank", "from_identity"
REACHED = 0.05
"""A map counts as reached within this share of the inputs' size."""


def analyse(example: Autoencoder, seed: int, *, level: float = 0.95) -> xr.Dataset:
    """Root mean square distances, as a share of the inputs' own, along training.

    `train_distance` is from the identity on the training rows. The other two are on fresh inputs.
    Of the maps of least rank that fix the training rows, the orthogonal projection is meant.
    """

    def inputs(purpose: str, rows: int) -> np.ndarray:
        streams = (seeds.stream(seed, purpose, draw) for draw in range(example.draws))
        return np.stack([random.standard_normal((rows, example.dimension)) for random in streams])

    train = inputs("autoencoder train", example.examples)
    test = inputs("autoencoder test", TEST_ROWS)
    networks = example.networks
    steps = np.unique(np.geomspace(1, example.steps, RECORDS).round().astype(int))
    runs = [_train(example, encoder, seed, train, test, steps) for encoder in networks.values()]
    coords = {"network": list(networks), "step": steps, "term": list(DISTANCES)}
    by_draw = xr.DataArray(np.array(runs), coords, (*coords, "draw"))
    result = estimates.with_intervals(xr.Dataset({"by_draw": by_draw}), DISTANCES, level)
    result["diverged_runs"] = by_draw.isnull().any(("term", "step")).sum("draw")
    final, share = result.isel(step=-1), min(example.examples / example.dimension, 1)
    verdicts = [_judge(final.sel(network=name), share) for name in networks]
    result["verdict"] = final["verdict"] = "network", verdicts
    result["sentence"] = "finding", [say.autoencoder(final.sel(network=k)) for k in networks]
    shown = "draws", "dimension", "examples"
    return result.assign_attrs({name: getattr(example, name) for name in shown})


@np.errstate(all="ignore")  # a diverged run is counted
def _train(
    example: Autoencoder,
    encoder: Encoder,
    seed: int,
    train: np.ndarray,
    test: np.ndarray,
    steps: np.ndarray,
) -> np.ndarray:
    randoms = [seeds.stream(seed, "autoencoder init", draw) for draw in range(example.draws)]
    weights = initial_weights(encoder, example.dimension, randoms)
    projected = test @ np.linalg.pinv(train) @ train
    distances = []
    for count in np.diff(steps, prepend=0):
        for _ in range(count):
            descend(encoder, weights, train, example.learning_rate)
        fitted, fresh = (forward(encoder, weights, x)[-1] for x in (train, test))
        gaps = (fitted - train, train), (fresh - projected, test), (fresh - test, test)
        distances.append([_size(gap) / _size(x) for gap, x in gaps])
    return np.where(np.isfinite(distances), distances, np.nan)


def _size(rows: np.ndarray) -> np.ndarray:
    return np.linalg.norm(rows, axis=(1, 2))


def _judge(final: xr.Dataset, share: float) -> str:
    """`share` is that of the dimensions which the training rows span.

    To approach the minimum-rank map is to beat the zero map, and to approach the identity is to
    beat the minimum-rank map.
    """
    if final["diverged_runs"].item():
        return "diverged"
    _, lower, upper = final["train_distance"].values
    if upper > REACHED:
        return "never interpolated" if lower > REACHED else "is undecided"
    rank, identity = final["from_minimum_rank"], final["from_identity"]
    limits = {
        "reaches the identity": (identity, REACHED),
        "reaches the minimum-rank map": (rank, REACHED),
        "approaches the identity": (identity, np.sqrt(1 - share) - REACHED),
        "approaches the minimum-rank map": (rank, np.sqrt(share) - REACHED),
    }
    for verdict, (distance, limit) in limits.items():
        if distance.sel(statistic="upper") <= limit:
            return verdict
    far = all(distance.sel(statistic="lower") > limit for distance, limit in limits.values())
    return "is near neither map" if far else "is undecided"


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per network, at the last step."""
    return estimates.table(result.isel(step=[-1]), ("network", "step"))
