"""Merker and Schuldt's claim: the second descent goes with falling complexity."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis.decomposition import differences, estimates

Place = dict[str, Any]
CLAIMS = {
    "falls": "supported",
    "rises": "contradicted",
    "unchanged": "contradicted",
    "inconclusive": "inconclusive",
    "unknown": "untestable",
}
NO_PEAK = "No curve has a significant peak, so there is no second descent to explain."


def analyse(
    descent: xr.Dataset, bias_variance: xr.Dataset, complexity: xr.Dataset, *, level: float = 0.95
) -> xr.Dataset:
    """How each term changes from a curve's peak to its end, for every curve that has a peak."""
    values = differences.compared({"bias_variance": bias_variance, "complexity": complexity})
    rows, sentences = [], []
    for axis, start, end in descents(descent, values):
        before, after = values.sel(start), values.sel(end)
        found = list(differences.changes(before, after, level))
        claim = next(CLAIMS[row["verdict"]] for row in found if row["quantity"] == "complexity")
        key = "size" if axis == "model" else axis
        curve = {"axis": axis, "family": before["family"].item(), **start}
        curve |= {"peak": float(before[key]), "end": float(after[key])}
        rows += [curve | row | {"claim": claim} for row in found]
        sentences.append(
            f"From the peak of {start['model']} at n = {start['n']} to {_words(axis, end)}:"
            f" {differences.in_words(found)}. The claim that complexity falls is {claim}."
        )
    note = estimates.divergence_note(int(bias_variance["diverged_runs"].sum()))
    attributes = bias_variance.attrs | {"level": level}
    return differences.as_result(rows, (sentences or [NO_PEAK]) + note, attributes)


def descents(descent: xr.Dataset, values: xr.Dataset) -> Iterator[tuple[str, Place, Place]]:
    """Each peak's axis, its place (the nearest snapshot, for an epoch) and its curve's end."""
    epochs = values["epoch"].values
    for index in np.flatnonzero(descent["peak"].notnull().values):
        curve = descent.isel(curve=index)
        axis, peak = curve["axis"].item(), curve["peak"].item()
        fixed = {"model": curve["model"].item(), "n": curve["n"].item(), "epoch": epochs[-1]}
        if axis == "model":
            members = values["size"][values["family"].values == curve["family"].item()]
            labels, positions = members["model"].values, members.values
        else:
            labels = positions = values[axis].values
        at, last = np.abs(np.log(np.maximum(positions, 1) / peak)).argmin(), positions.argmax()
        if at != last:
            start, end = (fixed | {axis: labels[i]} for i in (at, last))
            yield axis, start | {"n": int(start["n"])}, end | {"n": int(end["n"])}


def _words(axis: str, end: Place) -> str:
    return {"model": "{}", "n": "n = {}", "epoch": "epoch {}"}[axis].format(end[axis])


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per curve and quantity. `model`, `n` and `epoch` are those of the peak."""
    return differences.frame(result)
