use rule run_step as calibrate_noise with:
    """Measure the target function's spread, from which the noise level follows."""
    output:
        "<results>/calibrations/{calibration}.nc",
    log:
        "<results>/logs/calibrations/{calibration}.log",
    localrule: True


use rule run_step as simulate_data with:
    """Draw training and test rows from a target function."""
    input:
        calibration=JOBS.inputs,
    output:
        "<results>/data/{data}.nc",
    log:
        "<results>/logs/data/{data}.log",
    localrule: True


# A checkpoint, since the table's size decides the training jobs. `use rule` cannot make one.
checkpoint prepare_table:
    """Read, check and encode a table."""
    output:
        "<results>/prepared/{prepared}.nc",
    log:
        "<results>/logs/prepared/{prepared}.log",
    priority: JOBS.priority
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        command=JOBS.command,
    shell:
        "{params.command} &> {log:q}"
