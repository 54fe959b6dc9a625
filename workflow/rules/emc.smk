use rule run_analysis as estimate_emc with:
    """Estimate effective model complexity: the largest sample that training fits."""
    input:
        history=HISTORY,
        further=JOBS.further_inputs,
    wildcard_constraints:
        **JOBS.results_of("estimate_emc"),
    localrule: True
