use rule run_step as write_report with:
    """Write one offline page with the findings, figures and tables of the studies in `run`."""
    input:
        results=JOBS.inputs,
    output:
        report("<results>/{report}.html", caption="../report/findings.rst", category="Findings"),
    log:
        "<results>/logs/{report}.log",
    wildcard_constraints:
        report=JOBS.planned("write_report"),
    localrule: True


use rule run_step as write_page with:
    """Fill in the numbers of a page of the docs."""
    input:
        tables=JOBS.inputs,
    output:
        "<results>/pages/{page}.md",
    log:
        "<results>/logs/pages/{page}.log",
    wildcard_constraints:
        page=JOBS.planned("write_page"),
    localrule: True


rule docs:
    """Copy the pages in `run`, and their figures, into docs/."""
    input:
        JOBS.pages(),
    output:
        temp(touch("<results>/pages/.copied")),
    log:
        "<results>/logs/docs.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        copies=JOBS.copies_to_docs,
    shell:
        "({params.copies}) &> {log:q}"
