"""Run one step, if all is still as it was planned."""

import json
import os
import sys
from pathlib import Path

from redescent import storage
from redescent.errors import InputError
from redescent.runtime import saving
from redescent.runtime.digests import file_digest, forget, packages
from redescent.runtime.imports import locate
from redescent.runtime.ledger import Ledger
from redescent.runtime.recovery import end_with
from redescent.runtime.step import GPU_RULE, Step

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
"""For jobs on the CPU, where PyTorch's optimisers would otherwise start CUDA."""


def run(description: str, results: str, *schedulers: str) -> int:
    """A rule's job, which ends if one of the processes `schedulers` does. Returns its status."""
    for scheduler in schedulers:
        end_with(int(scheduler))
    forget()
    if json.loads(description)["rule"] != GPU_RULE:
        os.environ.update(NO_GPU)
    try:
        # Snakemake may yet delete the output, if it dies before it hears of it. The workflow
        # removes the checkpoint once the whole run has succeeded.
        execute(description, Path(results), keep_checkpoint=True)
    except InputError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def preload(description: str) -> None:
    """Load what a step needs: its code, the schemas of its settings, and any compiled kernel."""
    forget()
    if (step := _step(description)).may_fork:
        saving.typed(step.function, step.settings)
        saving.library_versions(packages(*step.modules))
        for loaded in map(locate, step.imports):
            if hasattr(loaded, "preload"):
                loaded.preload()
        if step.datasets:
            import xarray  # noqa: F401


def _step(description: str) -> Step:
    described = json.loads(description)
    planned_digest = described.pop("code_digest")
    step = Step(**described)
    if step.code_digest != planned_digest:
        raise InputError("the code has been edited since this run began; start it again")
    return step


def execute(description: str, results: Path, keep_checkpoint: bool = False) -> None:
    step, ledger = _step(description), Ledger(results)
    arguments = saving.typed(step.function, step.settings)
    for name, paths in step.files.items():
        arguments[name] = saving.each(paths, results.joinpath)
    for name, paths in step.datasets.items():
        arguments[name] = saving.each(paths, lambda path: saving.open_dataset(results / path))
    if step.checkpoint:
        arguments["checkpoint"] = results / step.checkpoint
    result = locate(step.function)(**arguments)
    source = results / step.inputs[0] if step.datasets else None
    provenance = saving.provenance(step.settings, step.code_digest, packages(*step.modules), source)
    with ledger.entering(step):
        for output in step.outputs:
            with storage.atomically(results / output) as path:
                saving.save(result, path, step.function, provenance)
                _check_sources(step, ledger)  # last, since a result may be computed as it is saved
    if step.checkpoint and not keep_checkpoint:
        arguments["checkpoint"].unlink(missing_ok=True)


def _check_sources(step: Step, ledger: Ledger) -> None:
    changed = [name for name, known in step.outside.items() if file_digest(Path(name)) != known]
    changed += [path for path, key in step.made_from.items() if ledger.key(path) != key]
    if changed:
        raise InputError(f"{changed[0]} has changed since this run began; start it again")
