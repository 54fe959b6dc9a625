use rule run_step as draw_figure with:
    """Draw saved statistics, as PDF and PNG."""
    input:
        statistics=JOBS.inputs,
    output:
        "<results>/figures/{figure}.pdf",
        report(
            "<results>/figures/{figure}.png",
            caption="../report/figure.rst",
            category=JOBS.each(lambda step: step.study),
            labels={"figure": "{figure}"},
        ),
    log:
        "<results>/logs/figures/{figure}.log",
    wildcard_constraints:
        figure=JOBS.planned("draw_figure"),
    localrule: True
    params:
        caption=JOBS.caption,


use rule run_step as write_table with:
    """Write a table that belongs to one of the two papers."""
    input:
        statistics=JOBS.inputs,
    output:
        "<results>/tables/{table}.csv",
    log:
        "<results>/logs/tables/{table}.log",
    wildcard_constraints:
        table=JOBS.planned("write_table"),
    localrule: True


use rule run_step as write_latex with:
    """Write a study's tables for a paper."""
    input:
        tables=JOBS.inputs,
    output:
        "<results>/tables/{latex}.tex",
    log:
        "<results>/logs/latex/{latex}.log",
    wildcard_constraints:
        latex=JOBS.planned("write_latex"),
    localrule: True
