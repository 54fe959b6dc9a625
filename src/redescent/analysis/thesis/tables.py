"""The thesis's Tables 3.1 to 3.3, from the settings of the studies."""

from pathlib import Path

import pandas as pd

from redescent.config.data import Trig
from redescent.config.grid import Grid
from redescent.config.networks import Network
from redescent.models.networks import count_parameters, layers
from redescent.storage import read_attributes


def settings(grids: dict[str, Grid], calibrations: dict[str, Path]) -> pd.DataFrame:
    """Tables 3.1 and 3.3, with a row for each study."""
    rows = []
    for study, grid in grids.items():
        assert isinstance(grid.data, Trig)
        signal_sd = float(read_attributes(calibrations[study])["signal_sd"])
        sigma = grid.data.sigma(signal_sd)
        rows.append(
            {
                "study": study,
                "networks": " ".join(grid.models),
                "sample_sizes": " ".join(map(str, grid.sample_sizes)),
                "noise_sd": round(sigma, 4),
                "signal_to_noise": round(signal_sd / sigma, 2) if sigma else float("inf"),
                **grid.training.model_dump(include={"epochs", "batch_size", "learning_rate"}),
                **dict(zip(("beta1", "beta2"), grid.training.betas, strict=True)),
                **grid.data.model_dump(include={"c", "k", "a", "variables"}),
            }
        )
    return pd.DataFrame(rows)


def networks(grids: dict[str, Grid]) -> pd.DataFrame:
    """Table 3.2."""
    rows = [
        {
            "network": label,
            "skipping_blocks": sum(layer.skip_inputs > 0 for layer in layers(model, 5)),
            "parameters": count_parameters(layers(model, grid.data.features)),
            "hidden": " ".join(map(str, model.widths)),
        }
        for grid in grids.values()
        for label, model in grid.models.items()
        if isinstance(model, Network) and isinstance(grid.data, Trig)
    ]
    return pd.DataFrame(rows)
