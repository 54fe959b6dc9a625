"""Build results without Snakemake, in rounds: all that can be made now, then what that allows."""

from concurrent.futures import Executor, Future, as_completed
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from redescent.errors import InputError
from redescent.plan.steps import Plan
from redescent.runtime import progress, workers
from redescent.runtime.imports import SOURCE
from redescent.runtime.ledger import Ledger
from redescent.runtime.step import Step


def _times_of_source() -> dict[Path, float]:
    return {file: file.stat().st_mtime for file in (SOURCE / "redescent").rglob("*.py")}


_AS_IMPORTED = _times_of_source()


def build(plan: Plan, paths: list[str], cores: int = 1) -> None:
    if _times_of_source() != _AS_IMPORTED:  # the old code would run under the new one's digest
        raise InputError("redescent has changed since Python imported it; restart Python")
    ledger = Ledger(plan.results)
    studies = {step.study for step in plan.needed(paths).values()} - {""}
    if not outdated(plan, paths) and not ledger.superseded(plan.steps, studies):
        return  # so results can be read while another run holds them
    with ledger.claim(plan.steps, studies), Builder(plan, cores) as builder:
        builder.enter_context(progress.Progress(builder.work, cores))
        while steps := outdated(plan, paths):
            builder.make_ready(steps)
    ledger.discard(plan.spare_inputs(builder.known.values()) - set(paths))


def outdated(plan: Plan, paths: list[str]) -> dict[str, Step]:
    """The steps to run for these files, as far as they are known."""
    ledger, found = Ledger(plan.results), {}

    def visit(path: str) -> None:
        if path not in found and not ledger.is_current(plan.steps[path]):
            for earlier in plan.inputs(path):
                visit(earlier)
            found[path] = plan.steps[path]

    for path in paths:
        visit(path)
    return found


class Builder(ExitStack):
    """Its workers end when it is closed."""

    def __init__(self, plan: Plan, cores: int) -> None:
        super().__init__()
        self.plan, self.cores = plan, cores
        self.known: dict[str, Step] = {}
        self.started: dict[str, Future[None]] = {}
        self.said: set[str] = set()

    def make_ready(self, steps: dict[str, Step]) -> None:
        """Run those that wait for none of the others."""
        self.known |= steps
        ready = [step for path, step in steps.items() if not steps.keys() & self.plan.inputs(path)]
        # A study that its table cannot supply is refused before any training.
        ready = [step for step in ready if step.rule == "prepare_table"] or ready
        ready.sort(key=lambda step: -step.seconds)  # so that no long step ends alone
        blocks = [step for step in ready if step.rule == "train_block"]
        if min(self.cores, len(blocks)) == 1:  # a worker would only add its start
            blocks = []
        sent = {self._send(step): step for step in blocks}
        for step in ready:
            if not blocks or step.rule != "train_block":
                self._run_here(step)
        for finished in as_completed(sent):
            finished.result()
            self._pass_on_notes(sent[finished])

    def _run_here(self, step: Step) -> None:
        future = self.started[step.outputs[0]] = Future()
        future.set_running_or_notify_cancel()
        try:
            workers.run(step, self.plan.results)
        finally:
            self._pass_on_notes(step)
        future.set_result(None)

    def _send(self, step: Step) -> Future[None]:
        self.started[step.outputs[0]] = self._pool.submit(workers.run, step, self.plan.results)
        return self.started[step.outputs[0]]

    @cached_property
    def _pool(self) -> Executor:
        modules = {module for step in self.plan.steps.values() for module in step.modules}
        return self.enter_context(workers.pool(self.cores, modules))

    def _pass_on_notes(self, step: Step) -> None:
        """What its log holds beside the epochs, such as why a module trains slowly."""
        notes = progress.EPOCH_REPORT.sub("", progress.logged(step, self.plan.results)).strip()
        if notes and notes not in self.said:
            self.said.add(notes)
            with progress.bar_hidden():
                print(progress.printable(notes))

    def work(self) -> list[tuple[Step, float]]:
        return [(step, self._share_done(path)) for path, step in self.known.items()]

    def _share_done(self, path: str) -> float:
        if (future := self.started.get(path)) and future.running():
            return progress.share_done(self.known[path], self.plan.results)
        return float(bool(future and future.done()))
