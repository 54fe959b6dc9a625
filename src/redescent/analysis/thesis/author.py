"""Our ensembles beside the results that Zaitsev published with the thesis.

The author's values are read from github.com/anza4662/DA6007.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.stats.intervals import margin

LEVEL = 0.95
LAST_EPOCHS = 200
SINGLE_RUNS = {  # (experiment, network): the median test_mse and batch_loss of the last epochs
    (1, "large"): (1.861, 0.371),
    (1, "huge"): (1.902, 0.133),
    (2, "small"): (1.807, 2.337),
    (2, "medium"): (0.924, 0.711),
    (2, "large"): (1.551, 0.833),
    (2, "huge"): (1.557, 0.298),
    (3, "small"): (2.567, 2.594),
    (3, "medium"): (1.489, 0.721),
    (3, "large"): (1.684, 0.551),
    (3, "huge"): (2.019, 0.612),
}
EMC_EPOCHS = 10, 30, 60, 90, 120
EMC_LOSSES = {  # n: the ensemble's mean batch_loss at those epochs
    20: (1.072, 0.317, 0.213, 0.170, 0.149),
    100: (0.478, 0.218, 0.145, 0.105, 0.090),
    200: (0.375, 0.246, 0.200, 0.171, 0.156),
    300: (0.387, 0.274, 0.218, 0.194, 0.183),
}
FIRST_EMC_EPOCH, LAST_EMC = 47, 220


def compare(experiments: list[xr.Dataset], history: xr.Dataset, emc: xr.Dataset) -> pd.DataFrame:
    """`lower` to `upper` is where a repeat of the author's measurement falls 95% of the time."""
    rows = [*_single_runs(experiments), *_ensemble(history), *_emc(emc)]
    table = pd.DataFrame(
        rows, columns=["study", "case", "measure", "author", "ours", "lower", "upper"]
    )
    inside = table["author"].between(table["lower"], table["upper"])
    table["agrees"] = inside.astype("boolean").where(table["lower"].notna())
    return table.round(3)


def _single_runs(experiments: list[xr.Dataset]) -> Iterator[tuple[Any, ...]]:
    for (number, model), values in SINGLE_RUNS.items():
        history = experiments[number - 1].isel(n=-1, init=0)
        if model in history["model"]:
            late = history.sel(
                model=model, epoch=history["epoch"] > history["epoch"].max() - LAST_EPOCHS
            )
            for measure, author in zip(("test_mse", "batch_loss"), values, strict=True):
                ours = np.exp(_repeat(xr.ufuncs.log(late[measure].median("epoch")), 1))
                yield history.attrs["study"], model, measure, author, *ours


def _ensemble(history: xr.Dataset) -> Iterator[tuple[Any, ...]]:
    loss = history["batch_loss"].isel(model=0).mean("init", skipna=False)
    for n, values in EMC_LOSSES.items():
        for epoch, author in zip(EMC_EPOCHS, values, strict=True):
            if n in loss["n"] and epoch in loss["epoch"]:
                ours = _repeat(loss.sel(n=n, epoch=epoch), loss.sizes["draw"])
                yield history.attrs["study"], f"n = {n}, epoch {epoch}", "batch_loss", author, *ours


def _repeat(by_draw: xr.DataArray, new_draws: int) -> np.ndarray:
    """Our mean, and the range of a mean of so many new draws: both means are uncertain."""
    half = margin(by_draw, LEVEL).item() * np.sqrt(1 + by_draw.size / new_draws)
    return by_draw.mean(skipna=False).item() + np.array([0, -half, half])


def _emc(emc: xr.Dataset) -> Iterator[tuple[Any, ...]]:
    if "thesis" in emc["rule"]:
        found = emc.sel(rule="thesis", statistic="estimate").isel(model=0)
        first = found["epoch"].where(found["status"] != "never reached").min().item()
        case = emc.attrs["study"], "thesis rule"
        yield *case, "first epoch with an EMC", FIRST_EMC_EPOCH, first, np.nan, np.nan
        yield *case, "EMC at the last epoch", LAST_EMC, found["emc"][-1].item(), np.nan, np.nan
