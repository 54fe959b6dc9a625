use rule run_step as decompose_error with:
    """Split the error into bias², variance, noise and complexity."""
    input:
        history=HISTORY,
        predictions=JOBS.further_inputs,
    output:
        *RESULT,
    log:
        STUDY_LOG,
    wildcard_constraints:
        **JOBS.results_of("decompose_error"),
    localrule: True


use rule run_step as run_example with:
    """Fit and analyse one of Merker and Schuldt's two examples."""
    input:
        JOBS.inputs,
    output:
        *RESULT,
    log:
        STUDY_LOG,
    wildcard_constraints:
        **JOBS.results_of("run_example"),
    localrule: True
