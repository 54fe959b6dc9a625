"""What joins the plan to Snakemake's rules. Every job runs one planned step: see launch.py.

Only this module touches Snakemake's own objects. tests/test_snakemake.py checks each such use.
"""

import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from snakemake.io import ancient
from snakemake.logging import logger

from redescent.config.files import check
from redescent.errors import InputError
from redescent.plan.blocks import ENGINES
from redescent.plan.planner import make_plan, plan_study
from redescent.runtime import forks, scheduling
from redescent.runtime.imports import SOURCE, is_installed
from redescent.runtime.launch import SERVER
from redescent.runtime.ledger import Ledger
from redescent.runtime.progress import Work, report_in_background
from redescent.runtime.recovery import sweep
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
    "figure": "figures/{figure}.pdf",
    "page": "pages/{page}.md",
    "": "report.html",
}
"""A job's first output, by the names of its wildcards: Snakemake passes these to every function."""


class Jobs:
    """The planned steps, as the functions of wildcards that rules take."""

    def __init__(self, workflow: Any, config: Mapping[str, Any], checkpoints: Any) -> None:
        self.workflow, self.checkpoints = workflow, checkpoints
        try:
            check(workflow.configfiles)
            self.plan = make_plan(config)
        except InputError as error:
            sys.exit(f"Error in the config:\n{error}")
        self.results, self.ledger = self.plan.results.as_posix(), Ledger(self.plan.results)
        methods = workflow.deployment_settings.deployment_method
        self.in_conda = "CONDA" in {method.name for method in methods}
        self.claim: ExitStack | None = None
        # One GPU job at a time on this machine, unless `--resources gpu=N`.
        if "gpu" not in workflow.global_resources:
            workflow.register_resource("gpu", 1)

    def paths(self, paths: list[str]) -> list[str]:
        return [f"{self.results}/{path}" for path in paths]

    def free_names(self) -> list[str]:
        """Of the studies that can have a rule under their name."""
        return [name for name in self.plan.config.studies if not self._is_rule(name)]

    def _is_rule(self, name: str) -> bool:
        return self.workflow.is_rule(self.workflow.modifier.modify_rulename(name))

    def files_of(self, study: str) -> Callable[[Wildcards], list[str]]:
        """A shipped study that does not suit the user's settings says why once it is asked for."""

        def files(wildcards: Wildcards) -> list[str]:
            try:
                return self.paths(plan_study(self.plan, study))
            except InputError as error:
                self._stop(f"Error in the config:\n{error}")

        return files

    def names(self, rule: str, wildcard: str) -> str:
        """A constraint to the values that are planned for a rule. So rules can share a pattern."""
        pattern = next(pattern for names, pattern in OUTPUTS.items() if wildcard in names.split())
        shape = re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", re.escape(pattern))
        planned = (path for path, step in self.plan.steps.items() if step.rule == rule)
        found = {match[wildcard] for path in planned if (match := re.fullmatch(shape, path))}
        return "|".join(map(re.escape, sorted(found))) or "(?!)"

    def results_of(self, rule: str) -> dict[str, str]:
        return {wildcard: self.names(rule, wildcard) for wildcard in ("study", "result")}

    def step(self, wildcards: Wildcards) -> Step:
        values = dict(wildcards.items())
        path = OUTPUTS[" ".join(sorted(values))].format(**values)
        if path not in self.plan.steps:  # as for a cluster's job, which asks for one block alone
            for unfinished in [*self.plan.unfinished]:
                with suppress(InputError):
                    self.plan.inputs(unfinished)
        if path not in self.plan.steps:
            self._stop(f"No study in the config makes {self.results}/{path}.")
        return self.plan.steps[path]

    def inputs(self, wildcards: Wildcards) -> list[str]:
        """Snakemake asks once for each job, so this is also where an outdated result is forced."""
        step = self.step(wildcards)
        exists = any(map(os.path.exists, self.paths(step.outputs)))
        if exists and not self.ledger.is_current(step):
            self.workflow.dag.forcefiles.update(self.paths(step.outputs))
        try:
            inputs = [self.plan.steps[path] for path in self.plan.inputs(step.outputs[0])]
        except InputError as error:
            self._stop(f"Error in the config:\n{error}")
        if step.outputs[0] in self.plan.unfinished:
            self._await(*inputs)
        return [self._input(earlier) for earlier in inputs]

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
        variables = [f"PYTHONPATH={shlex.quote(str(self._source))}${{PYTHONPATH:+:$PYTHONPATH}}"]
        if self.in_conda:  # two versions of Numba would each overwrite what the other has compiled
            variables.append('NUMBA_CACHE_DIR="$CONDA_PREFIX/var/numba"')
        if not step.may_fork:
            variables.append(f"{SERVER}=")
        return f"{' '.join(variables)} {shlex.join(launch)} <<< {shlex.quote(step.description())}"

    @cached_property
    def _source(self) -> Path:
        """Jobs get an installed package alone, as its neighbours would shadow conda's."""
        if not is_installed(str(SOURCE)):
            return SOURCE
        return Path(".snakemake/packages", *SOURCE.parts[1:]).absolute()

    def title(self, wildcards: Wildcards, output: Any) -> str:
        return self.step(wildcards).title

    def megabytes(self, wildcards: Wildcards, attempt: int) -> int:
        return scheduling.megabytes(self.step(wildcards), attempt)

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return scheduling.minutes(self.step(wildcards), attempt)

    def group(self, wildcards: Wildcards) -> str | None:
        return scheduling.group(self.step(wildcards))

    def priority(self, wildcards: Wildcards) -> int:
        """A block that was planned late has a study waiting for it."""
        return self._priorities.get(self.step(wildcards).outputs[0], scheduling.FIRST)

    @cached_property
    def _priorities(self) -> dict[str, int]:
        return scheduling.training_priorities(self.plan)

    def study(self, wildcards: Wildcards) -> str:
        return self.step(wildcards).study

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
        studies = {step.study for _, step in self._with_steps(self.workflow.dag.jobs)} - {""}
        try:
            self.claim = self.ledger.claim(self.plan.steps, studies)
        except InputError as error:
            self._stop(f"Error: {error}")
        if self._source != SOURCE:
            self._source.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                (self._source / "redescent").symlink_to(SOURCE / "redescent")
        report_in_background(self._work, logger.info)
        if self.workflow.local_exec and not self.in_conda:
            # Told of a training job, the server compiles the kernel while the first jobs run.
            steps = [step for _, step in self._with_steps(self.workflow.dag.needrun_jobs())]
            fused = [step.description() for step in steps if ENGINES["fused"] in step.imports]
            forks.start(self._source, *fused[:1])

    def lift_rate_limit(self) -> None:
        """With a limit on submissions, each finished job leaves the scheduler one more wake-up a
        second, for good: a quarter of a core after 300 jobs. No option turns it off.

        This is safe only before the scheduler has chosen a job, so only `onstart` does it.
        """
        if self.workflow.local_exec:
            self.workflow.scheduler.job_rate_limiter = None

    def finish(self) -> None:
        sweep(Path(path) for job in self.workflow.dag.jobs for path in job.output)

    def _work(self) -> list[Work]:
        dag = self.workflow.dag
        jobs = self._with_steps([*dag.finished_jobs, *dag.needrun_jobs()])
        return [Work(step.seconds, Path(job.output[0]), Path(job.log[0])) for job, step in jobs]

    def _with_steps(self, jobs: Any) -> list[tuple[Any, Step]]:
        paths = (
            (job, job.output[0].removeprefix(f"{self.results}/")) for job in jobs if job.output
        )
        return [(job, self.plan.steps[path]) for job, path in paths if path in self.plan.steps]

    def _stop(self, message: str) -> NoReturn:
        """Snakemake would wrap an exception in a traceback, and drop the message of an exit."""
        logger.error(message)
        sys.exit(1)
