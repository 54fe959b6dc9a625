"""A look at a study's draws so far: are its curves settled, or does it need more?"""

import tempfile
from dataclasses import replace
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
        history = aggregate.join(blocks, places, "look", grid, looks)
        storage.write(file, replace(history, compressed=False))
        return "settled" if settled(xr.load_dataset(file), **options) else "more"
