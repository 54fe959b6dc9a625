"""The thesis's Tables 3.1 to 3.3, from what was run."""

import pandas as pd
import xarray as xr

from redescent.config.grid import Grid
from redescent.config.models import Network
from redescent.models.networks import layers


def _grid(history: xr.Dataset) -> Grid:
    return Grid.model_validate_json(history.attrs["study_settings"])


def settings(histories: list[xr.Dataset]) -> pd.DataFrame:
    """Tables 3.1 and 3.3, with a row for each study."""
    rows = []
    for history in histories:
        grid, sigma = _grid(history), history.attrs["noise_sd"]
        signal_sd = (history.attrs["target_variance"] - sigma**2) ** 0.5
        rows.append(
            {
                "study": history.attrs["study"],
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


def networks(histories: list[xr.Dataset]) -> pd.DataFrame:
    """Table 3.2."""
    rows = [
        {
            "network": label,
            "skipping_blocks": sum(layer.skip_inputs > 0 for layer in layers(model, 5)),
            "parameters": history["n_parameters"].sel(model=label).item(),
            "hidden": " ".join(map(str, model.widths)),
        }
        for history in histories
        for label, model in _grid(history).models.items()
        if isinstance(model, Network)
    ]
    return pd.DataFrame(rows)
