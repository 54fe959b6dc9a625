"""Where the time of the shipped studies' jobs goes: `python -m benchmarks.long_runs`."""

import tempfile
import time
from contextlib import redirect_stdout
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from redescent.engines.fused.ensemble import FusedEnsemble
from redescent.plan.planner import make_plan
from redescent.runtime import job, serial

PUBLISHED_WIDTHS = [2, 3, 4, 5, 7, 9, 12, 16, 21, 27, 36, 47, 61, 80, 104, 136, 177, 230, 300]
SETTINGS = {
    "models": {
        "width8": {"kind": "mlp", "width": 8},
        "width46": {"kind": "mlp", "width": 46},
        "published": {"kind": "mlp", "depth": 2, "width": PUBLISHED_WIDTHS, "init": "pytorch"},
    },
    "studies": {
        "starter": {  # like the study that `redescent init` writes
            "data": "friedman",
            "models": ["width8", "width46"],
            "sample_sizes": [100],
            "draws": 32,
            "training": {"epochs": 10_000, "batch_size": "full", "learning_rate": 0.01},
        },
        "one_draw": {"extends": "mnist1d", "models": ["published"], "draws": 1, "analyses": []},
    },
}
# A study, a model, and a sample size where it has several
JOBS = (
    ("experiment1", "small", None),
    ("experiment1", "huge", None),
    ("extreme3", "extreme", None),
    ("samples", "width48", 200),
    ("widths", "one_layer[512]", None),
    ("starter", "width8", None),
    ("starter", "width46", None),
)


class Timed:
    """Stands in for the engine's `train`. It adds up its time, and keeps an early state."""

    train = staticmethod(FusedEnsemble.train)

    def __init__(self):
        self.seconds, self.early = 0.0, None

    def __call__(self, ensemble, first, last):
        start = time.process_time()
        loss = self.train(ensemble, first, last)
        self.seconds += time.process_time() - start
        if self.early is None:
            self.ensemble, self.early = ensemble, ensemble.states.copy()
        return loss

    def late_over_early(self, epochs):
        """In turns, so that the machine's own drift cancels."""
        late, seconds = self.ensemble.states.copy(), []
        for states, epoch in [(late, epochs + 1), (self.early, 2)] * 25:
            self.ensemble.states[:] = states
            start = time.process_time()
            self.train(self.ensemble, epoch, epoch)
            seconds.append(time.process_time() - start)
        return np.median(np.divide(seconds[::2], seconds[1::2]))


def run(plan, step):
    """The job's seconds, and its timed training."""
    with redirect_stdout(None):
        serial.build(plan, step.inputs)
        timed, start = Timed(), time.process_time()
        with patch.object(FusedEnsemble, "train", lambda *call: timed(*call)):
            job.execute(step.description(), plan.results)
    return time.process_time() - start, timed


def jobs(plan, study):
    steps = plan.needed([f"studies/{study}/history.nc"]).values()
    return [step for step in steps if step.rule == "train_block"]


def report(plan, study, model, n):
    title = f"{model} of {study}" + (f", n = {n}" if n else "")
    step = next(
        step
        for step in jobs(plan, study)
        if step.title.startswith(f"Training {model} ") and n in (None, step.settings["block"].n)
    )
    block, (total, timed) = step.settings["block"], run(plan, step)
    rest, late = 1 - timed.seconds / total, timed.late_over_early(block.training.epochs)
    print(f"| {title} | {len(block.runs)} | {total:.1f} | {rest:.1%} | {late:.2f} |", flush=True)


def report_mnist1d(plan):
    steps = jobs(plan, "one_draw")
    runs = sum(len(step.settings["block"].runs) for step in steps)
    done = [run(plan, step) for step in steps]
    total, training = sum(seconds for seconds, _ in done), sum(timed.seconds for _, timed in done)
    title = f"MNIST-1D, one draw of {len(PUBLISHED_WIDTHS)} widths"
    print(f"| {title} | {runs} | {total:.1f} | {1 - training / total:.1%} | |", flush=True)


if __name__ == "__main__":
    FusedEnsemble.preload()
    print("| Job | Runs | Seconds | All but training | Late epoch over early |")
    print("|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as results, threadpool_limits(1):
        plan = make_plan(SETTINGS | {"results": results})
        for chosen in JOBS:
            report(plan, *chosen)
        report_mnist1d(plan)
