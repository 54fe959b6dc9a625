"""What of each table fits on a page, and the words for its columns."""

from redescent.measures import MEASURES

_VERDICT = "variant model measure axis n answer peak p_corrected diverged_runs"
_CHANGE = "variant model n C quantity measure change verdict"
SHOWN = {
    "summary": "model n epoch test_error_rate test_mse train_error_rate train_mse diverged_runs",
    "descent": _VERDICT,
    "loss_descent": _VERDICT,
    "bounded_descent": _VERDICT,
    "stopped_descent": _VERDICT,
    "baselines": "model n against error ratio outcome",
    "emc": "rule model epoch threshold emc status",
    "emc_peak": "name peak emc ratio hypothesis",
    "best_rate": "model n best_rate exponent diverged_runs",
    "bias_variance": "model n epoch bias2 variance noise diverged_runs",
    "complexity": "model n epoch train_mse complexity degrees_of_freedom diverged_runs",
    "emc_complexity": "model epoch emc degrees_of_freedom df_per_emc diverged_runs",
    "second_descent": "family n quantity measure change verdict",
    "effects": _CHANGE,
    "trends": _CHANGE,
    "autoencoder": "network step from_minimum_rank from_identity diverged_runs",
    "sparse_svm": "penalty dimension nonzero error_rate bias2_and_variance",
    "3_1": "study sample_sizes noise_sd epochs batch_size learning_rate c k a",
    "3_2": "network skipping_blocks parameters",
    "3_3": "networks noise_sd epochs batch_size learning_rate beta1 beta2 c k a variables",
}
"""By the end of the file's name. Any other table has all its columns."""

TITLES = {
    "summary": "final errors, as geometric means over draws",
    "descent": "does the test error peak?",
    "loss_descent": "does the test loss peak?",
    "bounded_descent": "does the share of missed rows peak?",
    "stopped_descent": "does the test error peak under early stopping?",
    "baselines": "test error, and its ratio to that of a baseline",
    "emc": "effective model complexity",
    "emc_peak": "effective model complexity at each peak",
    "best_rate": "the best learning rate",
    "bias_variance": "bias and variance",
    "emc_complexity": "effective model complexity and degrees of freedom",
    "moments": "the factor by which the optimiser's moments change",
    "autoencoder": "the distance from each map, on fresh inputs",
    "sparse_svm": "sparsity and error",
    "trends": "changes from the least dimension to the largest",
    "3_1": "the experiments' settings",
    "3_2": "the networks",
    "3_3": "the settings for effective model complexity",
    "author": "the author's runs beside ours",
}

WORDS = {variable: measure.axis_label for variable, measure in MEASURES.items()} | {
    **{symbol: symbol for symbol in "ncka"},
    "axis": "Along",
    "beta1": "β₁",
    "beta2": "β₂",
    "bias2": "Bias²",
    "bias2_and_noise": "Bias² + noise",
    "bias2_and_variance": "Bias² + variance",
    "df_per_emc": "Ratio",
    "emc": "EMC",
    "error": "Test error",
    "family": "Model",
    "geometric_effective_parameters": "Effective parameters",
    "geometric_test_mse": "Test MSE",
    "geometric_variance": "Variance",
    "name": "Curve",
    "noise_sd": "Noise SD",
    "nonzero": "Non-zero weights",
    "p_corrected": "Corrected p",
    "peak": "Peak at",
    "sample_sizes": "n",
    "variant": "Setting",
}
"""Where a column's name does not read well with spaces for its underscores."""
