use rule run_step as train_block with:
    """Train the runs of one model and sample size, on a few draws."""
    input:
        rows=JOBS.inputs,
    output:
        "<results>/runs/{block}.nc",
    log:
        "<results>/logs/runs/{block}.log",
    wildcard_constraints:
        block=r"[^/]+",
    group:
        JOBS.each(scheduling.group)
    resources:
        **RESOURCES,
        slots=1,


resource_scopes:
    gpu="local",


use rule run_step as train_block_on_gpu with:
    """Train such a block as one stacked ensemble, on a GPU."""
    input:
        rows=JOBS.inputs,
    output:
        "<results>/runs/gpu/{gpu_block}.nc",
    log:
        "<results>/logs/runs/gpu/{gpu_block}.log",
    resources:
        **RESOURCES,
        gpu=1,


checkpoint decide_draws:
    """Look at the draws so far, and decide whether the study needs more."""
    input:
        blocks=JOBS.inputs,
    output:
        "<results>/looks/{looks}.txt",
    log:
        "<results>/logs/looks/{looks}.log",
    priority: JOBS.priority
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        command=JOBS.command,
    shell:
        "{params.command} &> {log:q}"


use rule run_step as aggregate_runs with:
    """Join a study's blocks into its history, or into its predictions."""
    input:
        blocks=JOBS.inputs,
    output:
        "<results>/studies/{study}/{result}.nc",
    log:
        "<results>/logs/studies/{study}/{result}.log",
    wildcard_constraints:
        **JOBS.results_of("aggregate_runs"),
    localrule: True
