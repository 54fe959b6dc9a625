# All rules but training take seconds, less than a wait in a cluster's queue, and so are local.
# Each says so itself: `localrule` is not inherited, and a `module` does not rename `localrules`.
RESULT = "<results>/studies/{study}/{result}.nc", "<results>/studies/{study}/{result}.csv"
HISTORY = "<results>/studies/{study}/history.nc"
STUDY_LOG = "<results>/logs/studies/{study}/{result}.log"
RESOURCES = {"mem_mb": JOBS.megabytes, "runtime": JOBS.minutes}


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
