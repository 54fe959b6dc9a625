"""What the decompositions of the error, and the paper's two examples, say."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from redescent.report.numbers import amount, interval, listed, number, percent
from redescent.report.numbers import change as by_ratio

Row = Mapping[str, Any]
NEGLIGIBLE = 0.02
"""No change: an interval within this share of the value at the start."""
EQUATION_ONE = {"bias2": "bias²", "variance": "variance", "noise": "noise", "total": "their sum"}
EQUATION_FOUR = {
    "train_mse": "training error",
    "complexity": "complexity",
    "variance": "variance",
    "bias2": "bias²",
    "noise": "noise",
    "complexity_by_df": "complexity by equation (5)",
    "degrees_of_freedom": "degrees of freedom",
    "effective_parameters": "effective parameters",
}
CHANGED = {
    "geometric_test_mse": "test error",
    "geometric_variance": "variance",
    "bias2": "bias²",
    "bias2_and_noise": "bias²",
    "complexity": "complexity",
    "geometric_effective_parameters": "the number of effective parameters",
    "geometric_emc": "EMC",
    "geometric_df": "the number of degrees of freedom",
    "geometric_df_per_emc": "their ratio",
}
CHANGED_IN_SVM = {
    "nonzero": "the number of weights in use",
    "error_rate": "the error rate",
    "bias2": "bias²",
    "variance": "variance",
    "bias2_and_variance": "their sum",
}
OF_OUTPUTS = {
    "": [],
    "targets": ["Each term is a mean over the targets."],
    "classes": ["The terms are parts of the squared error of the classes' scores."],
}
NOTHING_SHARED = (
    "No variant shares a model and a sample size with the first, so none can be compared."
)


def bias_variance(
    result: xr.Dataset,
    largest: xr.Dataset,
    *,
    knows_f: bool,
    outputs: str,
    overlap: bool,
    unsplit: bool,
) -> str:
    """The terms of the `largest` model, and what qualifies them."""
    names, caveats = EQUATION_ONE, [*OF_OUTPUTS[outputs]]
    if result["noise"].isnull().all():
        names = {"bias2_and_noise": "bias² plus noise"} | names
        unknown = "probabilities" if outputs == "classes" else "function and σ"
        caveats.append(f"The true {unknown} are unknown, so bias² and noise are one term.")
    elif not knows_f:
        caveats.append("The true function is unknown, so bias² rests on the given σ.")
    if unsplit:
        caveats.append("Splitting the variance of a model that trains at random needs `inits: 2`.")
    if overlap:
        caveats.append(_overlap(result, unsplit))
    return " ".join([_terms(largest, names), *caveats, *diverged(result)])


def _overlap(result: xr.Dataset, unsplit: bool) -> str:
    if "shared_share" not in result:
        return "Draws from one table overlap, which moves some variance into bias²."
    if (most := result["shared_share"].max().item()) < 1:
        doubt = "; without that split, such a model's variance may be too high" if unsplit else ""
        return f"Draws share up to {percent(most)} of their rows, which is allowed for{doubt}."
    return (
        f"At n = {result['n'].max().item()} every draw trains on the same rows, so variance and"
        " bias² cannot be told apart there."
    )


def complexity(
    result: xr.Dataset,
    largest: xr.Dataset,
    *,
    knows_f: bool,
    outputs: str,
    agreed: np.ndarray,
    widest_gap: float,
    lost_refits: Mapping[str, int],
) -> str:
    """`agreed` says, for each fit that has both, whether equations (4) and (5) agree."""
    caveats = [*OF_OUTPUTS[outputs]]
    if outputs == "classes":
        caveats.append("Equation (5) needs Gaussian noise, so it is left out.")
    if result["noise"].isnull().all():
        caveats.append(
            "The true function and σ are unknown, so only the training error and the exact"
            " degrees of freedom can be given. Set the table's `noise_sd` for equation (5)."
        )
    elif not knows_f:
        caveats.append(
            "The true function is unknown, so complexity is that of equation (5), and variance and"
            " bias² are not told apart."
        )
    elif "shared-row" not in lost_refits:
        caveats.append("Without refits, variance and bias² are not told apart.")
    if len(agreed):
        caveats.append(
            f"Equations (4) and (5) agree, within the interval, for {agreed.sum()} of {len(agreed)}"
            f" fits; the intervals leave room for a gap of up to {number(widest_gap)}."
        )
    caveats += [f"{runs} of the {k} refits diverged." for k, runs in lost_refits.items() if runs]
    return " ".join([_terms(largest, EQUATION_FOUR), *caveats, *diverged(result)])


def _terms(one: xr.Dataset, names: Mapping[str, str]) -> str:
    place = f"For `{one['model'].item()}` on {one['n'].item():,} training rows"
    known = [f"{names[k]} {interval(*one[k].values)}" for k in names if np.isfinite(one[k][0])]
    if not known:
        return f"{place}, no term is finite."
    return f"{place}, the parts of the error are {listed(known)}."


def diverged(*results: xr.Dataset) -> list[str]:
    runs = sum(int(result["diverged_runs"].sum()) for result in results)
    return [f"{runs} of the runs diverged; the terms that they enter are missing."] if runs else []


def _changes(rows: Sequence[Row], names: Mapping[str, str] = CHANGED) -> str:
    """Such as: variance falls by 50% (40 to 60%); complexity stays within 2%."""
    known = [row for row in rows if row["quantity"] in names and row["verdict"] != "unknown"]
    clauses = [f"{names[row['quantity']]} {change(row)}" for row in known]
    return "; ".join(clauses) or "no change could be measured"


def change(row: Row) -> str:
    if row["verdict"] == "unknown":
        return "is unknown"
    if row["verdict"] == "unchanged":
        return f"stays within {NEGLIGIBLE:.0%}"
    estimate, lower, upper = row["change"], row["change_lower"], row["change_upper"]
    of_ratio = row["measure"] == "ratio"
    if row["verdict"] == "inconclusive":
        down, up = (amount(lower), amount(upper)) if of_ratio else map(number, (-lower, upper))
        return f"may fall by {down} or rise by {up}"
    if of_ratio:
        return by_ratio(estimate, lower, upper)
    if estimate < 0:
        return f"falls by {interval(-estimate, -upper, -lower)}"
    return f"rises by {interval(estimate, lower, upper)}"


def no_second_descent(descent: xr.Dataset) -> str:
    if descent["peak"].notnull().any():
        return "No snapshot lies between a peak and the end, so no second descent was measured."
    missed = _missed(descent["missed"].values.max() if descent.sizes["curve"] else np.inf)
    return f"No curve has a significant peak, so no second descent was measured; {missed}."


def without_descent(curve: xr.Dataset | None) -> str:
    """A title for a curve of `descent` that has no second descent to show."""
    if curve is None or curve["peak"].notnull():
        return "no second descent was measured"
    bound, answer = curve["missed"].item(), np.asarray(curve.get("answer", "undecided")).item()
    return f"{answer}; {_missed(bound)}"


def _missed(bound: float) -> str:
    size = f"up to {amount(bound)}" if bound < np.inf else "any size"
    return f"a rise and fall of {size} could have been missed"


def second_descent(curve: Row, end: Row, rows: Sequence[Row], claim: str) -> str:
    to = {"model": "`{model}`", "n": "{n:,} rows", "epoch": "epoch {epoch:,}"}[curve["axis"]]
    return (
        f"The claim that complexity falls in the second descent is {claim}. From the peak of"
        f" `{curve['model']}` on {curve['n']:,} rows to {to.format(**end)}, {_changes(rows)}."
    )


def effect(setting: str, cell: Row, rows: Sequence[Row]) -> str:
    step = f"From `{cell['baseline']}` to `{cell['variant']}`"
    if setting:
        step = f"As {setting.replace('_', ' ')} goes from {cell['baseline']} to {cell['variant']}"
    peak = ", which is at the peak" if cell["at_peak"] else ""
    return f"{step}, {_changes(rows)}. That is for `{cell['model']}` on {cell['n']:,} rows{peak}."


def emc_complexity(model: str, first: float, last: float, rows: Sequence[Row]) -> str:
    if np.isnan(first):
        return f"For `{model}`, EMC lies within the sizes tried at fewer than two snapshots."
    return f"For `{model}`, between epochs {number(first)} and {number(last)}, {_changes(rows)}."


def autoencoder(final: xr.Dataset) -> str:
    subject = f"`{final['network'].item()}` {final['verdict'].item()}"
    if lost := final["diverged_runs"].item():
        return f"{subject} in {lost} draws."
    rank, identity = (interval(*final[k].values) for k in ("from_minimum_rank", "from_identity"))
    return f"{subject}. It ends {rank} from the minimum-rank map and {identity} from the identity."


def sparse_svm(span: Row, rows: Sequence[Row], claim: str) -> str:
    return (
        f"At C = {span['C']:g}, from {span['start']} to {span['end']:,} dimensions,"
        f" {_changes(rows, CHANGED_IN_SVM)}. The claim that the sum falls is {claim}."
    )
