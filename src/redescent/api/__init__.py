"""The workflow's steps and analyses, for notebooks."""

from redescent.api.curves import emc, history, plot, table, verdict
from redescent.api.results import Results
from redescent.api.running import run, study
from redescent.errors import InputError

__all__ = ["InputError", "Results", "emc", "history", "plot", "run", "study", "table", "verdict"]
