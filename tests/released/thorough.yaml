# Enough draws of the thesis's largest network for a verdict: about 40 minutes of one core.
# It shares the results folder with config.yaml, whose two draws it reuses.
run: [extreme1, extreme2, extreme3, extreme]

studies:
  extreme1: {extends: extreme1, draws: 8, analyses: [descent, bounded_descent, moments]}
  extreme2: {extends: extreme2, draws: 8, analyses: [descent, bounded_descent, moments]}
  extreme3: {extends: extreme3, draws: 8, analyses: [descent, bounded_descent, moments]}
  extreme: {kind: page, template: extreme}
