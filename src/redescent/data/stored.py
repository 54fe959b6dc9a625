"""Samples from the files that `simulate` wrote."""

from pathlib import Path

import numpy as np

from redescent import storage
from redescent.config.data import Noisy, Simulated
from redescent.data.sample import Rows, Sample


class StoredDraws:
    def __init__(self, files: list[Path], data: Simulated, seed: int) -> None:
        attributes = storage.read_attributes(files[0])
        has_sigma = isinstance(data, Noisy) and not data.classifies
        self.noise_sd = float(attributes["noise_sd"]) if has_sigma else None
        self.target_variance = float(attributes["target_variance"])
        self.classes = tuple(map(str, range(data.n_outputs))) if data.classifies else ()
        self.cuts = np.atleast_1d(attributes.get("cuts", []))
        self._draws: dict[int, Sample] = {}
        for file in files:
            arrays = {name: read() for name, _, read in storage.read_variables(file)}
            train, test, common = (_rows(arrays, name) for name in ("train", "test", "common"))
            for at, draw in enumerate(arrays["draw"]):
                self._draws[draw] = Sample(train[at], test[at], common)

    def sample(self, draw: int, n: int, test_size: int) -> Sample:
        whole = self._draws[draw]
        return Sample(whole.train[:n], whole.test[:test_size], whole.common)


def _rows(arrays: dict[str, np.ndarray], purpose: str) -> Rows:
    return Rows(arrays[f"{purpose}_x"], arrays[f"{purpose}_y"], arrays.get(f"{purpose}_f"))
