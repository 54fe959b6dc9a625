"""What joins the plan to Snakemake's rules. Every job runs one planned step: see launch.py.

Only this module touches Snakemake's own objects. tests/test_snakemake.py checks each such use.
"""

import asyncio
import logging
import math
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.logging import logger
lazy from snakemake_executor_plugin_slurm.job_status_query import get_min_job_age

from redescent.config.files import check
from redescent.errors import InputError
from redescent.plan.blocks import ENGINES
from redescent.plan.planner import make_plan, plan_study
from redescent.runtime import ending, forks, progress, recovery, scheduling
from redescent.runtime.imports import SOURCE, is_installed
from redescent.runtime.launch import SERVER
from redescent.runtime.ledger import Ledger
from redescent.runtime.step import Step

Wildcards = Mapping[str, str]
OUTPUTS = {
    "calibration": "calibrations/{calibration}.nc",
    "data": "data/{data}.nc",
    "prepared": "prepared/{prepared}.nc",
    "block": "runs/{block}.nc",
    "gpu_block": "runs/gpu/{gpu_block}.nc",
    "looks": "looks/{looks}.txt",
    "result study": "studies/{study}/{result}.nc",
    "table": "tables/{table}.csv",
    "latex": "tables/{latex}.tex",
    "figure": "figures/{figure}.pdf",
    "page": "pages/{page}.md",
    "report": "{report}.html",
}
"""A job's first output, by the names of its wildcards: Snakemake passes these to every function."""
NEWS = (
    "Nothing to be done",
    "Creating conda",
    "Downloading and installing",
    "Trying to restart",
    "Terminating",
    "Will exit",
)
"""How those of Snakemake's notices begin that a person who is waiting should see."""


