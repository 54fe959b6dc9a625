"""Are Nakkiran et al.'s EMC and Merker and Schuldt's complexity the same measure, over training?

Both are put in rows: n · complexity / σ² is the degrees of freedom. For least squares on the right
features, df / EMC is 1 − ε/σ² at any size.
"""

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.decomposition import differences, estimates
from redescent.measures import TRAIN
from redescent.report.sentences import decomposition as say
from redescent.stats import jackknife
from redescent.stats.interpolation import along, crossing
from redescent.stats.intervals import t_interval

RATIO = "geometric_df_per_emc"
CLAIMS = {"unchanged": "proportional", "inconclusive": "inconclusive", "unknown": "untestable"}


def analyse(
    history: xr.Dataset, complexity: xr.Dataset, *, epsilon: float = 0.1, level: float = 0.95
) -> xr.Dataset:
    """Per model and snapshot epoch. Complexity is taken at the largest n, which caps it least.

    EMC is interpolated between the sizes tried, and is NaN outside them. The changes are from the
    first epoch that has an EMC to the last.
    """
    history = history.sel(epoch=complexity["epoch"]).sortby("n")
    largest, noise = history["n"].max().item(), complexity.attrs["noise_sd"] ** 2
    df = complexity["by_draw"].sel(term="complexity", n=largest, drop=True) * largest / noise
    errors = history[TRAIN.variable].astype(float).mean("init", skipna=False)
    log_n, threshold = np.log(history["n"].values), np.log(epsilon * noise)

    def log_emc(mean_error: xr.DataArray) -> xr.DataArray:
        log_error = estimates.logarithm(mean_error, histories.floor(history, TRAIN.variable))
        return along("n", crossing, log_n, log_error, threshold)

    with np.errstate(all="ignore"):
        logs = {
            "geometric_emc": jackknife.of_mean(log_emc, errors),
            "geometric_df": jackknife.of_mean(xr.ufuncs.log, df),
        }
    logs[RATIO] = logs["geometric_df"] - logs["geometric_emc"]
    values = xr.Dataset({"by_draw": estimates.stacked(logs)})
    result = xr.Dataset(
        {
            "emc": xr.ufuncs.exp(t_interval(logs["geometric_emc"], level)),
            "degrees_of_freedom": t_interval(df, level),
            "df_per_emc": xr.ufuncs.exp(t_interval(logs[RATIO], level)),
            "diverged_runs": complexity["diverged_runs"].sum("n"),
        },
        attrs=histories.attributes(history) | {"epsilon": epsilon, "level": level, "n": largest},
    )
    models = result["model"].values
    trends, sentences = zip(*(_trend(values.sel(model=m), level) for m in models), strict=True)
    result = result.assign(xr.concat(trends, "model", data_vars="all"))
    return result.assign(sentence=("finding", [*sentences, *say.diverged(result)]))


def _trend(values: xr.Dataset, level: float) -> tuple[xr.Dataset, str]:
    model = values["model"].item()
    known = values["epoch"].values[values["by_draw"].notnull().all(("term", "draw")).values]
    span = [*known[[0, -1]]] if len(known) > 1 else [np.nan, np.nan]
    before, after = (values.reindex(epoch=[epoch]).squeeze("epoch") for epoch in span)
    rows = list(differences.compare(before, after, level))
    found = xr.Dataset({"first_epoch": span[0], "last_epoch": span[1]})
    for name, row in zip(("emc", "df", "ratio"), rows, strict=True):
        bounds = row["change"], row["change_lower"], row["change_upper"]
        found[f"{name}_growth"] = "statistic", list(bounds)
        found[f"{name}_verdict"] = row["verdict"]
    found["claim"] = CLAIMS.get(rows[-1]["verdict"], "not proportional")
    return found, say.emc_complexity(model, span[0], span[1], rows)


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per model and snapshot epoch. The growths and verdicts repeat along epochs."""
    return estimates.table(result, ("model", "epoch"))
