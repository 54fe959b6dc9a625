# Every kind of step, on studies too small to mean anything.
results: results/quick
run: [emc, learning_rates, experiment1, thesis, reproduction, least_squares, forests, widths,
      interpolation, ladder, diabetes, autoencoder, sparse_svm]

models:
  first_features: {kind: least_squares, intercept: false, features: [5, 10, 20, 30, 50]}
  forest: {kind: forest, leaves: [4, 200]}
  one_layer: {kind: mlp, width: [2, 16, 64]}

studies:
  experiment1:
    extends: experiment1
    models: [small, medium]
    sample_sizes: [200]
    test_size: 100
    draws: 5
    training: {epochs: 20}
    analyses: [descent]
  emc: {extends: emc, sample_sizes: [20, 100], draws: 3, inits: 2, training: {epochs: 30}}
  emc_as_run: {extends: emc_as_run, draws: 3}
  learning_rates:
    extends: learning_rates
    sample_sizes: [20, 100]
    sweep: {training.learning_rate: [0.01, 0.1, 0.3]}
  thesis: {kind: thesis, experiments: [experiment1, experiment1, experiment1], emc: emc}
  reproduction: {kind: page, template: reproduction}
  least_squares:
    extends: least_squares
    draws: 16
    analyses: [closed_form, descent, second_descent, bias_variance, complexity]
    complexity: {refit: false}
  forests: {extends: forests, draws: 2}
  widths: {extends: widths, draws: {at_least: 5, at_most: 10}, training: {epochs: 500}, figures: [map]}
  interpolation:
    extends: interpolation
    models: [width48]
    sample_sizes: [10, 20, 40, 80, 200]
    draws: 6
    analyses: [emc_peak]
  ladder:
    extends: ladder
    models: [one_layer]
    analyses: [descent]
    ladder: {batch_norm: {model.batch_norm: true}}
  diabetes: {extends: diabetes, models: [one_layer], draws: 5, training: {epochs: 100}}
  autoencoder: {extends: autoencoder, draws: 4, steps: 500}
  sparse_svm: {extends: sparse_svm, draws: 4, dimensions: [2, 20, 200]}
