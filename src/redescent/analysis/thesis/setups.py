"""The thesis's settings, as its text prints them and as its author ran them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Final

import xarray as xr

from redescent.analysis import histories
from redescent.config.base import Settings
from redescent.config.data import Trig
from redescent.config.networks import Skip
from redescent.config.training import Training

WITHOUT_EFFECT = "label", "patience"
LOSS: Final = "squared_error"


@dataclass(frozen=True)
class Setup:
    data: Trig
    model: Skip
    training: Training
    sample_sizes: Sequence[int]

    def models_in(self, result: xr.Dataset) -> list[str]:
        """The labels of the study's models that were trained in just this way."""
        grid = histories.settings(result)
        if not grid or not set(self.sample_sizes) <= set(grid["sample_sizes"]):
            return []
        if not (_equal(grid["data"], self.data) and _equal(grid["training"], self.training)):
            return []
        return [label for label, model in grid["models"].items() if _equal(model, self.model)]


def _equal(stored: dict[str, Any], settings: Settings) -> bool:
    """By the stored keys, since an older result lacks those that were added since."""
    wanted = settings.model_dump(mode="json")
    return all(wanted.get(key) == stored[key] for key in stored if key not in WITHOUT_EFFECT)


def _as_run(*hidden: int) -> Skip:
    return Skip(kind="skip", hidden=list(hidden), init_std=0.01)


EMC_AS_RUN = Setup(
    Trig(kind="trig", c=2, k=2.5, a=1.5, noise_sd=0.10126, variables=3),
    _as_run(6, 12, 7),
    Training(epochs=120, batch_size=20, learning_rate=0.1, shuffle="none", loss=LOSS),
    range(20, 301, 20),
)
EMC_AS_PRINTED = replace(
    EMC_AS_RUN,
    data=Trig(kind="trig", c=2, k=2.8, a=1.5, snr=10, variables=3),
    model=Skip(kind="skip", hidden=[6, 7, 6], init_std=0.31622777),
)
EMC_INITS, EMC_LEVEL = 5, 0.999

NETWORKS = {
    "small": _as_run(6, 7, 6),
    "medium": _as_run(8, 12, 16, 13, 11, 9, 7),
    "large": _as_run(7, 13, 17, 24, 30, 24, 20, 17, 14, 10, 8),
    "huge": _as_run(8, 12, 17, 23, 28, 36, 33, 31, 29, 26, 21, 17, 13, 11, 7),
}
EXPERIMENTS = {
    1: (Trig(kind="trig", c=2.5, k=2, a=3, noise_sd=0.250), 10_000),
    2: (Trig(kind="trig", c=3.2, k=2.7, a=2.6, noise_sd=0.348), 10_000),
    3: (Trig(kind="trig", c=3.9, k=3.5, a=2.5, noise_sd=0.397), 5_000),
}


def experiment_as_run(number: int, network: str) -> Setup:
    data, n = EXPERIMENTS[number]
    training = Training(epochs=4000, batch_size=50, betas=(0.9, 0.99), shuffle="batches", loss=LOSS)
    return Setup(data, NETWORKS[network], training, [n])
