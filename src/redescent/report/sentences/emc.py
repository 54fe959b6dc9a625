"""What the estimates of effective model complexity say."""

from collections import Counter

import xarray as xr

from redescent.report.numbers import interval, number

ESTIMATED = "estimated"
NEVER = "never reached"
CENSORED = "at least the largest size tried"
UNKNOWN = "unknown"


def emc(result: xr.Dataset) -> list[str]:
    last = result.sel(rule="default").isel(epoch=-1)
    return [_size(last.sel(model=model)) for model in last["model"].values]


def _size(one: xr.Dataset) -> str:
    rows = {
        ESTIMATED: f"{interval(*one['emc'].values)} training rows",
        NEVER: f"under {one['n'].min().item():,} rows, the fewest tried",
        CENSORED: f"at least {one['n'].max().item():,} rows, the most tried",
        UNKNOWN: "unknown",
    }
    return (
        f"The effective model complexity (EMC) of {one['model'].item()}, the largest sample that it"
        f" fits to a training MSE of {number(one['threshold'].item())} by epoch"
        f" {one['epoch'].item():,}, is {rows[one['status'].item()]}."
    )


def emc_peak(result: xr.Dataset) -> list[str]:
    counts = Counter(result["hypothesis"].values).most_common()
    outcomes = ", ".join(f"{outcome} in {count}" for outcome, count in counts)
    cases = result.sizes["curve"]
    return [f"That test error peaks where n is near the EMC is {outcomes} of {cases} cases."]
