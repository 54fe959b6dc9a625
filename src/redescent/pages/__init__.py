"""Pages of the docs whose numbers come from results."""
