ANALYSES = Steps("studies/{study}/{analysis}.nc")


rule analyse_study:
    input:
        ANALYSES.inputs,
        step="<results>/.steps/studies/{study}/{analysis}.nc.json",
    output:
        "<results>/studies/{study}/{analysis}.nc",
        "<results>/studies/{study}/{analysis}.csv",
    log:
        "<results>/logs/studies/{study}/{analysis}.log",
    wildcard_constraints:
        study=ANALYSES.names("study"),
        analysis=r"(?!history\.|\w*predictions\.)\w+",
    priority: ANALYSES.priority
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=ANALYSES.memory,
        runtime=ANALYSES.minutes,
    params:
        run=job_command,
        title=ANALYSES.title,
    message:
        "{params.title}"
    shell:
        "{params.run} < {input.step:q} &> {log:q}"


TABLES = Steps("tables/{table}.csv")


rule write_table:
    input:
        TABLES.inputs,
        step="<results>/.steps/tables/{table}.csv.json",
    output:
        "<results>/tables/{table}.csv",
    log:
        "<results>/logs/tables/{table}.log",
    wildcard_constraints:
        table=TABLES.names("table"),
    priority: TABLES.priority
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=TABLES.memory,
        runtime=TABLES.minutes,
    params:
        run=job_command,
        title=TABLES.title,
    message:
        "{params.title}"
    shell:
        "{params.run} < {input.step:q} &> {log:q}"
