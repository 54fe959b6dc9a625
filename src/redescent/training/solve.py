"""Fit a block of models that need no training loop."""

from collections.abc import Iterator
from dataclasses import replace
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
    samples, members = load_samples(block, loader, population), len(block.model.members())
    records = [Record(block, samples) for _ in range(members)]
    epochs = records[0].coords["epoch"]
    predicted = {
        name: np.empty((members, len(epochs), *x.shape[:2], *samples.targets.shape[2:]))
        for name, x in samples.inputs.items()
    }
    degrees, effective = np.empty((2, members, len(block.runs)))
    for run, fitted in enumerate(fits(block, samples)):
        for name, inputs in samples.inputs.items():
            own = predicted[name][:, :, run]
            own[:] = np.moveaxis(fitted.predict(inputs[run]), -1, 0).reshape(own.shape)
        degrees[:, run] = fitted.degrees_of_freedom
        effective[:, run] = fitted.effective_parameters(samples.inputs["common"][run])
    contents, counts = [], np.atleast_1d(fitted.n_parameters)
    for member, record in enumerate(records):
        record.declare((), "degrees_of_freedom", "effective_parameters")
        record.arrays["degrees_of_freedom"][:] = degrees[member]
        record.arrays["effective_parameters"][:] = effective[member]
        train, test, common = (predicted[name][member] for name in ("train", "test", "common"))
        for at, epoch in enumerate(epochs):
            record.errors(at, train[at], test[at])
            record.snapshot(epoch, train[at], common[at].copy)
        contents.append(record.contents(counts[member], "classical"))
    return _along_model(contents) if members > 1 else contents[0]


def _along_model(members: list[Contents]) -> Contents:
    """One file for a nested sweep, whose runs' variables start with the dimension `model`."""
    each = [{k: v for _, piece in one.pieces for k, v in piece.items()} for one in members]
    stacked = {
        name: (("model", *dims), np.stack([variables[name][1] for variables in each]))
        for name, (dims, _) in each[0].items()
        if "draw" in dims
    }
    counts = {"n_parameters": [one.attributes["n_parameters"] for one in members]}
    attributes = members[0].attributes | counts
    return replace(members[0], pieces=[({}, each[0] | stacked)], attributes=attributes)
