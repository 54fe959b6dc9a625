FIGURES = Steps("figures/{figure}.pdf")


rule draw_figure:
    input:
        FIGURES.inputs,
        step=RESULTS + "/.steps/figures/{figure}.pdf.json",
    output:
        RESULTS + "/figures/{figure}.pdf",
        RESULTS + "/figures/{figure}.png",
    log:
        RESULTS + "/logs/figures/{figure}.log",
    wildcard_constraints:
        figure=FIGURES.names("figure"),
    priority: FIGURES.priority
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=FIGURES.memory,
        runtime=FIGURES.minutes,
    params:
        run=job_command,
        title=FIGURES.title,
    message:
        "{params.title}"
    shell:
        "{params.run} < {input.step:q} &> {log:q}"
