REPORT = Steps("report.html")


rule write_report:
    input:
        REPORT.inputs,
        step="<results>/.steps/report.html.json",
    output:
        report("<results>/report.html", caption="../report/findings.rst", category="Findings"),
    log:
        "<results>/logs/report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=REPORT.memory,
        runtime=REPORT.minutes,
    params:
        run=job_command,
        title=REPORT.title,
    message:
        "{params.title}"
    shell:
        "{params.run} < {input.step:q} &> {log:q}"
