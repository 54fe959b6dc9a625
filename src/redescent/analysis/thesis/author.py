"""Our ensembles beside the results that Zaitsev published with the thesis.

The author's values are read from github.com/anza4662/DA6007.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis.emc.thesis_rule import ENSEMBLE_DRAWS
from redescent.analysis.thesis.setups import EMC_AS_RUN, EMC_INITS, EMC_LEVEL, experiment_as_run
from redescent.measures import BATCH, TEST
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
    """A row for each of the author's values whose study has his settings.

    `lower` to `upper` is where a repeat of his measurement falls 95% of the time.
    """
    rows = [*_single_runs(experiments), *_ensemble(history), *_emc(emc)]
    columns = ["study", "case", "measure", "author", "ours", "lower", "upper"]
    table = pd.DataFrame(rows, columns=columns)
    inside = table["author"].between(table["lower"], table["upper"])
    table["agrees"] = inside.astype("boolean").where(table["lower"].notna())
    return table.round(3)


def repeats_emc(one: xr.Dataset) -> bool:
    """Whether one model's EMC result holds the author's rule, on ensembles like his."""
    return (
        one["model"].item() in EMC_AS_RUN.models_in(one)
        and "thesis_emc" in one
        and one.attrs["thesis_level"] == EMC_LEVEL
        and one.attrs["draws"] >= ENSEMBLE_DRAWS
        and one["runs"].max().item() == EMC_INITS * one.attrs["draws"]
        and one.sizes["n"] == len(EMC_AS_RUN.sample_sizes)
    )


def _single_runs(experiments: list[xr.Dataset]) -> Iterator[tuple[Any, ...]]:
    for (number, network), values in SINGLE_RUNS.items():
        history, setup = experiments[number - 1], experiment_as_run(number, network)
        is_late = history["epoch"] > history["epoch"].max() - LAST_EPOCHS
        for model in setup.models_in(history):
            late = history.sel(model=model, n=setup.sample_sizes[0], init=0, epoch=is_late)
            for measure, author in zip((TEST.variable, BATCH.variable), values, strict=True):
                ours = np.exp(_repeat(xr.ufuncs.log(late[measure].median("epoch")), 1))
                yield history.attrs["study"], network, measure, author, *ours


def _ensemble(history: xr.Dataset) -> Iterator[tuple[Any, ...]]:
    for model in EMC_AS_RUN.models_in(history) if history.sizes["init"] == EMC_INITS else ():
        loss = history["batch_loss"].sel(model=model).mean("init", skipna=False)
        for n, values in EMC_LOSSES.items():
            for epoch, author in zip(EMC_EPOCHS, values, strict=True):
                ours = _repeat(loss.sel(n=n, epoch=epoch), ENSEMBLE_DRAWS)
                yield history.attrs["study"], f"n = {n}, epoch {epoch}", "batch_loss", author, *ours


def _emc(emc: xr.Dataset) -> Iterator[tuple[Any, ...]]:
    for one in filter(repeats_emc, (emc.sel(model=model) for model in emc["model"].values)):
        # The rule's answers are too skewed for a range from a few ensembles.
        found, case = one["thesis_emc"], (emc.attrs["study"], "thesis rule")
        first = found["epoch"].where(found > 0, np.inf).min("epoch").median().item()
        last = found.isel(epoch=-1).median().item()
        yield *case, "first epoch with an EMC", FIRST_EMC_EPOCH, first, np.nan, np.nan
        yield *case, "EMC at the last epoch", LAST_EMC, last, np.nan, np.nan


def _repeat(by_draw: xr.DataArray, new_draws: int) -> np.ndarray:
    """Our mean, and the range of a mean of so many new draws: both means are uncertain."""
    half = margin(by_draw, LEVEL).item() * np.sqrt(1 + by_draw.size / new_draws)
    return by_draw.mean(skipna=False).item() + np.array([0, -half, half])
