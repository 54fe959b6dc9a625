FIGURES = Steps("figures/{figure}.pdf")


rule draw_figure:
    input:
        FIGURES.inputs,
        step="<results>/.steps/figures/{figure}.pdf.json",
    output:
        "<results>/figures/{figure}.pdf",
        report(
            "<results>/figures/{figure}.png",
            caption="../report/figure.rst",
            category=study_of,
            labels={"figure": "{figure}"},
        ),
    log:
        "<results>/logs/figures/{figure}.log",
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
        caption=caption,
    message:
        "{params.title}"
    shell:
        "{params.run} < {input.step:q} &> {log:q}"
