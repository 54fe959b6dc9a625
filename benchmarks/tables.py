"""Made-up populations of rows, and tables from them, read and sampled by the real code."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from redescent.config.table import Table
from redescent.data.sample import Population
from redescent.data.table import population
from redescent.data.table.prepare import prepare_sources
from redescent.data.table.reading import from_frame


def sampled(
    frame: pd.DataFrame, folder: Path, seed: int = 0, **settings: object
) -> tuple[Population, xr.Dataset]:
    table = Table.model_validate({"kind": "table", "file": "made up", "target": "y", **settings})
    prepared = prepare_sources([from_frame(frame, table.file)], table)
    prepared.to_netcdf(folder / "table.nc")
    return population.load(folder / "table.nc", table, seed), prepared


def with_copies(frame: pd.DataFrame, rng: np.random.Generator, share: float = 0.3) -> pd.DataFrame:
    """Shuffled, with this share of its rows in it twice."""
    both = pd.concat([frame, frame.sample(frac=share, random_state=rng)])
    return both.sample(frac=1, random_state=rng, ignore_index=True)
