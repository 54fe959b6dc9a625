CALIBRATIONS = Steps("calibrations/{digest}.nc")


rule calibrate_noise:
    input:
        CALIBRATIONS.inputs,
    output:
        "<results>/calibrations/{digest}.nc",
    log:
        "<results>/logs/calibrations/{digest}.log",
    priority: CALIBRATIONS.priority
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=CALIBRATIONS.memory,
        runtime=CALIBRATIONS.minutes,
    params:
        run=job_command,
        title=CALIBRATIONS.title,
        step=CALIBRATIONS.description,
    message:
        "{params.title}"
    shell:
        "{params.run} <<< {params.step:q} &> {log:q}"


DATA = Steps("data/{study}.nc")


rule simulate_data:
    input:
        DATA.inputs,
        step="<results>/.steps/data/{study}.nc.json",
    output:
        "<results>/data/{study}.nc",
    log:
        "<results>/logs/data/{study}.log",
    wildcard_constraints:
        study=DATA.names("study"),
    priority: DATA.priority
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=DATA.memory,
        runtime=DATA.minutes,
    params:
        run=job_command,
        title=DATA.title,
    message:
        "{params.title}"
    shell:
        "{params.run} < {input.step:q} &> {log:q}"
