ANALYSES = Steps("studies/{study}/{analysis}.nc")


rule analyse_study:
    input:
        ANALYSES.inputs,
        step=RESULTS + "/.steps/studies/{study}/{analysis}.nc.json",
    output:
        RESULTS + "/studies/{study}/{analysis}.nc",
        RESULTS + "/studies/{study}/{analysis}.csv",
    log:
        RESULTS + "/logs/studies/{study}/{analysis}.log",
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
        step=RESULTS + "/.steps/tables/{table}.csv.json",
    output:
        RESULTS + "/tables/{table}.csv",
    log:
        RESULTS + "/logs/tables/{table}.log",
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
