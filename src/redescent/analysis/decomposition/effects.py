"""What a sweep's setting, or a ladder's rung, does to the decompositions' terms."""

from itertools import product

import xarray as xr

from redescent.analysis.decomposition import differences
from redescent.analysis.decomposition.second_descent import peaks
from redescent.report.sentences import decomposition as say


def analyse(
    bias_variance: dict[str, xr.Dataset] | None = None,
    complexity: dict[str, xr.Dataset] | None = None,
    descent: xr.Dataset | None = None,
    *,
    setting: str = "",
    level: float = 0.95,
) -> xr.Dataset:
    """Each variant against the first, at its last epoch, over the models, n and draws of both.

    Results are by variant, and `descent` is the first's. The sentences are about the first's
    peaks, and about the last model.
    """
    given = {"bias_variance": bias_variance, "complexity": complexity}
    results = {analysis: found for analysis, found in given.items() if found}
    variants = next(iter(results.values()))
    (first, baseline), *others = (
        (label, differences.main_terms({name: found[label] for name, found in results.items()}))
        for label in variants
    )
    tops = [] if descent is None else peaks(descent, baseline)
    peaked = {(at[top]["model"], at[top]["n"]) for axis, at, top in tops if axis != "epoch"}
    rows, sentences = [], []
    for label, values in others:
        before, after = xr.align(*(v.isel(epoch=-1, drop=True) for v in (baseline, values)))
        cells = list(product(before["model"].values.tolist(), before["n"].values.tolist()))
        for model, n in cells:
            place, at_peak = {"model": model, "n": n}, (model, n) in peaked
            found = list(differences.compare(before.sel(place), after.sel(place), level))
            size = float(before["size"].sel(model=model))
            cell = {"variant": label, "baseline": first, **place, "size": size, "at_peak": at_peak}
            rows += [cell | row | {"draws": before.sizes["draw"]} for row in found]
            if at_peak or (model, n) == cells[-1]:
                sentences.append(say.effect(setting, cell, found))
    sentences = (sentences or [say.NOTHING_SHARED]) + say.diverged(*variants.values())
    return differences.as_result(rows, sentences, variants[first].attrs | {"level": level})


table = differences.table
