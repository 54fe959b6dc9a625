"""Simulated data: calibrate its noise, and draw samples."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from redescent import seeds, storage
from redescent.config.data import Function, Gaussian, Simulated
from redescent.data.functions import signal
from redescent.data.sample import COMMON_ROWS, Rows, Sample

CALIBRATION_ROWS = 25_000_000
CALIBRATION_ROWS_FOR_USERS = 1_000_000  # their function may be slow; this gives σ to about 0.1%


def _identity(data: Simulated) -> str:
    """Leaves out the noise level, so that data sets that differ only in it are paired, and where
    a user's function lives, so that moving it changes no result.
    """
    settings = data.model_dump(mode="json", exclude={"snr", "noise_sd", "standardise", "path"})
    return json.dumps(settings, sort_keys=True)


def signal_sd(data: Simulated, seed: int) -> float:
    """SD(f), from a large simulation in small chunks (Zaitsev, §2.9.2)."""
    if isinstance(data, Gaussian):
        return 1.0
    total = CALIBRATION_ROWS_FOR_USERS if isinstance(data, Function) else CALIBRATION_ROWS
    random, chunk = seeds.stream(seed, "calibration", _identity(data)), 10_000
    chunks = (signal(data, random, chunk)[1] for _ in range(total // chunk))
    means, variances = np.array([(f.mean(), f.var()) for f in chunks]).T
    return float(np.sqrt(variances.mean() + means.var()))


def calibrate(data: Simulated, seed: int) -> storage.Contents:
    return storage.Contents(attributes={"signal_sd": signal_sd(data, seed)})


@dataclass(frozen=True)
class Simulation:
    data: Simulated
    seed: int
    signal_sd: float

    @property
    def noise_sd(self) -> float:
        return self.signal_sd / self.data.snr if self.data.snr else self.data.noise_sd or 0.0

    @property
    def target_variance(self) -> float:
        return self.signal_sd**2 + self.noise_sd**2

    def rows(self, purpose: str, draw: int, count: int) -> Rows:
        identity = _identity(self.data)
        x, f = signal(
            self.data, seeds.stream(self.seed, f"{purpose} inputs", identity, draw), count
        )
        noise = seeds.stream(self.seed, f"{purpose} noise", identity, draw).standard_normal(count)
        return Rows(x, f + self.noise_sd * noise, f)

    @cached_property
    def common(self) -> Rows:
        return self.rows("common", 0, COMMON_ROWS)

    def sample(self, draw: int, n: int, test_size: int) -> Sample:
        return Sample(self.rows("train", draw, n), self.rows("test", draw, test_size), self.common)


def load(calibration: Path, data: Simulated, seed: int) -> Simulation:
    return Simulation(data, seed, float(storage.read_attributes(calibration)["signal_sd"]))
