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


PAGE_NAMES = [name for name in PLAN.config.run if PLAN.config.studies[name].kind == "page"]


rule docs:
    """Copy the pages in `run`, and their figures, into docs/."""
    localrule: True
    input:
        [in_results(PLAN.targets[name]) for name in PAGE_NAMES],
    output:
        temp(touch(RESULTS + "/.steps/docs")),
    log:
        RESULTS + "/logs/docs.log",
    conda:
        ENVIRONMENT
    params:
        pages=[PLAN.config.studies[name].template for name in PAGE_NAMES],
        results=RESULTS,
    shell:
        """
        for page in {params.pages}; do
            mkdir -p "docs/$page"
            cp -v {params.results:q}"/pages/$page.md" docs/
            grep -oE "\\($page/[^)]+" "docs/$page.md" | cut -d/ -f2 | while read -r figure; do
                cp -v {params.results:q}"/figures/$figure" "docs/$page/"
            done
        done &>{log:q}
        """
