# The full reproduction. Every key is described in config/README.md.
seed: 0
engine: auto
results: results
run:
  # When does a network show double descent?
  - widths
  - functions
  - samples
  - interpolation
  - ladder
  - weight_decay
  - early_stopping
  - diabetes
  - real_table
  # Classification, and other published curves
  - classification
  - mnist1d
  - triple_descent
  # Zaitsev, "Deep Double Descent", as printed
  - emc
  - learning_rates
  - equal_steps
  - experiment1
  - experiment2
  - experiment3
  - epochs1
  - thesis
  # Controls with a known answer, and Belkin et al.'s curves
  - least_squares
  - optimal_ridge
  - epoch_wise
  - random_features
  - forests
  # Merker and Schuldt, "An attempt to explain double descent in modern machine learning"
  - decomposition
  - emc_complexity
  - gradient_penalty
  - lasso
  - autoencoder
  - sparse_svm
  # The numbers of docs/findings.md
  - findings

data:
  experiment1: {kind: trig, c: 2, k: 2.5, a: 3, snr: 10, label: Function 1}
  experiment2: {kind: trig, c: 2.7, k: 3.2, a: 2.6, snr: 10, label: Function 2}
  experiment3: {kind: trig, c: 3.5, k: 3.9, a: 2.5, snr: 10, label: Function 3}
  emc: {kind: trig, c: 2, k: 2.8, a: 1.5, snr: 10, variables: 3, label: The function of Figure 3.6}
  as_run1: {kind: trig, c: 2.5, k: 2, a: 3, noise_sd: 0.250, label: Function 1 as run}
  as_run2: {kind: trig, c: 3.2, k: 2.7, a: 2.6, noise_sd: 0.348, label: Function 2 as run}
  as_run3: {kind: trig, c: 3.9, k: 3.5, a: 2.5, noise_sd: 0.397, label: Function 3 as run}
  emc_as_run:
    label: The function of Figure 3.6 as run
    kind: trig
    c: 2
    k: 2.5
    a: 1.5
    noise_sd: 0.10126
    variables: 3
  bumps: {kind: trig, c: 2, k: 2.8, a: 1.5, snr: 2, label: The thesis's function with more noise}
  cut_bumps:
    label: That function, cut at its median
    kind: trig
    c: 2
    k: 2.8
    a: 1.5
    snr: 2
    classes: 2
    train_on: number
  mnist1d: {kind: mnist1d, label_flips: 0.15, label: MNIST-1D}
  gaussian: {kind: gaussian, features: 50, noise_sd: 0.5, label: Gaussian features}
  noisy_line: {kind: gaussian, features: 30, noise_sd: 2.236068, label: A noisy line}  # σ² = 5
  two_scales:
    label: Features of two scales
    kind: gaussian
    features: 100
    weak_features: 30
    noise_sd: 0
  friedman: {kind: friedman, snr: 2, label: Friedman's function}
  diabetes: {kind: table, file: "sklearn:diabetes", target: target}

models:
  # The thesis's initial weights have variance 0.1.
  small: {kind: skip, init_std: &printed 0.31622777, hidden: [6, 7, 6], label: Small network}
  medium: {kind: skip, init_std: *printed, hidden: [8, 12, 16, 13, 11, 9, 7], label: Medium network}
  large:
    label: Large network
    kind: skip
    init_std: *printed
    hidden: [7, 13, 17, 24, 30, 24, 20, 17, 14, 10, 8]
  huge:
    label: Huge network
    kind: skip
    init_std: *printed
    hidden: [8, 12, 17, 23, 28, 36, 33, 31, 29, 26, 21, 17, 13, 11, 7]
  extreme:
    label: Extreme network
    kind: skip
    init_std: *printed
    hidden: &extreme [8, 12, 16, 24, 29, 34, 39, 43, 47, 53, 60, 67, 75, 80,
                      74, 65, 57, 51, 45, 40, 35, 27, 22, 18, 14, 11, 7]
  extreme_without_norm:
    label: Extreme network without batch norm
    kind: skip
    init_std: *printed
    hidden: *extreme
    batch_norm: false
  tiny: {kind: skip, init_std: *printed, hidden: [2], label: Tiny network}  # not in the thesis
  # As its author ran them. The second is behind his Figure 3.6.
  extreme_as_run: {kind: skip, init_std: 0.01, hidden: *extreme, label: Extreme network as run}
  emc_small: {kind: skip, init_std: 0.01, hidden: [6, 12, 7], label: Small network as run}

  one_layer:
    label: ReLU network
    kind: mlp
    depth: 1
    width: [2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 256, 512]
  fewer_widths:
    label: ReLU network
    kind: mlp
    depth: 1
    width: [2, 4, 8, 16, 32, 48, 64, 128, 256]
  narrower: {kind: mlp, depth: 1, width: [4, 8, 16, 24, 32, 48, 64, 128], label: ReLU network}
  relu_network: {kind: mlp, depth: 1, width: [2, 8, 16, 32, 48, 64, 128, 256], label: ReLU network}
  smaller_network: {kind: mlp, depth: 1, width: [2, 8, 16, 24, 48, 128], label: ReLU network}
  table_widths: {kind: mlp, depth: 1, width: [1, 2, 4, 8, 16, 48, 192], label: ReLU network}
  past_the_peak: {kind: mlp, depth: 1, width: [8, 16, 48, 192], label: ReLU network}
  classifier: {kind: mlp, depth: 1, width: [2, 4, 8, 12, 16, 24, 48, 96, 256], label: ReLU network}
  two_layers:  # Greydanus and Kobak's
    label: ReLU network
    kind: mlp
    depth: 2
    init: pytorch
    width: [2, 3, 4, 5, 7, 9, 12, 16, 21, 27, 36, 47, 61, 80, 104, 136, 177, 230, 300]
  width48: {kind: mlp, depth: 1, width: 48, label: ReLU network of width 48}

  first_features:
    label: Least squares
    kind: least_squares
    intercept: false
    features: [1, 3, 5, 8, 10, 13, 16, 18, 20, 22, 24, 27, 30, 35, 40, 50]
  minimum_norm: {kind: least_squares, intercept: false, label: Least squares}
  optimal_ridge: {kind: ridge, intercept: false, penalty: 12.5}  # dσ²/‖β‖²
  gradient_descent: {kind: gradient_descent}
  fourier:
    label: Random Fourier features
    kind: random_features
    activation: fourier
    scale: 2
    features: [5, 10, 20, 40, 80, 140, 180, 200, 220, 280, 500, 1000, 2000]
  random_fourier:
    label: Random Fourier features
    kind: random_features
    activation: fourier
    scale: 2
    features: [10, 40, 140, 200, 280, 500, 2000]
  projection:  # d'Ascoli, Sagun and Biroli's
    label: 300 random features
    kind: random_features
    features: 300
    activation: tanh
    bias: false
    intercept: false
    ridge: 0.001
  forest:
    label: "Tree, then forest"
    kind: forest
    leaves: [2, 4, 8, 16, 32, 64, 128, 200, 400, 1000, 4000]

studies:
  experiment1:
    topic: &thesis Zaitsev's thesis, as printed
    label: Experiment 1
    caption: The thesis's first experiment (Figure 3.1).
    data: experiment1
    models: [small, medium, large, huge]
    sample_sizes: [10000]
    test_size: 4286  # 70 to 30
    draws: 8
    training: {epochs: 4000, batch_size: 50, learning_rate: 0.001, betas: [0.9, 0.99], shuffle: none}
    analyses: [descent, bounded_descent]
    figures: [weights, target]
    beside: extreme1
    keep: [state]
  experiment2:
    topic: *thesis
    label: Experiment 2
    caption: The thesis's second experiment (Figure 3.2).
    extends: experiment1
    data: experiment2
    figures: [weights]
    beside: extreme2
  experiment3:
    topic: *thesis
    label: Experiment 3
    caption: The thesis's third experiment (Figure 3.3).
    extends: experiment1
    data: experiment3
    sample_sizes: [5000]
    test_size: 2143
    figures: [weights]
    beside: extreme3
  extreme1:
    label: "Experiment 1, largest network"
    extends: experiment1
    models: [extreme]
    draws: 2
  extreme2:
    label: "Experiment 2, largest network"
    extends: experiment2
    models: [extreme]
    draws: 2
  extreme3:
    label: "Experiment 3, largest network"
    extends: experiment3
    models: [extreme]
    draws: 2
  moments:
    label: Adam's moments
    caption: Do Adam's moments fall during the three experiments (§3.1)?
    extends: experiment1
    models: [huge]
    analyses: [moments]
    ladder:
      start: {label: Experiment 1}
      second: {data: experiment2, label: Experiment 2}
      third: {data: experiment3, sample_sizes: [5000], test_size: 2143, label: Experiment 3}
  epochs1:
    topic: *thesis
    label: "Experiment 1, early epochs"
    caption: The thesis's largest network in its first experiment, over the first 500 epochs.
    extends: extreme1
    draws: &dozens {at_least: 32, at_most: 64}
    training: {epochs: 500}
    analyses: [descent, bounded_descent]
    keep: []
  # thorough.yaml runs these.
  epochs2: {extends: epochs1, data: experiment2, draws: 32, label: "Experiment 2, early epochs"}
  epochs3:
    label: "Experiment 3, early epochs"
    extends: epochs2
    data: experiment3
    sample_sizes: [5000]
    test_size: 2143
  as_run1:
    label: Experiment 1 as run
    extends: epochs2
    data: as_run1
    models: [extreme_as_run]
    training: {shuffle: batches}
  as_run2: {extends: as_run1, data: as_run2, label: Experiment 2 as run}
  as_run3:
    label: Experiment 3 as run
    extends: as_run1
    data: as_run3
    sample_sizes: [5000]
    test_size: 2143
  new_batches:
    caption: epochs1, but with new batches in each epoch.
    extends: epochs1
    draws: 16
    training: {shuffle: rows}
  no_batch_norm:
    caption: epochs1, but without batch norm.
    extends: epochs1
    draws: 16
    models: [extreme_without_norm]
  small_start:
    label: Small initial weights
    caption: epochs1, but from initial weights of SD 0.01.
    extends: epochs1
    draws: 16
    models: [extreme_as_run]
  small_samples:
    caption: The thesis's networks on samples that they can fit (§3.3).
    extends: experiment1
    models: [tiny, small, medium, large, huge, extreme]
    sample_sizes: [50, 150, 500]
    test_size: 1000
    draws: {at_least: 16, at_most: 32}
    analyses: [descent]
    figures: [sizes]
  emc:
    topic: *thesis
    label: Effective model complexity
    caption: Effective model complexity over training (Figure 3.6), as printed and as run.
    data: emc
    models: [small]
    sample_sizes: [20, 40, 60, 80, 100, 120, 140, 160, 180, 200, 220, 240, 260, 280, 300]
    test_size: 200  # EMC reads only training errors
    draws: 10
    inits: 5
    training: {epochs: 120, batch_size: 20, learning_rate: 0.1, betas: [0.9, 0.999], shuffle: none}
    analyses: [emc]
    emc: {epsilon: 1}
    beside: emc_as_run
    keep: [data]
  emc_as_run:
    label: EMC as run
    caption: Three repeats of the ensemble behind Figure 3.6, with the settings that its author ran.
    extends: emc
    data: emc_as_run
    models: [emc_small]
    test_size: 20
    draws: 30
    emc: {epsilon: 10, thesis_level: 0.999}  # the thesis's threshold σ is about 10σ²
  learning_rates:
    topic: *thesis
    caption: Do smaller samples need larger learning rates (§3.2)?
    extends: emc
    sample_sizes: [20, 60, 140, 300]
    sweep: {training.learning_rate: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]}
    analyses: [best_rate]
  equal_steps:
    topic: *thesis
    label: Learning rates at equal steps
    caption: The same with one step in each epoch, so that a smaller sample gets no fewer steps.
    extends: learning_rates
    training: {batch_size: full}
    sweep: {training.learning_rate: [0.01, 0.03, 0.1, 0.3, 1, 3]}
  thesis:
    topic: *thesis
    label: The thesis's tables
    kind: thesis
    caption: Adam's moments in the largest network (Figure 3.4), and the thesis's tables.
    experiments: [experiment1, experiment2, experiment3]
    emc: emc

  least_squares:
    topic: &controls Controls with a known answer, and Belkin et al.'s curves
    caption: Minimum-norm least squares on the first p features, against its closed form.
    data: gaussian
    models: [first_features]
    sample_sizes: [20]
    test_size: 200
    draws: 256
    analyses: [closed_form, descent]
    keep: []
  optimal_ridge:
    topic: *controls
    caption: Along the sample size, least squares peaks and optimal ridge does not.
    extends: least_squares
    models: [minimum_norm, optimal_ridge]
    sample_sizes: [5, 15, 30, 40, 45, 50, 55, 60, 80, 150]
    draws: 64
  epoch_wise:
    topic: *controls
    label: Linear model along epochs
    caption: Gradient descent on features of two scales descends twice along epochs.
    extends: least_squares
    data: two_scales
    models: [gradient_descent]
    sample_sizes: [130]
    draws: 64
    training: {epochs: 1000000, learning_rate: 0.1}
  random_features:
    topic: *controls
    caption: Belkin et al.'s curve for random Fourier features, on the thesis's function.
    data: bumps
    models: [fourier]
    sample_sizes: [200]
    analyses: [descent]
    keep: []
  forests:
    topic: *controls
    caption: Belkin et al.'s curve for a tree that grows into a forest.
    extends: random_features
    data: friedman
    models: [forest]

  widths:
    topic: &networks When does a network show double descent?
    label: Network width
    caption: Networks of one hidden layer on the thesis's function, along width.
    data: bumps
    models: [one_layer]
    sample_sizes: [200]
    draws: {at_least: 16, at_most: 128}
    training: {epochs: 10000, batch_size: full, learning_rate: 0.003}
    analyses: [descent, bounded_descent]
    figures: [map, epochs]
    keep: [state]
  functions:
    topic: *networks
    label: The thesis's three functions
    caption: The same on the functions of the thesis's three experiments, at its own noise level.
    extends: widths
    models: [fewer_widths]
    analyses: [descent]
    sweep: {data: [experiment1, experiment2, experiment3]}
  samples:
    topic: *networks
    label: Sample size
    caption: One such network along the sample size, and its EMC.
    extends: widths
    models: [width48]
    sample_sizes: [25, 50, 70, 100, 140, 200, 280, 400, 560]
    draws: {at_least: 64, at_most: 256}  # the effect is far smaller along n than along width
    analyses: [descent, emc]
    keep: [state, predictions]  # emc_complexity reads these runs' predictions
  interpolation:
    topic: *networks
    label: The peak and EMC
    caption: Nakkiran et al.'s hypothesis that the peak sits where EMC ≈ n.
    extends: widths
    models: [narrower]
    sample_sizes: [70, 100, 140, 200, 280, 400]
    draws: 16
    analyses: [emc_peak, descent]
  ladder:
    topic: *networks
    label: From a peak to the thesis
    caption: From the setting that peaks to the thesis's first experiment, one change at a time.
    extends: widths
    models: [fewer_widths]
    analyses: [descent, bounded_descent]
    ladder:
      start: {label: The setting that peaks}
      less_noise: {data.snr: 10}
      its_function: {data: experiment1, label: The thesis's function}
      fixed_batches: {training.batch_size: 50, training.shuffle: none, draws.at_most: 32}
      batch_norm: {model.batch_norm: true}
      skipping_blocks: {model.kind: skip, model.init_std: *printed}
      its_optimiser:
        label: The thesis's optimiser
        training: {epochs: 4000, learning_rate: 0.001, betas: [0.9, 0.99]}
      its_networks: {models: [small, medium, large, huge], label: The thesis's networks}
      its_sample:
        label: The thesis's sample size
        sample_sizes: [10000]
        test_size: 4286
        draws: 8  # this is experiment1
  weight_decay:
    topic: *networks
    caption: What weight decay does to the peak.
    extends: widths
    models: [fewer_widths]
    analyses: [descent]
    sweep: {training.weight_decay: [0, 0.001, 0.01]}
  early_stopping:
    topic: *networks
    caption: What early stopping does to the peak.
    extends: widths
    models: [fewer_widths]
    analyses: [stopped_descent]
  diabetes:
    topic: *networks
    caption: Networks of one hidden layer on scikit-learn's diabetes table.
    data: diabetes
    models: [table_widths]
    sample_sizes: [100]
    draws: 128
    training: {epochs: 10000, batch_size: full, learning_rate: 0.01}
    analyses: [descent]
    keep: []
  real_table:
    topic: *networks
    label: Diabetes along epochs
    caption: Some of those networks along epochs.
    extends: diabetes
    models: [past_the_peak]
    figures: [epochs]

  classification:
    topic: &classes Classification, and other published curves
    label: Regression or classification
    caption: Is it regression, or the measure of error, that hides the peak (§3.1)?
    extends: widths
    data: cut_bumps
    models: [classifier]
    draws: {at_least: 32, at_most: 64}
    analyses: [descent]
    ladder:
      start: {label: "The number, by squared error"}
      squared_error:
        label: The class, by squared error
        data.train_on: classes
        training.loss: squared_error
      cross_entropy: {training.loss: cross_entropy, label: "The class, by cross-entropy"}
  mnist1d:
    topic: *classes
    label: MNIST-1D
    caption: Greydanus and Kobak's curve, with 15% of the training labels redrawn.
    data: mnist1d
    models: [two_layers]
    sample_sizes: [4000]
    test_size: 12000
    draws: 8
    training: {epochs: 500, batch_size: 100, optimizer: sgd, learning_rate: 0.01, momentum: 0.9}
    analyses: [descent]
    keep: []
  triple_descent:
    topic: *classes
    label: Triple descent
    caption: d'Ascoli et al.'s peaks, near as many rows as inputs (30) and as features (300).
    data: noisy_line
    models: [projection]
    sample_sizes: [2, 6, 15, 22, 30, 40, 60, 105, 160, 230, 300, 400, 700, 3000]
    test_size: 1000
    draws: 32
    analyses: [descent]
    keep: []
    ladder:
      start: {label: tanh}
      # Our ReLU features are √2 times theirs.
      relu: {model.activation: relu, model.ridge: 0.002, label: ReLU}

  decomposition:
    topic: &paper Merker and Schuldt's explanation
    label: The second descent
    caption: Does complexity fall during the second descent, for random features and for networks?
    extends: widths
    models: [random_fourier, relu_network]
    draws: 16
    inits: 2
    analyses: [second_descent, bias_variance, complexity]
  emc_complexity:
    topic: *paper
    label: EMC and complexity
    caption: Do EMC and Merker and Schuldt's complexity agree over training?
    extends: samples
    analyses: [emc_complexity]
    keep: [state]
    complexity: {refit: false}
  gradient_penalty:
    topic: *paper
    caption: What equation (6)'s penalty on the input gradient does to a network.
    data: bumps
    models: [smaller_network]
    sample_sizes: [100]
    test_size: 500
    draws: *dozens
    training: {epochs: 1000, batch_size: full, learning_rate: 0.02}
    analyses: [descent, bias_variance, complexity]
    complexity: {refit: false}
    sweep: {training.gradient_penalty: [0, 0.1]}
    keep: []
  lasso:
    topic: *paper
    caption: What the lasso does to random features.
    extends: random_features
    models: [random_fourier]
    draws: {at_least: 16, at_most: 64}
    analyses: [descent, bias_variance, complexity]
    complexity: {refit: false}
    sweep: {model.lasso: [0, 0.003]}
  autoencoder:
    topic: *paper
    kind: autoencoder
    caption: Does an autoencoder learn the identity, or the map of least rank (§4.1)?
    networks:
      linear: {label: Linear from zero}
      linear_from_random: {init_scale: 1, label: Linear from random weights}
      deep_linear: {hidden: [32, 32], init_scale: 0.1}
      deep_tanh: {hidden: [32, 32], init_scale: 0.1, activation: tanh}
  sparse_svm:
    topic: *paper
    label: Sparse SVM
    kind: sparse_svm
    caption: Do a sparse SVM's bias and variance fall as its dimension grows (§4.2)?
    dimensions: [1, 2, 5, 10, 20, 50, 100, 300, 1000]
    penalties: [1, 5, 15]

  findings: {kind: page, template: findings}
