# The thesis's largest network in all its experiments, and its networks on small samples: about an
# hour of a fast core. It shares the results folder with config.yaml, which defines these studies.
run: [epochs1, epochs2, epochs3, as_run1, as_run2, as_run3, new_batches, no_batch_norm, small_start,
      small_samples, extreme]

studies:
  extreme: {kind: page, template: extreme}
