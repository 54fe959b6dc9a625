"""Run a step without Snakemake: in this process, or in one of several that the API starts."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from threadpoolctl import threadpool_limits
lazy import cloudpickle
lazy import loky

from redescent import storage
from redescent.errors import InputError
from redescent.runtime import job
from redescent.runtime.forks import ONE_THREAD
from redescent.runtime.imports import NOTEBOOK, locate
from redescent.runtime.progress import log_of
from redescent.runtime.recovery import end_with
from redescent.runtime.step import Step


def run(step: Step, results: Path) -> None:
    """As in a job, what the step prints goes to its log."""
    for name in step.function, *step.imports:
        locate(name)  # the limit reaches only libraries that are loaded
    with storage.writing(path := log_of(step, results)):
        path.parent.mkdir(parents=True, exist_ok=True)
        log = path.open("w", encoding="utf-8")
    with log, redirect_stdout(log), threadpool_limits(1):  # more threads change the rounding
        job.execute(step.description(), results)


@contextmanager
def pool(cores: int, modules: set[str]) -> Iterator[Executor]:
    """New processes for each call, so that none holds a user's module from before an edit.

    Unlike `multiprocessing`, loky starts them without running the user's script again.
    """
    named = [name for name in modules if name.startswith(NOTEBOOK)]
    try:
        objects = cloudpickle.dumps({name: vars(sys.modules[name]) for name in named})
    except Exception as error:
        raise InputError(f"`path` cannot go to another process ({error}); use cores=1") from error
    env = ONE_THREAD | job.NO_GPU
    start = {"initializer": _start, "initargs": (os.getpid(), objects), "env": env}
    executor = loky.ProcessPoolExecutor(cores, **start)
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)  # after a fault or Ctrl-C, some are still training


def _start(parent: int, objects: bytes) -> None:
    end_with(parent)
    for name, contents in cloudpickle.loads(objects).items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(contents)