@contextmanager
def _stopping_at_faults() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback, and drop the message of an exit."""
    try:
        yield
    except InputError as error:
        logger.error(f"Error: {error}")
        sys.exit(1)


class Jobs:
    """The planned steps, as the functions of wildcards that rules take."""

    def __init__(self, workflow: Any, config: Mapping[str, Any], checkpoints: Any) -> None:
        self.workflow, self.checkpoints = workflow, checkpoints
        try:
            check(workflow.configfiles)
            self.plan = make_plan(config, every_study=True)  # any may be a target
        except InputError as error:
            sys.exit(f"Error in the config:\n{error}")
        self.results, self.ledger = self.plan.results.as_posix(), Ledger(self.plan.results)
        methods = workflow.deployment_settings.deployment_method
        self.in_conda = "CONDA" in {method.name for method in methods}
        self.claim: ExitStack | None = None
        self.terminal = Terminal(self)
        self._settled: dict[str, bool] = {}
        # Jobs get an installed package alone, as its neighbours would shadow conda's.
        alone = Path(".snakemake/packages", *SOURCE.parts[1:]).absolute()
        self.source = alone if is_installed(str(SOURCE)) else SOURCE
        # One GPU job at a time on this machine, unless `--resources gpu=N`.
        if "gpu" not in workflow.global_resources:
            workflow.register_resource("gpu", 1)

    def paths(self, paths: list[str]) -> list[str]:
        return [f"{self.results}/{path}" for path in paths]

    def is_rule(self, name: str) -> bool:
        return self.workflow.is_rule(self.workflow.modifier.modify_rulename(name))

    def files_of(self, study: str) -> Callable[[Wildcards], list[str]]:
        """A shipped study that does not suit the user's settings says why once it is asked for."""
        return _stopping_at_faults()(lambda wildcards: self.paths(plan_study(self.plan, study)))

    def planned(self, rule: str, folders: bool = False) -> str:
        """A constraint to the names of a rule's planned files, or to those of their folders."""
        files = [Path(path) for path, step in self.plan.steps.items() if step.rule == rule]
        names = {file.parent.name if folders else file.stem for file in files}
        return "|".join(map(re.escape, sorted(names))) or "(?!)"

    def results_of(self, rule: str) -> dict[str, str]:
        """All analyses have the same pattern of outputs. This tells their rules apart."""
        return {"study": self.planned(rule, folders=True), "result": self.planned(rule)}

    @_stopping_at_faults()
    def step(self, wildcards: Wildcards) -> Step:
        values = dict(wildcards.items())
        return self.plan.find(OUTPUTS[" ".join(sorted(values))].format(**values))

    def inputs(self, wildcards: Wildcards) -> list[str]:
        """Snakemake asks once for each job, so this is also where an outdated result is forced."""
        step = self.step(wildcards)
        if self._is_settled(step.outputs[0]):
            return []
        with _stopping_at_faults():
            inputs = [self.plan.steps[path] for path in self.plan.inputs(step.outputs[0])]
        outputs, files = self.paths(step.outputs), [*map(self._input, inputs)]
        if not self.ledger.is_current(step):
            if any(map(os.path.exists, outputs)):
                self.workflow.dag.forcefiles.update(outputs)
        elif not all(map(os.path.exists, files)) and not self._may_force():
            return []  # else it would be made again as soon as another job needed the missing file
        if step.outputs[0] in self.plan.unfinished:
            self._await(*inputs)
        return files

    def everything(self, wildcards: Wildcards) -> list[str]:
        """What `all` asks for. The report is last, and is named even if it is settled."""
        *results, report = self.plan.to_build()
        return self.paths([*filterfalse(self._is_settled, results), report])

    def _is_settled(self, path: str) -> bool:
        """Whether a run need not look at how this file was made. Snakemake would spend a second
        on a thousand such jobs. What draws, lists, reports or deletes jobs still gets them all.
        """
        is_starting = self.workflow.executor_plugin and not self.workflow.scheduler
        if not is_starting or self.workflow.touch or self._may_force():
            return False
        if path not in self._settled:
            step = self.plan.steps[path]
            sources = step.made_from.keys() - self.plan.spare_inputs([step])
            is_current = self.ledger.is_current(step)
            self._settled[path] = is_current and all(map(self._is_settled, sources))
        return self._settled[path]

    def _may_force(self) -> bool:
        """Whether the user, or Snakemake without the default profile, may rerun a current step."""
        asked = self.workflow.dag_settings
        triggers = {trigger.name for trigger in self.workflow.rerun_triggers}
        return bool(asked.forcetargets or asked.forceall or asked.forcerun or triggers != {"MTIME"})

    def further_inputs(self, wildcards: Wildcards) -> list[str]:
        """Those beside the study's history."""
        history = f"{self.results}/studies/{wildcards['study']}/history.nc"
        return [path for path in self.inputs(wildcards) if path != history]

    def _input(self, step: Step) -> str:
        """Rows have the same contents whenever they were made, so their time retrains nothing."""
        path = f"{self.results}/{step.outputs[0]}"
        return path if step.study or step.rule.startswith("train_block") else ancient(path)

    def _await(self, step: Step) -> None:
        """Have Snakemake run this step, a checkpoint, and then ask for the inputs again."""
        folder, file = step.outputs[0].split("/")
        getattr(self.checkpoints, step.rule).get(**{folder: Path(file).stem})

    def command(self, wildcards: Wildcards, output: Any) -> str:
        """Snakemake ignores a param that takes `output`, so another Python reruns nothing."""
        if self.workflow.scheduler and self.workflow.is_main_process and not self.workflow.dryrun:
            self.start()  # inside another workflow, `onstart` does not
        step, python = self.step(wildcards), "python" if self.in_conda else sys.executable
        launch = [python, "-P", "-m", "redescent.runtime.launch", self.results, str(os.getpid())]
        variables = [f"PYTHONPATH={shlex.quote(str(self.source))}${{PYTHONPATH:+:$PYTHONPATH}}"]
        if self.in_conda:  # two versions of Numba would each overwrite what the other has compiled
            variables.append('NUMBA_CACHE_DIR="$CONDA_PREFIX/var/numba"')
        if not step.may_fork:
            variables.append(f"{SERVER}=")
        return f"{' '.join(variables)} {shlex.join(launch)} <<< {shlex.quote(step.description())}"

    def title(self, wildcards: Wildcards, output: Any) -> str:
        return self.step(wildcards).title

    def each(self, function: Callable[[Step], Any]) -> Callable[[Wildcards], Any]:
        """A function of a step, as a function of its job's wildcards."""
        return lambda wildcards: function(self.step(wildcards))

    def doubling(self, amount: Callable[[Step], int]) -> Callable[[Wildcards, int], int]:
        """A job that is tried again asks for twice as much."""
        return lambda wildcards, attempt: amount(self.step(wildcards)) * 2 ** (attempt - 1)

    def priority(self, wildcards: Wildcards) -> int:
        """A block that was planned late has a study waiting for it."""
        return self._priorities.get(self.step(wildcards).outputs[0], scheduling.FIRST)

    @cached_property
    def _priorities(self) -> dict[str, int]:
        return scheduling.training_priorities(self.plan)

    def caption(self, wildcards: Wildcards, output: Any) -> str:
        """Escaped, as Snakemake's own report reads it as reStructuredText."""
        step = self.step(wildcards)
        captions = self.plan.config.studies[step.study].caption, self.plan.captions[step.outputs[0]]
        return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(" ".join(captions).split()))

    def pages(self) -> list[list[str]]:
        """Each page in `run`, then its figures."""
        config = self.plan.config
        names = [name for name in config.run if config.studies[name].kind == "page"]
        return [self.paths(self.plan.targets[name]) for name in names]

    def copies_to_docs(self, wildcards: Wildcards) -> str:
        commands: list[list[Any]] = []
        for page, *figures in (map(Path, paths) for paths in self.pages()):
            folder, images = Path("docs", page.stem), [f.with_suffix(".png") for f in figures]
            commands += [["mkdir", "-p", folder], ["cp", page, "docs"], ["cp", *images, folder]]
        return "; ".join(shlex.join(map(str, command)) for command in commands) or "true"

    def start(self) -> None:
        """Before the first job. Nothing is written until now, so a dry run writes nothing."""
        if self.claim or self.workflow.touch:
            return
        with _stopping_at_faults():
            studies = {step.study for step in self._steps(self.workflow.dag.jobs)} - {""}
            self.claim = self.ledger.claim(self.plan.steps, studies)
        self.outpace_squeue()
        if self.source != SOURCE:
            self.source.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                (self.source / "redescent").symlink_to(SOURCE / "redescent")
        if not self.workflow.output_settings.quiet:
            shown = progress.Progress(self._work, self._cores(), bar=self.terminal.is_brief)
            self.terminal.enter_context(shown)
        if self.workflow.local_exec and not self.in_conda:
            # Told of a training job, the server compiles the kernel while the first jobs run.
            fused = [step for step, _ in self._work() if ENGINES["fused"] in step.imports]
            forks.start(self.source, *(step.description() for step in fused[:1]))

    def lift_rate_limit(self) -> None:
        """With a limit on submissions, each finished job leaves the scheduler one more wake-up a
        second, for good: a quarter of a core after 300 jobs. No option turns it off.

        This is safe only before the scheduler has chosen a job, so only `onstart` does it.
        """
        if self.workflow.local_exec:
            self.workflow.scheduler.job_rate_limiter = None

    def outpace_squeue(self) -> None:
        """`squeue` forgets a job `MinJobAge` seconds after its end. The plugin lets its polls drift
        to 180 s apart, and waits for ever for a job that it has missed. No option limits that.
        """
        if getattr(self.workflow.executor_settings, "status_command", None) == "squeue":
            executor, longest = (
                self.workflow.scheduler._executor,
                (get_min_job_age() or math.inf) / 2,
            )
            executor.sleep = lambda: asyncio.sleep(
                min(executor.next_seconds_between_status_checks, longest)
            )

    def finish(self) -> None:
        recovery.sweep({Path(path) for job in self.workflow.dag.jobs for path in job.output})
        if self.claim and not self._may_force():  # or rows that came back would retrain their runs
            self.claim.close()
            spare = self.plan.spare_inputs(self._steps(self.workflow.dag.finished_jobs))
            self.ledger.discard(spare - set(self.asked_for()))
        self.terminal.close()
        self.terminal.conclude()

    def asked_for(self) -> list[str]:
        """The files of the targets, under the results folder."""
        files = (file for job in self.workflow.dag.targetjobs for file in job.output or job.input)
        paths = (file.removeprefix(f"{self.results}/") for file in files)
        return [path for path in paths if path in self.plan.steps]

    def _cores(self) -> int:
        if self.workflow.local_exec:
            return min(self.workflow.cores, os.cpu_count() or 1)
        return min(self.workflow.nodes, len(self.workflow.dag))

    def _work(self) -> list[tuple[Step, float]]:
        """What this run has done and what it has left, with the share done of each step."""
        dag = self.workflow.dag
        finished, running = {*dag.finished_jobs}, {*self.workflow.scheduler.running}
        started = {one for job in running for one in (job if job.is_group() else [job])} - finished
        waiting = {*dag.needrun_jobs()} - finished - started
        return [
            *((step, 1.0) for step in self._steps(finished)),
            *(
                (step, progress.share_done(step, self.plan.results))
                for step in self._steps(started)
            ),
            *((step, 0.0) for step in self._steps(waiting)),
        ]

    def _steps(self, jobs: Any) -> list[Step]:
        paths = (job.output[0].removeprefix(f"{self.results}/") for job in jobs if job.output)
        return [self.plan.steps[path] for path in paths if path in self.plan.steps]


