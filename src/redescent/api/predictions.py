"""A study's last predictions, as a table whose rows can be matched with the user's own."""

import json

import pandas as pd
import xarray as xr

from redescent import storage
from redescent.plan.steps import Plan
from redescent.runtime import saving
from redescent.runtime.imports import fresh_imports
from redescent.runtime.serial import build

SETS = {"train": "row", "common": "point"}
"""The sets of rows that have predictions, and their dimensions."""


def predictions(plan: Plan, path: str, index: pd.Index | None) -> pd.DataFrame:
    """`index` is that of the DataFrame that the study was given, if any."""
    with fresh_imports():
        build(plan, [path])
    last = saving.open_dataset(plan.results / path).reset_coords(drop=True)
    last = last.isel(snapshot=-1, drop=True)
    tables = [path for path, step in plan.needed([path]).items() if step.rule == "prepare_table"]
    if tables and "output" in last.dims:
        about = storage.read_attributes(plan.results / tables[0])
        last["output"] = json.loads(about["class_names"]) or json.loads(about["target_names"])
    frame = pd.concat([_of_set(last, name) for name in SETS], ignore_index=True)
    if index is not None:
        frame.index = index[frame["row_number"].to_numpy() - 1]
    return frame


def _of_set(last: xr.Dataset, name: str) -> pd.DataFrame:
    names = {"row_number": "row_number", "prediction": "prediction", "y": "target"}
    present = {f"{name}_{old}": new for old, new in names.items() if f"{name}_{old}" in last}
    chosen = last[list(present)].rename(present)
    frame = chosen.to_dataframe([*chosen["prediction"].dims]).reset_index()
    frame = frame[frame["target"].notna()]  # a smaller n is padded
    frame.insert(4, "set", name)
    if "row_number" in frame:
        return frame.drop(columns=SETS[name]).astype({"row_number": int})
    return frame.rename(columns={SETS[name]: "row"})
