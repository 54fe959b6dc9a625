"""Train a block of networks on either engine, and record them as they go."""

import time
from functools import partial
from pathlib import Path

import numpy as np

from redescent.config.block import Block
from redescent.engines.ensemble import Ensemble, Task
from redescent.runtime.imports import locate
from redescent.storage import Contents
from redescent.training.checkpoint import Checkpoint, machinery
from redescent.training.continuing import go_on, packed
from redescent.training.epochs import histogram_epochs
from redescent.training.record import Record
from redescent.training.samples import Samples, load_samples, run_keys
from redescent.training.stopping import EarlyStopping

WEIGHT_STEP = 0.05
WEIGHT_BINS = np.arange(-60, 61) * WEIGHT_STEP
LONGEST_CALL = 5.0  # seconds in an engine, between chances to checkpoint and report


def untrained(block: Block, engine: str, samples: Samples) -> Ensemble:
    assert block.training is not None
    keys = run_keys(block, "init"), run_keys(block, "order")
    task = Task(block.training, samples.inputs, samples.targets, *keys, block.device)
    return locate(engine)(block.model, task)


@np.errstate(all="ignore")  # a diverged run is flagged
def train(
    block: Block, engine: str, loader: str, population: Path | list[Path], checkpoint: Path
) -> Contents:
    assert block.training is not None
    epochs, samples = block.training.epochs, load_samples(block, loader, population)
    ensemble, record = untrained(block, engine, samples), Record(block, samples)
    record.coords |= {"histogram_epoch": histogram_epochs(epochs), "weight": WEIGHT_BINS}
    if np.ptp(samples.scale, axis=-1).max() == 0:  # else the loss mixes the targets' units
        record.declare(("epoch",), "batch_loss")
    record.declare(("epoch",), "first_moment_norm", "second_moment_norm", dtype=np.float32)
    record.declare(("histogram_epoch",), "inactive_share")
    record.declare(("histogram_epoch", "weight"), "weight_histogram")
    stopping = EarlyStopping(record, block.training.patience)
    engine_name = type(ensemble).__module__.split(".")[2]
    rounding = machinery(engine_name, block.device)
    saved = Checkpoint(checkpoint, ensemble, record, rounding)
    epoch = saved.resume() or go_on(checkpoint, ensemble, record, rounding)
    pace = Pace(epoch, epochs)
    for stop in np.union1d(record.coords["epoch"], record.coords["histogram_epoch"]).tolist():
        while epoch < stop:
            watched = stopping.running()
            last = epoch + 1 if len(watched) else min(stop, epoch + pace.epochs_per_call(epoch))
            loss, epoch = ensemble.train(epoch + 1, last), last
            if epoch == stop:
                test = ensemble.predict("test", np.arange(len(loss)))
                _measure(record, ensemble, epoch, loss, test)
                stopping.watch(epoch, watched, test[watched])
            elif len(watched):
                stopping.watch(epoch, watched, ensemble.predict("test", watched))
            saved.save_if_due(epoch)
            pace.report(epoch)
    contents = record.contents(ensemble.n_parameters, engine_name)
    if block.keeps_state:
        contents.pieces = [*contents.pieces, ({}, packed(ensemble))]
        contents.attributes["machinery"] = rounding
    return contents


def _measure(
    record: Record, ensemble: Ensemble, epoch: int, loss: np.ndarray, test: np.ndarray
) -> None:
    arrays, runs = record.arrays, np.arange(len(loss))
    if (at := record.position("epoch", epoch)) is not None:
        train = ensemble.predict("train", runs)
        record.errors(at, train, test)
        if "batch_loss" in arrays:
            arrays["batch_loss"][:, at] = (
                loss * record.samples.scale.reshape(len(loss), -1)[:, 0] ** 2
            )
        moments = ensemble.moment_norms().T
        arrays["first_moment_norm"][:, at], arrays["second_moment_norm"][:, at] = moments
        record.snapshot(epoch, train, partial(ensemble.predict, "common", runs))
    if (at := record.position("histogram_epoch", epoch)) is not None:
        arrays["inactive_share"][:, at] = ensemble.inactive_share()
        edges = [-np.inf, *(WEIGHT_BINS[1:] - WEIGHT_STEP / 2), np.inf]
        for run, weights in enumerate(ensemble.weights()):
            arrays["weight_histogram"][run, at] = np.histogram(weights, edges)[0] / len(weights)


class Pace:
    """How fast the epochs go. It sets no result: an engine's calls may be cut anywhere."""

    def __init__(self, first: int, epochs: int) -> None:
        self.first, self.epochs = first, epochs
        self.started = self.reported = time.monotonic()

    def seconds_per_epoch(self, epoch: int) -> float:
        return (time.monotonic() - self.started) / (epoch - self.first)

    def epochs_per_call(self, epoch: int) -> int:
        return 1 if epoch == self.first else 1 + int(LONGEST_CALL / self.seconds_per_epoch(epoch))

    def report(self, epoch: int) -> None:
        if time.monotonic() - self.reported > LONGEST_CALL:
            left = (self.epochs - epoch) * self.seconds_per_epoch(epoch)
            print(f"epoch {epoch} of {self.epochs}, {left:.0f} s left", flush=True)
            self.reported = time.monotonic()
