"""A table's results beside the baselines, in words. A row is a `Row` of that analysis."""

from typing import Any

from redescent.report.numbers import amount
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


def second_descent(row: Any, along: str, beside: list[Any]) -> str:
    """`beside` sets the model at the end of the descent against a baseline."""
    name = f"`{row.model}`" if row.axis == "n" else f"`{row.model}` on {place('n', row.n)}"
    first = _versus(row, f"the first minimum at {place(along, row.first_minimum)}")
    return (
        f"The second descent of {name} is lowest at {place(along, row.second_minimum)}."
        f" There it {' It '.join([first, *map(_versus, beside)])}"
    )
