"""A table's results beside the baselines, in words. A row is a `Row` of that analysis."""

from typing import Any

from redescent.measures import TEST, Measure
from redescent.report.numbers import amount, number
from redescent.report.sentences.descent import place

BASELINES = {
    "mean": "predicting the mean",
    "ridge": "cross-validated ridge",
    "majority": "predicting the majority class",
    "logistic": "logistic regression",
}
VERBS = {"better": "beats", "worse": "is worse than", "unclear": "cannot be told from"}


def _versus(row: Any, reference: str = "") -> str:
    size = amount(row.ratio, row.ratio_lower, row.ratio_upper)
    how = f"its error is {'lower' if row.ratio < 1 else 'higher'} by {size}"
    return f"{VERBS[row.outcome]} {reference or BASELINES[row.against]}: {how}."


def best_model(rows: list[Any], measure: Measure) -> str:
    """`rows` set the best of the study's own models against each baseline."""
    own = min(rows, key=lambda row: row.reference)
    best, subject = f"`{own.model}`", "It"
    if own.reference <= own.error:
        best, subject = BASELINES[own.against], f"The best of the study's own, `{own.model}`,"
    error = "test MSE" if measure == TEST else measure.words
    return (
        f"The best model on {place('n', own.n)} is {best}, with a {error} of"
        f" {number(min(own.error, own.reference))}."
        f" {subject} {' It '.join(map(_versus, rows))}"
    )


def second_descent(row: Any, along: str, beside: list[Any]) -> str:
    """`beside` sets the model at the end of the descent against a baseline."""
    name = f"`{row.model}`" if row.axis == "n" else f"`{row.model}` on {place('n', row.n)}"
    first = _versus(row, f"the first minimum at {place(along, row.first_minimum)}")
    return (
        f"The second descent of {name} is lowest at {place(along, row.second_minimum)}."
        f" There it {' It '.join([first, *map(_versus, beside)])}"
    )
