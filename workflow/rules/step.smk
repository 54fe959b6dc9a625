# All rules but training take seconds, less than a wait in a cluster's queue, and so are local.
# Each says so itself: `localrule` is not inherited, and a `module` does not rename `localrules`.
HISTORY = "<results>/studies/{study}/history.nc"
RESOURCES = {
    "mem_mb": JOBS.doubling(scheduling.megabytes),
    "runtime": JOBS.doubling(scheduling.minutes),
}


rule run_step:
    """Not a target: the body that the other rules share. It runs one planned step."""
    log:
        "<results>/logs/step.log",
    priority: JOBS.priority
    conda:
        "../../envs/environment.yaml"
    resources:
        **RESOURCES,
    params:
        command=JOBS.command,
        title=JOBS.title,
    message:
        "{params.title}"
    shell:
        "{params.command} &> {log:q}"


use rule run_step as run_analysis with:
    """Not a target: the files that every analysis writes."""
    output:
        "<results>/studies/{study}/{result}.nc",
        "<results>/studies/{study}/{result}.csv",
    log:
        "<results>/logs/studies/{study}/{result}.log",
    wildcard_constraints:
        **JOBS.results_of("run_analysis"),
