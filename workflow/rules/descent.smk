use rule run_analysis as summarise_runs with:
    """Average the runs, and set them beside baselines and closed forms."""
    input:
        history=HISTORY,
        references=JOBS.further_inputs,
    wildcard_constraints:
        **JOBS.results_of("summarise_runs"),
    localrule: True


use rule run_analysis as test_descent with:
    """Test each curve of test error for a peak."""
    input:
        history=HISTORY,
        further=JOBS.further_inputs,
    wildcard_constraints:
        **JOBS.results_of("test_descent"),
    localrule: True


use rule run_analysis as compare_variants with:
    """Set the rungs of a ladder, or the values of a sweep, side by side."""
    input:
        variants=JOBS.inputs,
    wildcard_constraints:
        **JOBS.results_of("compare_variants"),
    localrule: True
