"""Read the log of runs that were trained elsewhere as a history; see docs/logs.md."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis.cuts import UNKNOWN_N
from redescent.errors import InputError
from redescent.measures import BATCH, TEST, TEST_ERROR_RATE, TRAIN, TRAIN_ERROR_RATE

RUN = ["model", "n", "draw", "init"]
RATE = "(error_rate|err|acc|accuracy)"
NAMES = {
    "model": "model|model_name|arch|architecture",
    "n": "n|n_train|train_size|n_samples|num_samples|sample_size",
    "draw": "draw",
    "init": "init|seed|random_seed|run|run_id|run_name|trial|repeat|rep|fold|version",
    "epoch": "epoch|epochs",
    "step": "step|steps|global_step|iteration|iter|batch",
    "size": "size|width|hidden|hidden_size|hidden_dim|depth|n_parameters|n_params|params",
    TRAIN.variable: "train_mse|(train_|training_)?(mse|loss|error)(_epoch|_step)?|loss_train",
    TEST.variable: "test_mse|(test|val|valid|validation|eval|dev)_(mse|loss|error)(_epoch)?"
    "|loss_(test|val|valid|validation)",
    BATCH.variable: "batch_loss",
    TRAIN_ERROR_RATE.variable: f"(train_|training_)?{RATE}(_epoch|_step)?|{RATE}_train",
    TEST_ERROR_RATE.variable: f"(test|val|valid|validation|eval|dev)_{RATE}(_epoch)?"
    f"|{RATE}_(test|val|valid|validation)",
}
"""What each column may be called, in lower case and with `_` between words."""
LOSSES = TRAIN.variable, TEST.variable, BATCH.variable
RATES = TRAIN_ERROR_RATE.variable, TEST_ERROR_RATE.variable
TESTED = TEST.variable, TEST_ERROR_RATE.variable
UNKNOWN_CLASSES = -1
"""A log does not say how many there are."""
READERS = {
    ".parquet": pd.read_parquet,
    ".json": pd.read_json,
    ".jsonl": lambda path: pd.read_json(path, lines=True),
    ".tsv": pd.read_table,
}


def as_history(given: object, wants_rates: bool = False) -> xr.Dataset:
    log = _frame(given)
    named_index = any(name and name not in log for name in log.index.names)
    log = log.reset_index(drop=not named_index)
    log = _wide(log.set_axis(_plain(log.columns), axis="columns"))
    sources = _sources(log)
    errors = _chosen_errors(sources, wants_rates)
    if not errors:
        examples = "`val_error_rate` or `val_acc`" if wants_rates else "`val_loss` or `val_acc`"
        raise InputError(
            f"the curves need rows, and a column of errors such as {examples}; they have"
            f" {', '.join(log.columns)}"
        )
    sources = {k: column for k, column in sources.items() if k in errors or k not in LOSSES + RATES}
    if sources.keys() & {"epoch", "step"}:
        # Loggers give other things, such as the learning rate, rows of their own.
        has_error = log[[sources[name] for name in errors]].notna().any(axis="columns")
        log = log[log.loc[:, log[has_error].isna().all()].isna().all(axis="columns")]
    rows = pd.DataFrame({name: log[column] for name, column in sources.items()})
    rates = {name: _error_rate(log[sources[name]]) for name in errors if name in RATES}
    rows = rows.assign(**rates)
    if len(sources) == len(errors):  # nothing but errors, as in Keras's history
        rows["epoch"] = rows.index + 1
    time = "step" if "step" in rows and "epoch" not in rows else "epoch"
    rows = _with_runs(rows.rename(columns={time: "epoch"}), errors, sources)
    models = rows.assign(n_parameters=log.get("n_parameters", np.nan))
    models = models.sort_values(["family", "size"]).drop_duplicates("model").set_index("model")
    found = _by_epoch(rows, errors).to_xarray().reindex(model=models.index.to_numpy(str))
    along = {
        "family": models["family"].to_numpy(str),
        "size": models["size"].to_numpy(),
        "n_parameters": models["n_parameters"].to_numpy(),
    }
    if sources.get("size", "size") in ("width", "depth"):
        along["size_label"] = np.full(len(models), sources["size"].capitalize())
    # A run that diverged and then logged nothing more has not recovered.
    lost = np.isinf(found[errors[:2]].to_dataarray()).any("variable")
    for name in errors:
        unrecovered = (lost.cumsum("epoch") > 0) & found[name].notnull().any(RUN)
        found[name] = found[name].where(found[name].notnull() | ~unrecovered, np.inf)
        found[name].attrs["column"] = name if name in rates else sources[name]
    found = found.assign_coords({name: ("model", column) for name, column in along.items()})
    if rates:
        found.attrs["classes"] = UNKNOWN_CLASSES
    return found.assign_attrs(study="curves", time=time)


def _frame(log: object) -> pd.DataFrame:
    is_file = isinstance(log, str | PathLike)
    try:
        if isinstance(log, str | PathLike):
            return READERS.get(Path(log).suffix.lower(), pd.read_csv)(log)
        if isinstance(log, pd.DataFrame | Mapping | list):
            return pd.DataFrame(log)
    except (OSError, ValueError) as error:
        what = log if is_file else f"this {type(log).__name__}"
        raise InputError(f"cannot read {what} as a table of curves: {error}") from error
    raise InputError(f"curves should be a DataFrame or a file's name, not {type(log).__name__}")


def _chosen_errors(sources: dict[str, str], wants_rates: bool) -> list[str]:
    """The losses or the error rates: unless asked, the losses, if they are as well tested."""
    losses, rates = ([name for name in kind if name in sources] for kind in (LOSSES, RATES))
    only_rates_tested = TEST_ERROR_RATE.variable in rates and TEST.variable not in losses
    return rates if wants_rates or only_rates_tested or not losses else losses


def _error_rate(column: pd.Series) -> pd.Series:
    """As a share, from an error rate or an accuracy, either of which may be in percent."""
    if not pd.api.types.is_numeric_dtype(column) or (column < 0).any() or (column > 100).any():
        raise InputError(f"the column `{column.name}` must hold shares or percentages")
    share = column / 100 if column.max() > 1 else column
    return 1 - share if "acc" in str(column.name) else share


def _plain(names: pd.Index | pd.Series) -> list[str]:
    return [re.sub(r"\W+", "_", str(name).lower()).strip("_") for name in names]


def _wide(log: pd.DataFrame) -> pd.DataFrame:
    """Give each error a column, where a column such as `split` or `tag` tells them apart."""
    log = log.loc[:, ~log.columns.duplicated()]
    for key in log.columns.intersection(
        ["split", "phase", "stage", "mode", "set", "metric", "tag"]
    ):
        labels = pd.Series(_plain(log[key]), log.index)
        for value in [c for c in log if re.fullmatch(f"loss|mse|error|value|{RATE}", c)]:
            names = labels if value == "value" else labels + f"_{value}"
            names = names.replace(
                r"^(train|training|val|valid|validation|test)$", r"\1_loss", regex=True
            )
            if any(re.fullmatch(NAMES[test], name) for test in TESTED for name in names.unique()):
                columns = {name: log[value].where(names == name) for name in names.unique()}
                log = log.drop(columns=value).assign(**columns)
    return log


def _sources(log: pd.DataFrame) -> dict[str, str]:
    """The log's column for each of ours: our own name, or else the one that holds the most."""
    sources = {}
    for name, pattern in NAMES.items():
        found = [c for c in log if re.fullmatch(pattern, c) and log[c].notna().any()]
        if name in found:
            sources[name] = name
            continue
        if name == "size":  # a constant width is a setting, and no sweep
            within = log.groupby(log[sources["model"]] if "model" in sources else lambda _: 0)
            found = [column for column in found if within[column].nunique().max() > 1]
            found = found[:1]
        if found:
            sources[name] = max(found, key=lambda column: log[column].nunique())
    return sources


