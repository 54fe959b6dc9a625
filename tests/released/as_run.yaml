# The thesis with the settings that produced its author's results. docs/reproduction.md lists
# how they differ from the printed ones.
results: results/as_run
run: [emc, experiment1, experiment2, experiment3, thesis, reproduction]

data:
  experiment1: {kind: trig, c: 2.5, k: 2, a: 3, noise_sd: 0.250}
  experiment2: {kind: trig, c: 3.2, k: 2.7, a: 2.6, noise_sd: 0.348}
  experiment3: {kind: trig, c: 3.9, k: 3.5, a: 2.5, noise_sd: 0.397}
  emc: {kind: trig, c: 2, k: 2.5, a: 1.5, noise_sd: 0.10126, variables: 3}

models:
  small: {kind: skip, init_std: 0.01, hidden: [6, 7, 6]}
  medium: {kind: skip, init_std: 0.01, hidden: [8, 12, 16, 13, 11, 9, 7]}
  large: {kind: skip, init_std: 0.01, hidden: [7, 13, 17, 24, 30, 24, 20, 17, 14, 10, 8]}
  huge:
    kind: skip
    init_std: 0.01
    hidden: [8, 12, 17, 23, 28, 36, 33, 31, 29, 26, 21, 17, 13, 11, 7]
  extreme:
    kind: skip
    init_std: 0.01
    hidden: [8, 12, 16, 24, 29, 34, 39, 43, 47, 53, 60, 67, 75, 80,
             74, 65, 57, 51, 45, 40, 35, 27, 22, 18, 14, 11, 7]
  first_small: {kind: skip, init_std: 0.01, hidden: [10, 20, 10]}
  first_medium: {kind: skip, init_std: 0.01, hidden: [10, 20, 40, 20, 10, 9, 6]}
  emc_small: {kind: skip, init_std: 0.01, hidden: [6, 12, 7]}

studies:
  experiment1:
    extends: experiment1
    models: [first_small, first_medium, large, huge]
    training: {shuffle: batches}
  experiment2: {extends: experiment2, models: [small, medium, large, huge]}
  experiment3: {extends: experiment3, models: [small, medium, large, huge]}
  emc: {extends: emc, models: [emc_small], emc: {thesis_level: 0.999}}
  reproduction: {kind: page, template: reproduction}
