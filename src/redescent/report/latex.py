"""A study's tables for a paper. Their CSV files have every column and digit."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from redescent.labels import Labels, readable
from redescent.measures import TRAIN
from redescent.report.latex_columns import SHOWN, TITLES, WORDS
from redescent.report.numbers import interval

PREAMBLE = "% Needs \\usepackage{booktabs, longtable}. Brackets hold confidence intervals.\n"
ROWS_ON_A_PAGE = 40
NAMES = "study", "variant", "model", "family", "name", "network", "networks"
CONTEXT = "model", "family", "measure", "axis", "n", "epoch", "step", "diverged_runs"
"""Such a column goes into the caption if all its rows are the same."""
IN_PERCENT, TINY = "error_rate", 1e-4
ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # after a row's end, they would be its options
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"−": "$-$", "×": r"$\times$", "∞": r"$\infty$", "≤": r"$\le$", "–": "--", "\n": " "}
    | {"σ": r"$\sigma$", "ε": r"$\varepsilon$", "β": r"$\beta$", "₁": "$_1$", "₂": "$_2$"}
    | {high: f"$^{{{sign}}}$" for high, sign in zip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", strict=True)}
)


def escaped(text: str) -> str:
    return text.translate(ESCAPES).replace("}$$^{", "")  # an exponent is one superscript


def render(study: str, tables: list[Path], labels: Labels) -> str:
    """`tables` are results that have a CSV file of the same name."""
    parts = [PREAMBLE]
    for path in tables:
        is_own = path.parent.name == "tables"
        owner = study if is_own else path.parent.name
        kind = path.stem.removeprefix(f"{study}_") if is_own else path.stem
        exact: dict[str, Any] = {"keep_default_na": False, "na_values": [""]}
        rows = pd.read_csv(path.with_suffix(".csv"), dtype=dict.fromkeys(NAMES, str), **exact)
        if len(rows):
            title = f"{labels.study(owner)}: {TITLES.get(kind, kind.replace('_', ' '))}"
            parts.append(table(_cells(rows, kind, labels), title, f"tab:{owner}:{kind}"))
    return "\n".join(parts)


def table(cells: pd.DataFrame, title: str, key: str) -> str:
    """Of cells that are text already, under the names of their columns."""
    same = [name for name in CONTEXT if name in cells and cells[name].nunique() == 1 < len(cells)]
    notes = " ".join(f"{_words(name)}: {cells[name].iloc[0]}." for name in same)
    cells = cells.drop(columns=same)
    numeric = (cells[name].str.match(r"[−∞\d]|$").all() for name in cells)
    text = (
        cells.map(escaped)
        .rename(columns=_header)
        .to_latex(
            index=False,
            column_format="".join("r" if is_numeric else "l" for is_numeric in numeric),
            caption=escaped(f"{title}{'' if title.endswith('?') else '.'} {notes}".strip()),
            label=key,
            longtable=len(cells) > ROWS_ON_A_PAGE,
        )
    )
    if len(cells) > ROWS_ON_A_PAGE:
        return f"{{\\footnotesize\n{text}}}\n"
    return text.replace("\\begin{table}", "\\begin{table}\n\\centering\\footnotesize", 1)


def _words(name: str) -> str:
    return WORDS.get(name) or readable(name)


def _header(name: str) -> str:
    return escaped(f"{_words(name)} (%)" if name.endswith(IN_PERCENT) else _words(name))


def _cells(rows: pd.DataFrame, kind: str, labels: Labels) -> pd.DataFrame:
    if "epoch" in rows and kind not in ("emc_complexity", "second_descent"):
        rows = rows[rows["epoch"] == (last := rows["epoch"].max())]
        rows = rows.drop(columns="epoch") if last == 1 else rows  # as for models that are solved
    if "family" in rows:  # a curve along model size is of no one model
        rows = rows.assign(model=rows["model"].fillna(rows["family"]))
    names = SHOWN.get(kind, "").split() or [k for k in rows if not k.endswith(("_lower", "_upper"))]
    if kind == "summary" and "test_error_rate" in rows:
        names = [name for name in names if not name.endswith("_mse")]
    if kind == "bias_variance" and rows["bias2"].isna().all():  # as on a table
        names = [name.replace("bias2", "bias2_and_noise") for name in names]
    known = [name for name in names if name in rows and rows[name].notna().any()]
    return pd.DataFrame({name: _column(rows, name, labels) for name in known})


def _column(rows: pd.DataFrame, name: str, labels: Labels) -> list[str]:
    if not pd.api.types.is_numeric_dtype(rows[name]) or rows[name].dtype == bool:
        words = _writer(name, labels)
        return ["" if pd.isna(value) else words(str(value)) for value in rows[name]]
    values = rows.reindex(columns=[name, f"{name}_lower", f"{name}_upper"]).astype(float)
    if name == TRAIN.variable:  # the interval of an exact fit is long, and says nothing
        values.iloc[(values[name] < TINY).to_numpy(), 1:] = float("nan")
    factor = 100 if name.endswith(IN_PERCENT) else 1
    return ["" if pd.isna(row[0]) else interval(*row) for row in factor * values.to_numpy()]


def _writer(name: str, labels: Labels) -> Callable[[str], str]:
    def curve(text: str) -> str:
        model, comma, n = text.partition(", ")
        return ("All models" if model == "models" else labels.model(model)) + comma + n

    writers: dict[str, Callable[[str], str]] = {
        "study": labels.study,
        "variant": labels.variant,
        "networks": lambda text: ", ".join(map(labels.model, text.split())),
        "axis": lambda text: "model size" if text == "model" else text,
        **dict.fromkeys(("model", "family", "name", "network"), curve),
        **dict.fromkeys(("measure", "quantity", "against"), _words),
    }
    return writers.get(name, lambda text: {"True": "yes", "False": "no"}.get(text, text))
