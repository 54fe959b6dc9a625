"""Definition 2.7.1: where the expected training error rises through ε, between the sizes tried.

The total squared error, n times the mean, is taken to be convex in n. For least squares it is zero
up to the number of features, and a straight line from there. So between two sizes it lies under
their chord, and over the line that comes back from the next two sizes.
"""

import numpy as np
import xarray as xr

from redescent.stats.intervals import positive_interval, t_interval, with_bounds


@np.errstate(all="ignore")  # an error may be zero, or infinite
def estimate(
    per_draw: xr.DataArray, threshold: xr.DataArray, level: float, parts: xr.DataArray | None = None
) -> xr.DataArray:
    """EMC in whole rows, with its interval. It is 0 if no size passes, and NaN without errors.

    A NaN error was not measured. On a table, `parts` is from `overlap.part_deviations`.
    """
    line = _line_from_the_right(per_draw)
    mean, line_mean = per_draw.mean("draw"), line.mean("draw")
    bends = t_interval(line - per_draw, level, gaps=True).sel(statistic="upper", drop=True) < 0
    by_chord = _crossing(mean, mean, threshold)
    by_line = _crossing(mean, line_mean.where(bends, mean), threshold)
    # Within a bend, a network's error rises about as a power of n.
    middle = _crossing(mean, mean, threshold, logarithmic=True).clip(by_chord, by_line)

    # Rounding to whole rows and the bend leave a range that no number of draws can narrow. Where
    # that exceeds a standard error, only one end can miss (after Imbens and Manski, 2004).
    both = _ends(per_draw, threshold, level, parts)
    one = _ends(per_draw, threshold, max(2 * level - 1, level / 2), parts)
    standard_error = (both["upper"] - both["lower"] - (by_line - by_chord)) / 4
    ends = one.where(1 + by_line - by_chord > standard_error, both)

    lower, upper = _whole(ends["lower"].clip(max=middle)), ends["upper"].clip(min=middle)
    has_interval = (xr.ufuncs.isfinite(mean) & (per_draw.count("draw") > 1)).any("n")
    found = with_bounds(_whole(middle), lower.where(has_interval), upper.where(has_interval))
    return found.where(mean.notnull().any("n") & threshold.notnull())


def _ends(
    per_draw: xr.DataArray, threshold: xr.DataArray, level: float, parts: xr.DataArray | None
) -> xr.Dataset:
    """Where the chord's upper limit crosses the threshold, and where the line's lower one does."""
    mean, low, high = positive_interval(per_draw, level, parts, gaps=True).drop_vars("statistic")
    line_parts = None if parts is None else _line_from_the_right(parts)
    line = t_interval(_line_from_the_right(per_draw), level, line_parts, gaps=True)
    line_low = line.sel(statistic="lower", drop=True).fillna(-np.inf)
    upper = _crossing(low, line_low, threshold).clip(min=low["n"].min())
    fails = (low > threshold) | xr.ufuncs.isinf(mean)
    is_closed = (fails & (low["n"] >= _whole(upper))).any("n")
    return xr.Dataset(
        {"lower": _crossing(high, high, threshold), "upper": upper.where(is_closed, np.inf)}
    )


def _whole(rows: xr.DataArray) -> xr.DataArray:
    """Rounded down, but for the last bits of a crossing that lies on a size."""
    return xr.ufuncs.floor(rows + 1e-6)


def _line_from_the_right(error: xr.DataArray) -> xr.DataArray:
    """The error at each size if the total error ran straight through the next two."""
    n = error["n"].astype(float)
    total = error * n
    slope = (total.shift(n=-2) - total.shift(n=-1)) / (n.shift(n=-2) - n.shift(n=-1))
    return (total.shift(n=-1) - slope * (n.shift(n=-1) - n)) / n


def _crossing(
    error: xr.DataArray, start: xr.DataArray, threshold: xr.DataArray, logarithmic: bool = False
) -> xr.DataArray:
    """Where the error last rises through the threshold, or 0 if it is never under it.

    From the largest size that passes, it is taken to run from `start` to the next size's `error`.
    """
    along_n = [["n"], ["n"], []]
    options = {"n": error["n"].values, "logarithmic": logarithmic}
    return xr.apply_ufunc(_cross, error, start, threshold, input_core_dims=along_n, kwargs=options)


def _cross(
    error: np.ndarray, start: np.ndarray, threshold: np.ndarray, n: np.ndarray, logarithmic: bool
) -> np.ndarray:
    passes = error <= np.expand_dims(threshold, -1)
    last = len(n) - 1 - passes[..., ::-1].argmax(axis=-1)
    after = np.minimum(last + 1, len(n) - 1)
    error0, error1 = (
        np.take_along_axis(np.broadcast_to(values, passes.shape), at[..., None], -1)[..., 0]
        for values, at in ((start, last), (error, after))
    )
    n0, n1 = n[last], n[after]
    if logarithmic:
        below, above = abs(np.log([error0 / threshold, error1 / threshold]))
    else:
        below, above = n0 * np.maximum(threshold - error0, 0), n1 * (error1 - threshold)
    share = 1 / (1 + above / below)
    # A next size that diverged or was not measured leaves only the start to go by.
    share = np.where(np.isnan(share) | (after == last), np.isinf(below), share)
    found = n0 * (n1 / n0) ** share if logarithmic else n0 + share * (n1 - n0)
    return np.where(passes.any(axis=-1), found, 0)
