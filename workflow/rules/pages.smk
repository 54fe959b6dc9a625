PAGES = Steps("pages/{page}.md")


rule write_page:
    input:
        PAGES.inputs,
        step="<results>/.steps/pages/{page}.md.json",
    output:
        "<results>/pages/{page}.md",
    log:
        "<results>/logs/pages/{page}.log",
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


rule docs:
    """Copy the pages in `run`, and their figures, into docs/."""
    input:
        [in_results(paths) for paths in page_files()],
    output:
        temp(touch("<results>/.steps/docs")),
    log:
        "<results>/logs/docs.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        copies=copies_to_docs,
    shell:
        "({params.copies}) &> {log:q}"
