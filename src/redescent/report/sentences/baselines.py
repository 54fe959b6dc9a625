"""A table's results beside the baselines, in words. A row is a `Row` of that analysis."""

from typing import Any

from redescent.report.numbers import amount
from redescent.report.sentences.descent import exactly, place

BASELINES = {
    "mean": "predicting the mean",
    "ridge": "cross-validated ridge",
    "majority": "predicting the majority class",
    "logistic": "logistic regression",
}
VERBS = {"better": "beats", "worse": "is worse than", "unclear": "cannot be told from"}


def _versus(row: Any, variable: str, reference: str = "") -> str:
    size = amount(row.ratio, row.ratio_lower, row.ratio_upper)
    how = f"its {exactly(variable)} is {'lower' if row.ratio < 1 else 'higher'} by {size}"
    return f"{VERBS[row.outcome]} {reference or BASELINES[row.against]}: {how}."


def second_descent(row: Any, along: str, beside: list[Any], variable: str) -> str:
    """`beside` sets the model at the end of the descent against a baseline."""
    name = f"`{row.model}`" if row.axis == "n" else f"`{row.model}` on {place('n', row.n)}"
    first = _versus(row, variable, f"the first minimum at {place(along, row.first_minimum)}")
    return (
        f"The second descent of {name} is lowest at {place(along, row.second_minimum)}."
        f" There it {' It '.join([first, *(_versus(one, variable) for one in beside)])}"
    )
