# What joins the plan to Snakemake. Every job runs one planned step: see redescent/launch.py.

import math
import os
import re
import shlex
import sys
import time
from pathlib import Path

from redescent.runtime import forks
from redescent.runtime.launch import SERVER
from redescent.plan.report import figure_caption
from redescent.plan.runs import ENGINES
from redescent.runtime.progress import Work, report_in_background
from redescent.runtime.recovery import clear_stale_locks, others_alive, sweep

ENVIRONMENT = "../../envs/environment.yaml"
GPU_ENVIRONMENT = "../../envs/cuda.yaml"
BY_DIGEST = ("calibrations/", "prepared/", "runs/")
IN_CONDA = "CONDA" in {method.name for method in workflow.deployment_settings.deployment_method}
STEPS = {f"{RESULTS}/{path}": step for path, step in PLAN.steps.items()}
SHORT_SECONDS = 60
OVERHEAD_MEGABYTES = 500  # a cluster's job also holds two Snakemake processes


pathvars:
    results=RESULTS,


# These take seconds, less than a wait in a cluster's queue.
localrules:
    calibrate_noise,
    simulate_data,
    aggregate_runs,
    analyse_study,
    write_table,
    draw_figure,
    write_page,
    write_report,


def in_results(paths):
    return [f"{RESULTS}/{path}" for path in paths]


def write_descriptions():
    """A result of fixed name has its step's description as an input, rewritten only on a change.

    So new settings or code rerun it even without .snakemake/, and a comment does not.
    """
    in_use = others_alive(PLAN.results / ".steps")
    for path, step in PLAN.steps.items():
        if path.startswith(BY_DIGEST):
            continue
        file, text = PLAN.results / ".steps" / f"{path}.json", step.description()
        if not file.exists():
            # Its result may be the Python API's. The time keeps an old checksum from matching.
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{text}\n{time.time()}")
        elif file.read_text().partition("\n")[0] != text:
            if in_use:
                sys.exit(f"Another run is building {RESULTS}/ from other settings or code.")
            file.write_text(text)


if workflow.is_main_process:
    clear_stale_locks(Path(".snakemake"))
    write_descriptions()


class Steps:
    """The planned steps whose first output fits a pattern, as a rule's functions of wildcards."""

    def __init__(self, pattern):
        self.pattern = pattern

    def names(self, wildcard):
        """A constraint under which a mistyped target is reported as unknown."""
        shape = re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", re.escape(self.pattern))
        found = {match[wildcard] for path in PLAN.steps if (match := re.fullmatch(shape, path))}
        return "|".join(map(re.escape, sorted(found))) or "(?!)"

    def step(self, wildcards):
        return PLAN.steps[self.pattern.format(**wildcards)]

    def inputs(self, wildcards):
        # A file named by its digest has the same contents whenever it was made.
        paths = self.step(wildcards).inputs
        timeless = ("calibrations/", "prepared/")
        return [
            ancient(f"{RESULTS}/{p}") if p.startswith(timeless) else f"{RESULTS}/{p}" for p in paths
        ]

    def description(self, wildcards):
        return self.step(wildcards).description()

    def title(self, wildcards, output):
        return self.step(wildcards).title

    def memory(self, wildcards, attempt):
        return (OVERHEAD_MEGABYTES + self.step(wildcards).memory_mb) * 2 ** (attempt - 1)

    def minutes(self, wildcards, attempt):
        return math.ceil(5 + 3 * self.step(wildcards).seconds / 60) * 2 ** (attempt - 1)

    def group(self, wildcards):
        """On a cluster, short steps share a job. profiles/slurm says how many."""
        return "short" if self.step(wildcards).seconds < SHORT_SECONDS else None

    def priority(self, wildcards):
        return PRIORITY.get(self.step(wildcards).outputs[0], 0)


def priorities():
    """Quick studies first. Within the slow ones, the longest jobs first, so none ends alone."""
    ranks = {}
    for name in PLAN.config.run:
        steps = PLAN.needed(PLAN.targets[name])
        seconds = sum(step.seconds for step in steps.values())
        for path, step in steps.items():
            rank = 10**6 - seconds if seconds < 300 else step.seconds
            rank = rank if path.startswith("runs/") else 10**6
            ranks[path] = max(ranks.get(path, 0), round(rank))
    return ranks


PRIORITY = priorities()


def job_command(wildcards, output):
    """Snakemake does not track a param that takes `output`, so another Python reruns nothing."""
    python = "python" if IN_CONDA else sys.executable
    search_path = f"PYTHONPATH={shlex.quote(str(SOURCE))}${{PYTHONPATH:+:$PYTHONPATH}}"
    command = [python, "-P", "-m", "redescent.runtime.launch", RESULTS, str(os.getpid())]
    # Two versions of Numba would each overwrite what the other has compiled.
    cache = 'NUMBA_CACHE_DIR="$CONDA_PREFIX/var/numba" ' if IN_CONDA else ""
    alone = "" if STEPS[output[0]].may_fork else f"{SERVER}= "
    return f"{alone}{cache}{search_path} {shlex.join(command)}"


def study_of(wildcards):
    path = FIGURES.step(wildcards).outputs[0]
    studies = [name for name, paths in PLAN.targets.items() if path in paths]
    return min(studies, key=lambda name: not wildcards.figure.startswith(name), default="")


def caption(wildcards, output):
    """Escaped, as Snakemake reads it as reStructuredText. Taking `output` keeps it untracked."""
    study = PLAN.config.studies.get(study_of(wildcards))
    text = f"{study.caption if study else ''} {figure_caption(FIGURES.step(wildcards))}"
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


def page_files():
    """Each page in `run`, then its figures."""
    return [PLAN.targets[n] for n in PLAN.config.run if PLAN.config.studies[n].kind == "page"]


def copies_to_docs(wildcards):
    commands = []
    for page, *figures in (map(Path, in_results(paths)) for paths in page_files()):
        folder, images = Path("docs", page.stem), [file.with_suffix(".png") for file in figures]
        commands += [["mkdir", "-p", folder], ["cp", page, folder.parent], ["cp", *images, folder]]
    return "; ".join(shlex.join(map(str, command)) for command in commands) or "true"


def jobs_to_run():
    """Each with its step."""
    jobs = (job for job in workflow.dag.needrun_jobs() if job.output)
    return [(job, STEPS[job.output[0]]) for job in jobs if job.output[0] in STEPS]


def start_forks():
    """Told of a training job, the server compiles the kernel while the noise is calibrated."""
    fused = [step for _, step in jobs_to_run() if ENGINES["fused"] in step.imports]
    forks.start(SOURCE, *(step.description() for step in fused[:1]))


def show_progress():
    work = [Work(s.seconds, Path(job.output[0]), Path(job.log[0])) for job, s in jobs_to_run()]
    report_in_background(work, logger.info)


def remove_leftovers():
    sweep(Path(path) for job in workflow.dag.jobs for path in job.output)


onsuccess:
    remove_leftovers()
