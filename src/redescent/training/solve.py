"""Fit a block of models that need no training loop."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from redescent.config.block import Block
from redescent.config.models import Solved
from redescent.models.classical import Fit, fit
from redescent.storage import Contents
from redescent.training.epochs import recorded_epochs
from redescent.training.record import Record
from redescent.training.samples import Samples, load_samples, run_keys


def fits(block: Block, samples: Samples) -> Iterator[Fit]:
    assert isinstance(block.model, Solved)
    epochs = recorded_epochs(block.training.epochs if block.training else 1)
    classes = bool(samples.population.classes)
    # Centring the targets fits a constant, which the degrees of freedom must count.
    centred = block.data.standardise == "both" and not classes
    for run, key in enumerate(run_keys(block, "init")):
        x, y = samples.inputs["train"][run], samples.targets[run]
        yield fit(block.model, x, y, key, block.training, epochs, centred, classes)


@np.errstate(all="ignore")  # a diverged run is flagged
def solve(block: Block, loader: str, population: Path | list[Path]) -> Contents:
    samples = load_samples(block, loader, population)
    record = Record(block, samples)
    record.declare((), "degrees_of_freedom", "effective_parameters")
    epochs = record.coords["epoch"]
    predicted = {
        name: np.empty((len(epochs), *x.shape[:2], *samples.targets.shape[2:]))
        for name, x in samples.inputs.items()
    }
    for run, fitted in enumerate(fits(block, samples)):
        for name, inputs in samples.inputs.items():
            predicted[name][:, run] = np.moveaxis(fitted.predict(inputs[run]), -1, 0)
        common = samples.inputs["common"][run]
        record.arrays["degrees_of_freedom"][run] = fitted.degrees_of_freedom
        record.arrays["effective_parameters"][run] = fitted.effective_parameters(common)
    for at, epoch in enumerate(epochs):
        record.errors(at, predicted["train"][at], predicted["test"][at])
        record.snapshot(epoch, predicted["train"][at], predicted["common"][at].copy)
    return record.contents(fitted.n_parameters, "classical")
