"""What the estimates of effective model complexity say."""

from collections import Counter

import numpy as np
import xarray as xr

from redescent.measures import main_errors
from redescent.report.numbers import interval, listed, number, p_value, percent

ESTIMATED = "estimated"
NEVER = "never reached"
CENSORED = "at least the largest size tried"
UNKNOWN = "unknown"


def emc(result: xr.Dataset) -> list[str]:
    """Each model's EMC, then its growth, then the runs that died."""
    last = result.sel(rule="default").isel(epoch=-1)
    models = [last.sel(model=model) for model in last["model"].values]
    when = f" by epoch {last['epoch'].item():,}" if result.sizes["epoch"] > 1 else ""
    sizes = [f"{_rows(one)} for `{one['model'].item()}`" for one in models]
    first = (
        f"The effective model complexity (EMC), the largest sample that training fits{when}, is"
        f" {'; '.join(sizes)}. To fit is to reach a mean {_error(result)} of {threshold(last)}."
    )
    return [first, *filter(None, [*map(_growth, models), *map(_dead, models)])]


def _error(result: xr.Dataset) -> str:
    return main_errors(result.attrs)[0].words if result.attrs.get("classes") else "training MSE"


def threshold(one: xr.Dataset) -> str:
    """Such as `0.025 (0.1 × σ²)`, or `10%`. Results of format 1 do not name their scale."""
    if one.attrs.get("classes"):
        return percent(one["threshold"].item())
    value, source = number(one["threshold"].item()), one.attrs.get("error_scale_source")
    return f"{value} ({one.attrs['epsilon']:g} × {source})" if source else value


def _rows(one: xr.Dataset) -> str:
    estimate, lower, upper = one["emc"].values
    least, largest = one["n"].min().item(), one["n"].max().item()
    if one["status"] == ESTIMATED:
        return f"{interval(estimate, lower, np.floor(upper))} rows"
    if one["status"] == NEVER:
        doubt = (
            f", though up to {min(upper, largest):,.0f} is not excluded" if upper > least else ""
        )
        return f"under {least:,} rows (the fewest tried{doubt})"
    if one["status"] == CENSORED:
        doubt = f", though {lower:,.0f} is not excluded" if lower < largest else ""
        return f"at least {largest:,} rows (the most tried{doubt})"
    return UNKNOWN


def _growth(one: xr.Dataset) -> str:
    if one["growth_p"].isnull():
        return ""
    grows = one["growth_p"] <= 1 - one.attrs["level"]
    return (
        f"{'The' if grows else 'It is undecided whether the'} EMC of `{one['model'].item()}` grows"
        f" with training: it changes by {interval(*one['growth'].values)} rows from the earlier"
        f" half of the recorded epochs to the later ({p_value(one['growth_p'].item())})."
    )


def _dead(one: xr.Dataset) -> str:
    if "dead_runs" not in one or not one["dead_runs"].sum():
        return ""
    return (
        f"Of the {int(one['runs'].sum()):,} runs of `{one['model'].item()}`,"
        f" {int(one['dead_runs'].sum()):,} died: they learnt next to nothing where most did. They"
        f" raise its final mean {_error(one)} by {one['dead_ratio'].item() - 1:.0%}."
    )


def emc_peak(result: xr.Dataset) -> list[str]:
    counts = Counter(result["hypothesis"].values).most_common()
    outcomes = listed([f"{outcome} in {count}" for outcome, count in counts] or ["tested in 0"])
    epsilon = result.attrs["epsilon"]
    limit = f"{epsilon:g} × {result.attrs.get('error_scale_source', 'the scale of the errors')}"
    if result.attrs.get("classes"):
        limit = percent(epsilon)
    said = [
        f"The hypothesis that the {main_errors(result.attrs)[1].words} peaks where training just"
        f" fits the sample (EMC ≈ n) is {outcomes} of {result.sizes['curve']} curves. To fit is to"
        f" reach a {_error(result)} of ε = {limit}."
    ]
    if "ratio_by_epsilon" in result and result["ratio_by_epsilon"].notnull().any():
        ratios = result["ratio_by_epsilon"].sel(statistic="estimate")
        spans = [
            f"{_span(ratio)} at ε = {ratio['epsilon'].item():g}"
            for ratio in ratios.dropna("epsilon", how="all")
        ]
        said.append(f"EMC / n at the peaks depends on the threshold: it is {', '.join(spans)}.")
    return said


def _span(values: xr.DataArray) -> str:
    return " to ".join(dict.fromkeys(number(end.item()) for end in (values.min(), values.max())))
