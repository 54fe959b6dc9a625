import re

from redescent.plan.report import figure_caption

FIGURES = Steps("figures/{figure}.pdf")


def study_of(wildcards):
    path = FIGURES.step(wildcards).outputs[0]
    studies = [name for name, paths in PLAN.targets.items() if path in paths]
    return min(studies, key=lambda name: not wildcards.figure.startswith(name), default="")


def caption(wildcards, output):
    """Escaped, as Snakemake reads it as reStructuredText. Taking `output` keeps it untracked."""
    study = PLAN.config.studies.get(study_of(wildcards))
    text = f"{study.caption if study else ''} {figure_caption(FIGURES.step(wildcards))}"
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


rule draw_figure:
    input:
        FIGURES.inputs,
        step=RESULTS + "/.steps/figures/{figure}.pdf.json",
    output:
        RESULTS + "/figures/{figure}.pdf",
        report(
            RESULTS + "/figures/{figure}.png",
            caption="../report/figure.rst",
            category=study_of,
            labels={"figure": "{figure}"},
        ),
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
        caption=caption,
    message:
        "{params.title}"
    shell:
        "{params.run} < {input.step:q} &> {log:q}"
