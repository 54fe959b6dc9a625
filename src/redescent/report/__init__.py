"""One offline page with the findings, figures, tables and settings of the studies in `run`."""
