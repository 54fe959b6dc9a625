"""Is there a double descent? A verdict for every curve of a study; see docs/verdicts.md."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories, noise
from redescent.analysis.curves import Curve, curves
from redescent.analysis.cuts import UNSWEPT, main_axis
from redescent.analysis.descent.verdict import Verdict, interpolated, is_final, judge
from redescent.analysis.overlap import unknown_overlap
from redescent.errors import InputError
from redescent.measures import JUDGED, main_errors
from redescent.report.sentences.descent import description, each_curve
from redescent.stats.intervals import STATISTICS, check_level
from redescent.stats.simultaneous import MIN_DRAWS, holm

__all__ = ["analyse", "settled", "table"]

COLUMNS = {
    "axis": str,
    "model": str,
    "family": str,
    "size": float,
    "n_parameters": float,
    "n": float,
    "measure": str,
    "answer": str,
    "shape": str,
    "moves": str,
    "reason": str,
    "peaks": int,
    "peak": float,
    "peak_error": float,
    "p_value": float,
    "p_corrected": float,
    "missed": float,
    "draws_needed": float,
    "interpolated": str,
    "train_jump": str,
    "diverged_runs": int,
    "points": int,
    "points_left_out": int,
}
FOR_SENTENCES = {"along": str, "description": str}
OVERLAP = "draws from one table overlap, and this history lacks the errors by part to allow for it"


def analyse(
    history: xr.Dataset,
    *,
    variable: str = "",
    level: float = 0.95,
    tolerance: float = 0.01,
    margin: float = 1.05,
) -> xr.Dataset:
    """Judge each curve of `variable` along epochs, model size and sample size.

    By default that is the test MSE or, of classes, the test error rate.
    The answer is `no peak` if every rise and fall by a factor over `margin` is excluded. Training
    error counts as zero below `tolerance` times σ², or what `noise.scale` has in its place.
    """
    train, test = main_errors(history.attrs)
    variable = variable or test.variable
    if variable not in JUDGED:
        raise InputError(f"There is no verdict on {variable!r}; choose from {', '.join(JUDGED)}.")
    if not margin > 1:
        raise InputError(f"The margin is a factor above 1, such as 1.05, not {margin}.")
    check_level(level)
    history, measure = histories.seeds_as_draws(history), JUDGED[variable]
    scale = noise.scale(history)
    threshold = tolerance * scale.variance
    train_floor = float(np.fmax(threshold, histories.floor(history, train.variable)))
    found = list(curves(history, measure, train_floor))
    verdicts = [
        Verdict(reason=OVERLAP)
        if unknown_overlap(history, measure)
        else judge(curve, level, margin, histories.looks(history))
        for curve in found
    ]
    corrected = holm(np.array([verdict.p_value for verdict in verdicts]))
    rows = [
        _row(curve, verdict, threshold) | {"measure": variable, "p_corrected": p}
        for curve, verdict, p in zip(found, verdicts, corrected, strict=True)
    ]

    result = _moves_and_peaks(verdicts)
    for name, kind in (COLUMNS | FOR_SENTENCES).items():
        result[name] = "curve", np.array([row[name] for row in rows], dtype=kind)
    options = {"variable": variable, "level": level, "tolerance": tolerance, "margin": margin}
    result.attrs = histories.attributes(history) | scale.attributes | options
    result.attrs |= {"threshold": threshold, "main_axis": main_axis(history, variable)}
    return result.assign(sentence=("curve", np.array(each_curve(result), dtype=str)))


def settled(history: xr.Dataset, *, variable: str = "", **options: float) -> bool:
    """Whether each curve of the main figure has its answer, or can get none from more draws."""
    if history.sizes["draw"] < MIN_DRAWS:
        return False
    result = analyse(history, variable=variable, **options)
    main = table(result).query("axis == @axis", local_dict={"axis": main_axis(history, variable)})
    if (history["family"] != UNSWEPT).any():
        main = main[(main["family"] != UNSWEPT) | (main["axis"] != "model")]
    rows = main[["answer", "p_corrected", "draws_needed"]].to_numpy()
    return all(is_final(answer, p, needed, result.attrs["level"]) for answer, p, needed in rows)


def _row(curve: Curve, verdict: Verdict, threshold: float) -> dict[str, Any]:
    points = int(np.isfinite(curve.log_error).all(axis=0).sum())
    untested = np.isnan(verdict.p_value) and verdict.draws_needed == MIN_DRAWS
    seen = curve.label["along"], curve.positions, np.exp(curve.heights(1))
    return {
        **{"model": "", "size": np.nan, "n_parameters": np.nan, "n": np.nan},
        **curve.label,
        **vars(verdict),
        "axis": curve.axis,
        "shape": verdict.shape,
        "moves": verdict.directions,
        "peaks": len(verdict.tops),
        "interpolated": interpolated(curve, threshold),
        "diverged_runs": curve.diverged_runs,
        "points": points,
        "points_left_out": len(curve.positions) - points,
        "description": description(*seen) if untested else "",
    }


def _padded(lists: list[Sequence[Sequence[float]]], at_least: int, numbers: int) -> np.ndarray:
    """Curve × item × number, with NaN past a curve's last item."""
    padded = np.full((len(lists), max([at_least, *map(len, lists)]), numbers), np.nan)
    for row, items in zip(padded, lists, strict=True):
        row[: len(items)] = np.reshape(items, (-1, numbers))
    return padded


def _moves_and_peaks(verdicts: list[Verdict]) -> xr.Dataset:
    """There is always room for a double descent, so that most tables have the same columns."""
    moves = _padded([[move[1:] for move in verdict.moves] for verdict in verdicts], 3, 5)
    tops = _padded([verdict.tops for verdict in verdicts], 1, 2)
    return xr.Dataset(
        {
            "move_start": (("curve", "move"), moves[..., 0]),
            "move_end": (("curve", "move"), moves[..., 1]),
            "move_ratio": (("curve", "move", "statistic"), moves[..., 2:]),
            "top_at": (("curve", "top"), tops[..., 0]),
            "top_error": (("curve", "top"), tops[..., 1]),
        },
        coords={
            "move": np.arange(1, moves.shape[1] + 1),
            "top": np.arange(1, tops.shape[1] + 1),
            "statistic": list(STATISTICS),
        },
    )


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per curve."""
    columns = {name: result[name].values for name in COLUMNS if name in result}
    for number in result["move"].values:
        move = result.sel(move=number)
        numbers = move["move_start"].values, move["move_end"].values, *move["move_ratio"].values.T
        for name, values in zip(("start", "end", "ratio", "lower", "upper"), numbers, strict=True):
            columns[f"move{number}_{name}"] = values
    for number in range(result.sizes.get("top", 0)):
        for name in "at", "error":
            columns[f"peak{number + 1}_{name}"] = result[f"top_{name}"].isel(top=number).values
    return pd.DataFrame(columns | {"sentence": result["sentence"].values}).astype({"n": "Int64"})
