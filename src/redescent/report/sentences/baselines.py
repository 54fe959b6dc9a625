"""A table's results beside the baselines, in words. A row is a `Row` of that analysis."""

from typing import Any

from redescent.measures import TEST, Measure
from redescent.report.numbers import interval, number
from redescent.report.sentences.descent import place

BASELINES = {
    "mean": "predicting the mean",
    "ridge": "cross-validated ridge",
    "majority": "predicting the majority class",
    "logistic": "logistic regression",
}
VERBS = {"better": "beats", "worse": "is worse than", "unclear": "cannot be told from"}


def _versus(row: Any, reference: str = "") -> str:
    ratio = interval(row.ratio, row.ratio_lower, row.ratio_upper, of_ratio=True)
    return (
        f"{VERBS[row.outcome]} {reference or BASELINES[row.against]}, with {ratio} times its error"
    )


def best_model(rows: list[Any], measure: Measure) -> str:
    """`rows` set the best of the study's own models against each baseline."""
    own = min(rows, key=lambda row: row.reference)
    best, subject = own.model, "It"
    if own.reference <= own.error:
        best, subject = BASELINES[own.against], f"The best of the study's own, {own.model},"
    error = "test MSE" if measure == TEST else measure.words
    return (
        f"The best model at {place('n', own.n)} is {best}, with a {error} of"
        f" {number(min(own.error, own.reference))}."
        f" {subject} {', and '.join(map(_versus, rows))}."
    )


def second_descent(row: Any, along: str, beside: list[Any]) -> str:
    """`beside` sets the model at the end of the descent against a baseline."""
    name = row.model if row.axis == "n" else f"{row.model} at {place('n', row.n)}"
    first = _versus(row, f"the first minimum at {place(along, row.first_minimum)}")
    return (
        f"The second descent of {name} is lowest at {place(along, row.second_minimum)}."
        f" There it {', and '.join([first, *map(_versus, beside)])}."
    )
