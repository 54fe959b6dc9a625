"""A look at a study's draws so far: are its curves settled, or does it need more?"""

import tempfile
from pathlib import Path
from typing import Any

import xarray as xr

from redescent import storage
from redescent.analysis.descent import settled
from redescent.config.grid import Grid
from redescent.training import aggregate


def decide(
    blocks: list[Path],
    places: list[aggregate.Place],
    grid: Grid,
    looks: list[int],
    options: dict[str, Any],
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "history.nc")
        storage.write(file, aggregate.join(blocks, places, "look", grid, looks))
        return "settled" if settled(xr.load_dataset(file), **options) else "more"
