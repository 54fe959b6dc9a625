"""Measure how often EMC's interval holds its closed form, and print Markdown tables.

PYTHONPATH=src python -m benchmarks.emc_calibration
"""

import numpy as np
import xarray as xr

from benchmarks import simulations
from benchmarks.calibration import DRAWS, show, stream
from redescent.analysis.emc.estimate import estimate

STUDIES = 2000
# Features, ε/σ² and sample sizes. In the last two, the error leaves zero between two sizes.
SETTINGS = {
    "p = 20, ε = 0.1σ², n = 10, 11, … 40": (20, 0.1, np.arange(10, 41)),
    "p = 20, ε = 0.1σ², n = 5, 10, … 60": (20, 0.1, np.arange(5, 61, 5)),
    "p = 25, ε = 0.55σ², n = 20, 25, … 120": (25, 0.55, np.arange(20, 121, 5)),
    "p = 25, ε = 0.55σ², n = 20, 40, … 300": (25, 0.55, np.arange(20, 301, 20)),
    "p = 25, ε = 0.1σ², n = 20, 40, … 300": (25, 0.1, np.arange(20, 301, 20)),
    "p = 50, ε = 0.3σ², n = 10, 20, 40, … 640": (50, 0.3, 10 * 2 ** np.arange(7)),
}


def coverage(setting: str, draws: int, studies: int) -> dict[str, float]:
    """The shares of intervals that hold the crossing p / (1 − ε/σ²), and its whole part."""
    features, epsilon, sizes = SETTINGS[setting]
    history = simulations.least_squares_training(
        stream(setting, draws), draws, features, sizes, studies
    )
    _, lower, upper = estimate(history["train_mse"].mean("init"), xr.DataArray(epsilon), 0.95)
    crossing = features / (1 - epsilon)
    truths = {"EMC in whole rows": np.floor(crossing), "the crossing": crossing}
    return {name: float(((lower <= at) & (at <= upper)).mean()) for name, at in truths.items()}


if __name__ == "__main__":
    cells = {setting: [coverage(setting, d, STUDIES) for d in DRAWS] for setting in SETTINGS}
    for truth in "EMC in whole rows", "the crossing":
        rows = ((setting, [cell[truth] for cell in row]) for setting, row in cells.items())
        show(f"Coverage of {truth}", DRAWS, rows)
