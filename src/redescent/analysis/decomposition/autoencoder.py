"""Merker and Schuldt, §4.1: does an autoencoder learn the identity, or the map of least rank?"""

from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr

from redescent import seeds
from redescent.analysis.decomposition import estimates
from redescent.config.studies import Autoencoder
from redescent.config.training import Training
from redescent.engines.ensemble import Ensemble, Task
from redescent.report.sentences import decomposition as say
from redescent.runtime.imports import locate

TEST_ROWS, RECORDS = 200, 40
DECIMALS = 5  # what single precision resolves
DISTANCES = "train_distance", "from_minimum_rank", "from_identity"
REACHED = 0.05
"""A map counts as reached within this share of the inputs' size."""


def analyse(example: Autoencoder, seed: int, engine: str, *, level: float = 0.95) -> xr.Dataset:
    """Root mean square distances, as a share of the inputs' own, along training.

    `train_distance` is from the identity on the training rows. The other two are on fresh inputs.
    Of the maps of least rank that fix the training rows, the orthogonal projection is meant.
    """

    def inputs(purpose: str, rows: int) -> np.ndarray:
        streams = (seeds.stream(seed, purpose, draw) for draw in range(example.draws))
        return np.stack([random.standard_normal((rows, example.dimension)) for random in streams])

    train = inputs("autoencoder train", example.examples)
    test = inputs("autoencoder test", TEST_ROWS)
    keys = [seeds.key(seed, "autoencoder init", draw) for draw in range(example.draws)]
    training = Training(optimizer="sgd", learning_rate=example.learning_rate, epochs=example.steps)
    task = Task(training, {"train": train, "test": test}, train, keys, keys)
    networks = {name: encoder.network() for name, encoder in example.networks.items()}
    steps = np.unique(np.geomspace(1, example.steps, RECORDS).round().astype(int))
    runs = [_distances(locate(engine)(model, task), task, steps) for model in networks.values()]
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
def _distances(ensemble: Ensemble, task: Task, steps: np.ndarray) -> np.ndarray:
    train, test, runs = task.inputs["train"], task.inputs["test"], np.arange(len(task.targets))
    projected = test @ np.linalg.pinv(train) @ train
    distances = []
    for done, step in pairwise([0, *steps.tolist()]):
        ensemble.train(done + 1, step)  # with a full batch, an epoch is one step
        fitted, fresh = ensemble.predict("train", runs), ensemble.predict("test", runs)
        gaps = (fitted - train, train), (fresh - projected, test), (fresh - test, test)
        distances.append([_size(gap) / _size(x) for gap, x in gaps])
    return np.where(np.isfinite(distances), np.round(distances, DECIMALS), np.nan)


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
