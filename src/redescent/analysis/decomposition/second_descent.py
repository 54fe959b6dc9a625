"""Merker and Schuldt's claim: the second descent goes with falling complexity."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from redescent.analysis.decomposition import differences
from redescent.report.sentences import decomposition as say

Place = dict[str, Any]


def analyse(
    descent: xr.Dataset, bias_variance: xr.Dataset, complexity: xr.Dataset, *, level: float = 0.95
) -> xr.Dataset:
    """How each term changes from a curve's peak to its end, for every curve that has a peak.

    A row's `model`, `n` and `epoch` are those of the peak.
    """
    values = differences.main_terms({"bias_variance": bias_variance, "complexity": complexity})
    rows, sentences = [], []
    for axis, start, end in descents(descent, values):
        before, after = values.sel(start), values.sel(end)
        found = list(differences.compare(before, after, level))
        claim = differences.claim_of_fall(found, "complexity")
        key = "size" if axis == "model" else axis
        curve = {"axis": axis, "family": before["family"].item(), **start}
        curve |= {"peak": float(before[key]), "end": float(after[key])}
        rows += [curve | row | {"claim": claim} for row in found]
        sentences.append(say.second_descent(curve, end, found, claim))
    sentences = (sentences or [say.NO_PEAK]) + say.diverged(bias_variance)
    return differences.as_result(rows, sentences, bias_variance.attrs | {"level": level})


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


table = differences.table