def _with_runs(rows: pd.DataFrame, errors: list[str], sources: dict[str, str]) -> pd.DataFrame:
    """Check the columns, and say of each row which run it belongs to."""
    defaults = {"model": "model", "n": UNKNOWN_N, "size": 1, "draw": 0, "init": 0, "epoch": 1}
    rows = rows.assign(**{key: value for key, value in defaults.items() if key not in rows})
    for name in defaults:
        if rows[name].isna().any():
            raise InputError(f"the column `{sources.get(name, 'step')}` has gaps")
    for name in ("n", "size", "epoch", *errors):
        if not pd.api.types.is_numeric_dtype(rows[name]) or (rows[name] < 0).any():
            column = sources.get(name, "step")
            raise InputError(f"the column `{column}` must hold numbers, none of them negative")
    rows["model"] = rows["family"] = rows["model"].astype(str)
    if "size" in sources:
        rows["model"] += rows["size"].map("[{:.12g}]".format)
    # A seed that several models share pairs their runs. A name that is one run's alone does not.
    is_shared = len(rows.drop_duplicates(RUN)) > len(rows.drop_duplicates(RUN[2:]))
    rows["init"] = pd.factorize(rows["init"], sort=True)[0]
    rows["init"] = rows.groupby(["draw"] if is_shared else RUN[:3])["init"].rank("dense") - 1
    return rows.astype({"init": int} | dict.fromkeys(errors, float))


def _by_epoch(rows: pd.DataFrame, errors: list[str]) -> pd.DataFrame:
    """A row for each run and epoch: infinite where it has diverged, and NaN where unmeasured."""
    place = [*RUN, "epoch"]
    moment = [*place, "step"] if "step" in rows else place
    for name in errors:
        measured = rows.dropna(subset=name)
        if (twice := measured.duplicated(moment)).any():
            varied = [key for key in moment if rows[key].nunique() > 1] or ["model"]
            where = ", ".join(f"{key} = {measured.loc[twice, key].iloc[0]}" for key in varied)
            raise InputError(
                f"two rows have {where}; tell them apart by `model`, `size`, `draw`, `seed`,"
                " `epoch` or `step`"
            )
    epochs = rows.sort_values(moment).groupby(place, observed=True)
    values = epochs.agg({name: "last" if name in TESTED else "mean" for name in errors})
    for_good = values.groupby(RUN, observed=True).bfill().isna()
    always_logged = (values.isna() == for_good).all()
    diverged = for_good & always_logged & (len(values) == len(rows))
    if always_logged.any():
        diverged.loc[for_good.all(axis="columns"), always_logged] = True
    return values.mask(diverged, np.inf)
