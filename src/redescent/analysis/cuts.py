"""Cut anything that runs over model, n and epoch into lines along one of the three."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

AXES = ("epoch", "model", "n")
UNKNOWN_N = 0
"""The n of curves whose log does not give it."""
UNSWEPT = "models"
"""The family of the models that belong to no sweep."""


class Cut(NamedTuple):
    fixed: dict[str, Any]
    """What tells it from the other cuts along its axis: a model or a family, and n."""
    positions: np.ndarray
    values: xr.Dataset


def cuts(data: xr.Dataset, axis: str) -> Iterator[Cut]:
    """Along models or n, a cut is at the last epoch."""
    if axis != "epoch":
        data = data.isel(epoch=-1)
    if axis == "model":
        for family in dict.fromkeys(data["family"].values):
            members = data.isel(model=data["family"].values == family).sortby("size")
            for n in data["n"].values:
                yield Cut({"family": family, "n": n}, members["size"].values, members.sel(n=n))
        return
    for model in data["model"].values:
        for n in data["n"].values if axis == "epoch" else [None]:
            fixed = {"model": model} if n is None else {"model": model, "n": n}
            yield Cut(fixed, data[axis].values, data.sel(fixed))


def size_label(data: xr.Dataset) -> str:
    """What these models' sizes are, such as Width; empty if that is unknown or differs."""
    swept = data["family"].values != UNSWEPT
    if not swept.any():
        return "Parameters"
    labels = set(data["size_label"].values[swept]) if "size_label" in data.coords else ()
    return str(*labels) if len(labels) == 1 else ""


def main_axis(data: xr.Dataset, variable: str = "") -> str:
    """The axis of a study's main figure, or of that of `variable`, which may have no epochs."""
    members = Counter(data["family"].values)
    swept = sum(count for family, count in members.items() if family != UNSWEPT and count > 1)
    if data.sizes["n"] > max(swept, 1):
        return "n"
    epochs = data.get(variable, data).sizes.get("epoch", 1)
    return "epoch" if epochs > 1 and not swept else "model"
