BLOCKS = Steps("runs/{block}.nc")


rule train_block:
    input:
        BLOCKS.inputs,
    output:
        RESULTS + "/runs/{block}.nc",
    log:
        RESULTS + "/logs/runs/{block}.log",
    priority: BLOCKS.priority
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=BLOCKS.memory,
        runtime=BLOCKS.minutes,
        gpu=BLOCKS.gpus,
    params:
        run=job_command,
        title=BLOCKS.title,
        step=BLOCKS.description,
    message:
        "{params.title}"
    shell:
        "{params.run} <<< {params.step:q} &> {log:q}"


JOINED = Steps("studies/{study}/{what}.nc")


rule aggregate_runs:
    input:
        JOINED.inputs,
        step=RESULTS + "/.steps/studies/{study}/{what}.nc.json",
    output:
        RESULTS + "/studies/{study}/{what}.nc",
    log:
        RESULTS + "/logs/studies/{study}/{what}.log",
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
