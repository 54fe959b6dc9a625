"""Does a model's test error fall, peak and fall again as the model grows or trains?

    import redescent

    features = {"kind": "random_features", "features": [2, 10, 25, 50, 100, 500]}
    results = redescent.study(x, y, models={"features": features}, sample_sizes=[50], draws=16)
    results.findings

`study` and `run` train models. `verdict`, `emc` and `plot` read curves that were trained elsewhere.
Each has its own help, and docs/api.md is the guide.
"""

import os

# Every job imports this package, so the API loads only on first use.
lazy from redescent.api import InputError, Results, emc, history, plot, run, study, table, verdict

__all__ = ["InputError", "Results", "emc", "history", "plot", "run", "study", "table", "verdict"]

if os.name == "nt":
    raise ImportError("redescent needs Linux or macOS. On Windows, run it under WSL.")

# HDF5 fails on a file system without locks, and needs none: no file changes once it has its name.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
