RESULT = "<results>/studies/{study}/{result}.nc", "<results>/studies/{study}/{result}.csv"
HISTORY = "<results>/studies/{study}/history.nc"
STUDY_LOG = "<results>/logs/studies/{study}/{result}.log"
RESOURCES = {"mem_mb": JOBS.megabytes, "runtime": JOBS.minutes}


rule run_step:
    """Not a target: the body that the other rules share. It runs one planned step."""
    log:
        "<results>/logs/step.log",
    priority: JOBS.priority
    conda:
        "../../envs/environment.yaml"
    resources:
        **RESOURCES,
    params:
        command=JOBS.command,
        title=JOBS.title,
    message:
        "{params.title}"
    shell:
        "{params.command} &> {log:q}"


# All but training takes seconds, less than a wait in a cluster's queue.
localrules:
    calibrate_noise,
    simulate_data,
    prepare_table,
    decide_draws,
    aggregate_runs,
    summarise_runs,
    test_descent,
    compare_variants,
    estimate_emc,
    decompose_error,
    run_example,
    draw_figure,
    write_table,
    write_page,
    write_report,
