"""A study's results in a few sentences, the most telling first."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import PurePosixPath

import numpy as np
import xarray as xr

from redescent.analysis import emc
from redescent.analysis.emc import peak as emc_peak
from redescent.report.sentences import descent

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
        return descent.descent(result)
    if "sentence" in result:
        return sentences(result)[:FEW]
    own = {
        "emc": _emc,
        "emc_peak": _emc_peak,
        "best_rate": _best_rate,
        "closed_form": descent.closed_form,
    }
    return list(own[analysis](result))[:FEW] if analysis in own else []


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


def _interval(lower: float, upper: float) -> str:
    if np.isnan(lower):
        return ""
    return f" ({lower:.3g} or more)" if np.isinf(upper) else f" ({lower:.4g} to {upper:.4g})"
