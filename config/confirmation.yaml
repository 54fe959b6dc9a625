# The headline findings again, on a seed that no study was designed on.
seed: 2027
results: results/confirmation
run: [confirmation]

studies:
  confirmation: {kind: page, template: confirmation}
