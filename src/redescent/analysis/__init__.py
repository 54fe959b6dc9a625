"""Functions from results to statistics."""
