"""How the decompositions' terms change from one place to another, draw by draw."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.decomposition import estimates
from redescent.report.sentences.decomposition import NEGLIGIBLE
from redescent.stats.intervals import t_interval

Row = dict[str, Any]
NUMBERS = "before", "after", "change", "change_lower", "change_upper"
MAIN_TERMS = {
    "bias_variance": (
        "geometric_test_mse",
        "geometric_variance",
        "variance",
        "variance_data",
        "variance_training",
        "bias2",
    ),
    "complexity": ("train_mse", "complexity", "geometric_effective_parameters"),
}
CLAIMS = {
    "falls": "supported",
    "rises": "contradicted",
    "unchanged": "contradicted",
    "inconclusive": "inconclusive",
    "unknown": "untestable",
}


def main_terms(results: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """The values of the terms that the paper's claims are about, from results by analysis."""
    chosen = []
    for analysis, result in results.items():
        names = list(MAIN_TERMS[analysis])
        if "bias2" in names and result["noise"].isnull().all():
            names[names.index("bias2")] = "bias2_and_noise"  # which changes just as bias² does
        values = result[[name for name in ("by_draw", "by_part") if name in result]]
        chosen.append(values.sel(term=names))
    return xr.concat(chosen, "term", data_vars="all", fill_value=0, join="exact")


def compare(before: xr.Dataset, after: xr.Dataset, level: float) -> Iterator[Row]:
    """A row for each term. A geometric term changes by a ratio, and any other by a difference.

    Of ensembles of different sizes, the draws that both have are used. Leaving out the others'
    pseudo-values is sound: each is unbiased, and depends on other draws only to second order.
    """
    draws = slice(min(before.sizes["draw"], after.sizes["draw"]))
    before, after = before.isel(draw=draws), after.isel(draw=draws)
    rounding = histories.floor(before, "train_mse")
    with np.errstate(all="ignore"):
        moved = after - before
        intervals = t_interval(moved["by_draw"], level, moved.get("by_part")).transpose("term", ...)
        starts, stops = (v["by_draw"].mean("draw", skipna=False).values for v in (before, after))
        names = moved["term"].values.tolist()
        for term, interval, *ends in zip(names, intervals.values, starts, stops, strict=True):
            ratio = term.startswith(estimates.GEOMETRIC)
            negligible = NEGLIGIBLE if ratio else max(NEGLIGIBLE * abs(ends[0]), rounding)
            numbers = np.exp([*ends, *interval]) if ratio else [*ends, *interval]
            yield {
                "quantity": term,
                "measure": "ratio" if ratio else "difference",
                **dict(zip(NUMBERS, numbers, strict=True)),
                "verdict": _judge(interval[1], interval[2], negligible),
            }


def _judge(lower: float, upper: float, negligible: float) -> str:
    if np.isnan(lower):
        return "unknown"
    if -negligible <= lower and upper <= negligible:
        return "unchanged"
    return "falls" if upper < 0 else "rises" if lower > 0 else "inconclusive"


def claim_of_fall(rows: list[Row], quantity: str) -> str:
    """What the rows make of a claim that `quantity` falls."""
    return next(CLAIMS[row["verdict"]] for row in rows if row["quantity"] == quantity)


def as_result(rows: list[Row], sentences: list[str], attributes: Mapping[Any, Any]) -> xr.Dataset:
    """The rows' columns along `row`. With no rows, the columns that all such results have."""
    names = rows[0] if rows else ("quantity", "measure", *NUMBERS, "verdict")
    columns = {name: ("row", np.array([row[name] for row in rows])) for name in names}
    return xr.Dataset(columns, attrs=attributes).assign(sentence=("finding", sentences))


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row for each comparison and quantity."""
    return pd.DataFrame({k: v.values for k, v in result.data_vars.items() if v.dims == ("row",)})
