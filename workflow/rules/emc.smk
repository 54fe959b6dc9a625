use rule run_step as estimate_emc with:
    """Estimate effective model complexity: the largest sample that training fits."""
    input:
        history=HISTORY,
        further=JOBS.further_inputs,
    output:
        *RESULT,
    log:
        STUDY_LOG,
    wildcard_constraints:
        **JOBS.results_of("estimate_emc"),
    localrule: True
