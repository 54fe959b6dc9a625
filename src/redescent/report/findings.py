"""A study's results in a few sentences, the most telling first."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import descent, emc
from redescent.analysis.emc import peak as emc_peak
from redescent.report.sentences.descent import ERRORS, POSITIONS, SHAPES

AXES = {"model": "model size", "n": "sample size", "epoch": "epochs"}
FEW = 3
"""So many items are spelled out. More are counted."""


def findings(study: str, results: Mapping[str, xr.Dataset]) -> list[str]:
    """`results` is by path. Each analysis has its say before any has a second."""
    said = []
    for path in sorted(results, key=lambda path: PurePosixPath(path).parent.name != study):
        folder, analysis = PurePosixPath(path).parent.name, PurePosixPath(path).stem
        is_variant = folder.startswith(f"{study}.")
        if not (is_variant and f"studies/{study}/{analysis}.nc" in results):
            label = "" if folder == study else f"{folder.removeprefix(f'{study}.')}: "
            said.append([label + text for text in _paragraphs(analysis, results[path])])
    return [text for turn in zip_longest(*said) for text in turn if text]


def sentences(result: xr.Dataset) -> list[str]:
    """All that an analysis says itself."""
    found = result["sentence"].values.flat if "sentence" in result else ()
    return [str(text) for text in found if text]


def _paragraphs(analysis: str, result: xr.Dataset) -> list[str]:
    if analysis.endswith("descent") and "move_ratio" in result:
        return list(_descents(result))
    if "sentence" in result:
        return sentences(result)[:FEW]
    own = {"emc": _emc, "emc_peak": _emc_peak, "best_rate": _best_rate, "closed_form": _closed_form}
    return list(own[analysis](result))[:FEW] if analysis in own else []


def _descents(result: xr.Dataset) -> Iterator[str]:
    rows, error = descent.table(result), ERRORS[result.attrs["variable"]]
    rows["variant"] = result["variant"].values if "variant" in result else ""
    rows["peaks"] = rows["peak"].notna()
    # Among many curves, one may peak by chance.
    rows["firm"] = rows["peaks"] & (rows["p_corrected"] <= 1 - result.attrs["level"])
    for axis, name in AXES.items():
        along = rows[rows["axis"] == axis]
        if axis == "model" and (along["family"] != "models").any():
            along = along[along["family"] != "models"]  # baselines beside a sweep form no curve
        if len(along) > FEW:
            yield f"Along {name}, {error} {_counted(along)}.{_caveats(along)}"
        elif len(along):
            clauses = [_one_curve(row, along) for row in along.to_dict("records")]
            yield f"Along {name}, {error} {'; it '.join(clauses)}.{_caveats(along)}"


def _caveats(rows: pd.DataFrame) -> str:
    """No peak means little where training never fitted its rows."""
    never = int((~rows["peaks"] & (rows["interpolated"] == "never interpolated")).sum())
    share = f" in {never} of these" * (never < len(rows))
    text = f" Training never interpolated{share}, so a peak may lie out of range." * bool(never)
    diverged = int(rows["diverged_runs"].sum())
    return text + f" {diverged} of the runs diverged." * bool(diverged)


def _name(row: Mapping[Any, Any], rows: pd.DataFrame) -> str:
    """What tells a curve from the others."""
    name = row["model"] or row["family"]
    if row["variant"]:
        alone = len(rows) == rows["variant"].nunique()
        variant = "the value " * row["variant"][0].isdigit() + row["variant"]
        name = variant if alone else f"{name} at {variant}"
    return name + (f" at n = {row['n']}" if rows["n"].nunique() > 1 and not row["variant"] else "")


def _one_curve(row: Mapping[Any, Any], rows: pd.DataFrame) -> str:
    name = "the models" if _name(row, rows) == "models" else _name(row, rows)
    if row["shape"] == "inconclusive":
        return f"gets no verdict for {name}: {row['reason']}"
    if not row["peaks"]:
        return f"{SHAPES[row['shape']]} for {name}, with no significant peak"
    doubt = "" if row["firm"] else ", which may be chance among this many curves"
    top = POSITIONS[row["axis"]].format(row["peak"])
    return f"{SHAPES[row['shape']]} for {name}, with its top at {top}{doubt}"


def _counted(rows: pd.DataFrame) -> str:
    if rows["p_value"].isna().all():
        return f"gets no verdict: {rows['reason'].iloc[0]}"
    firm, doubtful = rows[rows["firm"]], int((rows["peaks"] & ~rows["firm"]).sum())
    names = [_name(row, rows) for row in firm.to_dict("records")]
    listed = f" ({', '.join(names[: 2 * FEW])}{', …' * (len(names) > 2 * FEW)})" if names else ""
    doubt = f"; {doubtful} more may be chance among this many curves" if doubtful else ""
    return f"has a significant peak in {len(firm) or 'none'} of {len(rows)} curves{listed}{doubt}"


def _emc(result: xr.Dataset) -> Iterator[str]:
    rows = emc.table(result.sel(rule=["default"]).isel(epoch=[-1]))
    for row in rows.to_dict("records"):
        sizes = result["n"].values
        value = {
            emc.NEVER: f"under {sizes.min()} rows, the fewest tried",
            emc.CENSORED: f"at least {sizes.max()} rows, the most tried",
            emc.UNKNOWN: "unknown",
        }.get(
            row["status"], f"{row['emc']:.0f} rows{_interval(row['emc_lower'], row['emc_upper'])}"
        )
        yield (
            f"The effective model complexity (EMC) of {row['model']}, the largest sample that it"
            f" fits to a training MSE of {row['threshold']:.3g} by epoch {row['epoch']},"
            f" is {value}."
        )


def _emc_peak(result: xr.Dataset) -> Iterator[str]:
    counts = emc_peak.table(result)["hypothesis"].value_counts()
    outcomes = ", ".join(f"{outcome} in {count}" for outcome, count in counts.items())
    yield f"That test error peaks where n is near the EMC is {outcomes} of {counts.sum()} cases."


def _best_rate(result: xr.Dataset) -> Iterator[str]:
    for model in result["model"].values:
        exponent, lower, upper = result["exponent"].sel(model=model).values
        yield (
            f"The best learning rate of {model} goes as n to the power {exponent:.2g}"
            f"{_interval(lower, upper)}."
        )


def _closed_form(result: xr.Dataset) -> Iterator[str]:
    covered = result["covered"]
    yield (
        f"The {result.attrs['level']:.0%} interval of the simulated test error holds the closed"
        f" form at {int(covered.sum())} of {int(covered.count())} points."
    )


def _interval(lower: float, upper: float) -> str:
    if np.isnan(lower):
        return ""
    return f" ({lower:.3g} or more)" if np.isinf(upper) else f" ({lower:.4g} to {upper:.4g})"
