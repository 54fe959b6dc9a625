BLOCKS = Steps("runs/{block}.nc")


rule train_block:
    input:
        BLOCKS.inputs,
    output:
        "<results>/runs/{block}.nc",
    log:
        "<results>/logs/runs/{block}.log",
    wildcard_constraints:
        block=r"[^/]+",
    priority: BLOCKS.priority
    group:
        BLOCKS.group
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=BLOCKS.memory,
        runtime=BLOCKS.minutes,
        slots=1,
    params:
        run=job_command,
        title=BLOCKS.title,
        step=BLOCKS.description,
    message:
        "{params.title}"
    shell:
        "{params.run} <<< {params.step:q} &> {log:q}"


GPU_BLOCKS = Steps("runs/gpu/{block}.nc")

# One GPU job at a time on this machine, unless `--resources gpu=N`. A cluster sets its own limit.
if "gpu" not in workflow.global_resources:
    workflow.register_resource("gpu", 1)


resource_scopes:
    gpu="local",


rule train_block_on_gpu:
    input:
        GPU_BLOCKS.inputs,
    output:
        "<results>/runs/gpu/{block}.nc",
    log:
        "<results>/logs/runs/gpu/{block}.log",
    priority: GPU_BLOCKS.priority
    conda:
        GPU_ENVIRONMENT
    threads: 1
    resources:
        mem_mb=GPU_BLOCKS.memory,
        runtime=GPU_BLOCKS.minutes,
        gpu=1,
    params:
        run=job_command,
        title=GPU_BLOCKS.title,
        step=GPU_BLOCKS.description,
    message:
        "{params.title}"
    shell:
        "{params.run} <<< {params.step:q} &> {log:q}"


JOINED = Steps("studies/{study}/{what}.nc")


rule aggregate_runs:
    input:
        JOINED.inputs,
        step="<results>/.steps/studies/{study}/{what}.nc.json",
    output:
        "<results>/studies/{study}/{what}.nc",
    log:
        "<results>/logs/studies/{study}/{what}.log",
    wildcard_constraints:
        study=JOINED.names("study"),
        what=r"history|\w*predictions",
    priority: JOINED.priority
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=JOINED.memory,
        runtime=JOINED.minutes,
    params:
        run=job_command,
        title=JOINED.title,
    message:
        "{params.title}"
    shell:
        "{params.run} < {input.step:q} &> {log:q}"