class Terminal(ExitStack):
    """Of a plain run's log, shows only faults and `NEWS`. The log's file still gets all of it.

    Closing it ends the progress bar.
    """

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.jobs, self.is_brief, self.has_failed = jobs, False, False
        workflow, asked = jobs.workflow, jobs.workflow.output_settings
        wants_other = asked.dryrun or asked.verbose or asked.printshellcmds or asked.quiet
        is_ours = workflow.is_main_process and workflow.modifier.is_main_snakefile()
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler" and is_ours and not wants_other:
                self.handler: Any = handler
                handler.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        """Whether Snakemake may print the record. What only lists or checks never starts a run."""
        event, text = getattr(record, "event", None), str(record.msg)
        self.is_brief |= event == "workflow_started"
        if not self.is_brief:
            return True
        if record.levelno > logging.INFO:
            self.has_failed |= record.levelno >= logging.ERROR
            if "redescent.runtime.launch" not in text:  # else it only quotes a failed job's command
                self._show(self._of_failed_job(record) if event == "job_error" else record)
        elif text.startswith(NEWS) or (self.has_failed and text.startswith("Complete log")):
            self._show(record)
            if text.startswith("Nothing to be done"):  # no hook runs then
                self.conclude()
        return False

    def _of_failed_job(self, record: Any) -> logging.LogRecord:
        """With the step's title in place of its inputs and its command, which fill screens."""
        steps = self.jobs.plan.steps
        step = steps.get("".join(record.output[:1]).removeprefix(f"{self.jobs.results}/"))
        brief: dict[str, Any] = (
            {"input": [], "shellcmd": None, "rule_msg": step.title} if step else {}
        )
        return logging.makeLogRecord(vars(record) | brief)

    def _show(self, record: logging.LogRecord) -> None:
        with progress.bar_hidden():
            self.handler.emit(record)

    def conclude(self) -> None:
        if self.is_brief and not self.jobs.workflow.touch:
            with _stopping_at_faults():
                text = "\n".join(ending.lines(self.jobs.plan, self.jobs.asked_for()))
            print(progress.printable(text), file=self.handler.stream)
