PAGES = Steps("pages/{page}.md")


rule write_page:
    input:
        PAGES.inputs,
        step=RESULTS + "/.steps/pages/{page}.md.json",
    output:
        RESULTS + "/pages/{page}.md",
    log:
        RESULTS + "/logs/pages/{page}.log",
    wildcard_constraints:
        page=PAGES.names("page"),
    priority: PAGES.priority
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=PAGES.memory,
        runtime=PAGES.minutes,
    params:
        run=job_command,
        title=PAGES.title,
    message:
        "{params.title}"
    shell:
        "{params.run} < {input.step:q} &> {log:q}"
