"""Build results without Snakemake: one step at a time, in this process."""

from pathlib import Path

from threadpoolctl import threadpool_limits

from redescent.errors import InputError
from redescent.plan.steps import Plan
from redescent.runtime import job
from redescent.runtime.imports import SOURCE, locate
from redescent.runtime.ledger import Ledger
from redescent.runtime.step import Step


def _times_of_source() -> dict[Path, float]:
    return {file: file.stat().st_mtime for file in (SOURCE / "redescent").rglob("*.py")}


_AS_IMPORTED = _times_of_source()


def build(plan: Plan, paths: list[str]) -> None:
    if _times_of_source() != _AS_IMPORTED:  # the old code would run under the new one's digest
        raise InputError("redescent has changed since Python imported it; restart Python")
    ledger = Ledger(plan.results)

    def make(path: str) -> None:
        if ledger.is_current(plan.steps[path]):
            return
        while path in plan.unfinished:  # each file that planning awaits may lead to another
            for earlier in plan.inputs(path):
                make(earlier)
        for earlier in plan.inputs(path):
            make(earlier)
        run_here(plan.steps[path], plan.results)

    needed = plan.needed(paths)
    studies = {step.study for step in needed.values()} - {""}
    is_current = all(ledger.is_current(plan.steps[path]) for path in paths)
    if is_current and not ledger.superseded(plan.steps, studies):
        return  # so results can be read while another run holds them
    with ledger.claim(plan.steps, studies):
        for path, step in needed.items():
            if step.rule == "prepare_table":
                make(path)
        plan.needed(paths)  # a study that its table cannot supply is refused before any training
        for path in paths:
            make(path)


def run_here(step: Step, results: Path) -> None:
    for name in step.function, *step.imports:
        locate(name)  # the limit reaches only libraries that are loaded
    with threadpool_limits(1):  # as in a job: the number of threads changes the rounding
        job.execute(step.description(), results)
