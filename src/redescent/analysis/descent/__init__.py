"""Is there a double descent? A verdict for every curve of a study; see docs/verdicts.md."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories, noise
from redescent.analysis.curves import Curve, curves
from redescent.analysis.descent.verdict import Verdict, interpolated, judge
from redescent.analysis.overlap import unknown_overlap
from redescent.measures import JUDGED, TEST, TRAIN
from redescent.report.sentences.descent import sentence
from redescent.stats.intervals import STATISTICS, check_level
from redescent.stats.simultaneous import holm

__all__ = ["analyse", "sentence", "table"]

COLUMNS = {
    "axis": str,
    "model": str,
    "family": str,
    "size": float,
    "n_parameters": float,
    "n": float,
    "shape": str,
    "moves": str,
    "reason": str,
    "peak": float,
    "peak_error": float,
    "p_value": float,
    "p_corrected": float,
    "missed": float,
    "interpolated": str,
    "train_jump": str,
    "diverged_runs": int,
    "points": int,
    "points_left_out": int,
}
MIN_MOVE_COLUMNS = 3  # those of a double descent, so that most tables have the same columns
OVERLAP = (
    "draws from one table overlap, and this history lacks the errors by part that allow for it"
)


def analyse(
    history: xr.Dataset,
    *,
    variable: str = TEST.variable,
    level: float = 0.95,
    tolerance: float = 0.01,
) -> xr.Dataset:
    """Judge each curve of `variable` along epochs, model size and sample size.

    Training error counts as zero below `tolerance` times σ², or what `noise.scale` has for it.
    """
    if variable not in JUDGED:
        raise ValueError(f"There is no verdict on {variable!r}; choose from {', '.join(JUDGED)}.")
    check_level(level)
    scale = noise.scale(history)
    threshold = tolerance * scale.variance
    train_floor = float(np.fmax(threshold, histories.floor(history, TRAIN.variable)))
    found = list(curves(history, JUDGED[variable], train_floor))
    overlap_unknown = unknown_overlap(history, JUDGED[variable])
    verdicts = [Verdict(reason=OVERLAP) if overlap_unknown else judge(c, level) for c in found]
    corrected = holm(np.array([verdict.p_value for verdict in verdicts]))
    rows = [
        _row(curve, verdict, threshold) | {"p_corrected": p}
        for curve, verdict, p in zip(found, verdicts, corrected, strict=True)
    ]

    result = _moves(verdicts)
    for name, kind in COLUMNS.items():
        result[name] = "curve", np.array([row[name] for row in rows], dtype=kind)
    sentences = [sentence(row, variable, level) for row in table(result).to_dict("records")]
    result["sentence"] = "curve", np.array(sentences, dtype=str)
    options = {"variable": variable, "level": level, "tolerance": tolerance, "threshold": threshold}
    return result.assign_attrs(histories.attributes(history) | scale.attributes | options)


def _row(curve: Curve, verdict: Verdict, threshold: float) -> dict[str, Any]:
    points = int(np.isfinite(curve.log_error).all(axis=0).sum())
    return {
        **{"model": "", "size": np.nan, "n_parameters": np.nan, "n": np.nan},
        **curve.label,
        **vars(verdict),
        "axis": curve.axis,
        "shape": verdict.shape,
        "moves": verdict.directions,
        "interpolated": interpolated(curve, threshold),
        "diverged_runs": curve.diverged_runs,
        "points": points,
        "points_left_out": len(curve.positions) - points,
    }


def _moves(verdicts: list[Verdict]) -> xr.Dataset:
    """Each curve's moves, padded with NaN to the longest sequence."""
    longest = max([MIN_MOVE_COLUMNS, *(len(verdict.moves) for verdict in verdicts)])
    numbers = np.full((len(verdicts), longest, 5), np.nan)
    for row, verdict in zip(numbers, verdicts, strict=True):
        for slot, move in zip(row, verdict.moves, strict=False):
            slot[:] = move.start, move.end, move.ratio, move.lower, move.upper
    return xr.Dataset(
        {
            "move_start": (("curve", "move"), numbers[..., 0]),
            "move_end": (("curve", "move"), numbers[..., 1]),
            "move_ratio": (("curve", "move", "statistic"), numbers[..., 2:]),
        },
        coords={"move": np.arange(1, longest + 1), "statistic": list(STATISTICS)},
    )


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per curve."""
    columns = {name: result[name].values for name in COLUMNS}
    for number in result["move"].values:
        move = result.sel(move=number)
        numbers = move["move_start"].values, move["move_end"].values, *move["move_ratio"].values.T
        for name, values in zip(("start", "end", "ratio", "lower", "upper"), numbers, strict=True):
            columns[f"move{number}_{name}"] = values
    if "sentence" in result:
        columns["sentence"] = result["sentence"].values
    return pd.DataFrame(columns).astype({"n": "Int64"})
