"""What the tests of the thesis's side claims say."""

import xarray as xr

from redescent.report.numbers import interval


def best_rate(result: xr.Dataset) -> list[str]:
    return [
        f"The best learning rate of `{model}` goes as n to the power"
        f" {interval(*result['exponent'].sel(model=model).values)}."
        for model in result["model"].values
    ]
