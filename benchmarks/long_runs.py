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

JOBS = (
    "small of experiment1",
    "huge of experiment1",
    "extreme of extreme3",
    "width48 of samples, n = 200",
    "one_layer[512] of widths",
)


class Timed:
    """Stands in for the engine's `train`. It adds up its time, and keeps an early state."""

    train = staticmethod(FusedEnsemble.train)

    def __init__(self):
        self.seconds, self.early = 0.0, None

    def __call__(self, ensemble, first, last):
        start = time.perf_counter()
        loss = self.train(ensemble, first, last)
        self.seconds += time.perf_counter() - start
        if self.early is None:
            self.ensemble, self.early = ensemble, ensemble.states.copy()
        return loss

    def late_over_early(self, epochs):
        """In turns, so that the machine's own drift cancels."""
        late, seconds = self.ensemble.states.copy(), []
        for states, epoch in [(late, epochs + 1), (self.early, 2)] * 25:
            self.ensemble.states[:] = states
            start = time.perf_counter()
            self.train(self.ensemble, epoch, epoch)
            seconds.append(time.perf_counter() - start)
        return np.median(np.divide(seconds[::2], seconds[1::2]))


def report(plan, title):
    step = next(step for step in plan.steps.values() if step.title.startswith(f"Training {title}"))
    serial.build(plan, step.inputs)
    block, timed, start = step.settings["block"], Timed(), time.perf_counter()
    with patch.object(FusedEnsemble, "train", lambda *call: timed(*call)), redirect_stdout(None):
        job.execute(step.description(), plan.results)
    total = time.perf_counter() - start
    rest, late = 1 - timed.seconds / total, timed.late_over_early(block.training.epochs)
    print(f"| {title} | {len(block.runs)} | {total:.1f} | {rest:.1%} | {late:.2f} |", flush=True)


if __name__ == "__main__":
    FusedEnsemble.preload()
    print("| Job | Runs | Seconds | All but training | Late epoch over early |")
    print("|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as results, threadpool_limits(1):
        plan = make_plan({"results": results})
        plan.needed([path for paths in plan.targets.values() for path in paths])
        for title in JOBS:
            report(plan, title)
