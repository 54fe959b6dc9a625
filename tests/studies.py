"""Run a small study's steps in this process."""

import xarray as xr

from redescent.plan.planner import make_plan
from redescent.runtime import serial

DATA = {"kind": "gaussian", "features": 4, "noise_sd": 0.5}


def config(folder, data=DATA, models=None, config=None, **study):
    """With one study, `s`, of these settings."""
    models = models or {"net": {"kind": "skip", "hidden": [6, 7, 6]}}
    defaults = {"sample_sizes": [21], "test_size": 40, "draws": 2, "training": {"epochs": 5}}
    own = {
        "results": str(folder),
        "run": ["s"],
        "data": {"d": data},
        "models": models,
        "studies": {"s": defaults | {"data": "d", "models": list(models)} | study},
    }
    return own | (config or {})


def build(folder, name="history", *settings, **named):
    """One result of such a study."""
    plan = make_plan(config(folder, *settings, **named))
    path = name if "/" in name else f"studies/s/{name}.nc"
    serial.build(plan, [path])
    return xr.load_dataset(plan.results / path)
