use rule run_analysis as decompose_error with:
    """Split the error into bias², variance, noise and complexity."""
    input:
        history=HISTORY,
        predictions=JOBS.further_inputs,
    wildcard_constraints:
        **JOBS.results_of("decompose_error"),
    localrule: True


use rule run_analysis as run_example with:
    """Fit and analyse one of Merker and Schuldt's two examples."""
    input:
        JOBS.inputs,
    wildcard_constraints:
        **JOBS.results_of("run_example"),
    localrule: True
