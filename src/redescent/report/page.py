"""Fill a page's template from result tables, in the words of sentences/."""

from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import jinja2
import pandas as pd

from redescent import storage
from redescent.labels import Labels
from redescent.report import numbers
from redescent.report.findings import labelled
from redescent.report.sentences import decomposition, descent
from redescent.runtime.saving import open_dataset

Row = dict[str, Any]
ROUNDING = 1e-12


def bounded(row: Row, column: str) -> list[float]:
    """An estimate, and the columns `<column>_lower` and `<column>_upper`."""
    values = row[column], row[f"{column}_lower"], row[f"{column}_upper"]
    return [0 if abs(value) < ROUNDING else value for value in values]


def answer(row: Row) -> str:
    word, detail = descent.answer(row)
    return f"**{word}**{detail}"


def moves(row: Row) -> str:
    return descent.moves(row) or str(row["reason"])


def verdict(row: Row) -> str:
    """The cells of a curve in a table: its answer, its moves and its training error."""
    lost = f", {row['diverged_runs']} diverged" if row["diverged_runs"] else ""
    jump = ", rose too" if row["train_jump"] == "yes" else ""
    return f"{answer(row)} | {moves(row)} | {row['interpolated']}{jump}{lost}"


def header(first: str) -> str:
    """Of a table whose rows have a name, a number of draws and a `verdict`."""
    return f"| {first} | Draws | Answer | Significant moves | Training error |\n" + "|---" * 5 + "|"


FILTERS = {
    "n": numbers.number,
    "p": numbers.p_value,
    "percent": numbers.percent,
    "ci": lambda row, column: numbers.interval(*bounded(row, column)),
    "percent_ci": lambda row, column: numbers.percent_interval(*bounded(row, column)),
    "amount": lambda row, column: numbers.amount(*bounded(row, column)),
    "by": lambda row, column: numbers.change(*bounded(row, column)),
    "change": decomposition.change,
    "answer": answer,
    "moves": moves,
    "verdict": verdict,
}


def render(template: str, tables: dict[str, Path], labels: dict[str, Labels]) -> str:
    """`labels` is by study."""

    def labels_of(path: str) -> Labels:
        return labels.get(PurePosixPath(path).parent.name.partition(".")[0], Labels())

    @cache
    def read(path: str) -> list[Any]:
        table = pd.read_csv(tables[path].with_suffix(".csv"), dtype={"variant": str})
        records, own = table.to_dict("records"), labels_of(path)
        if "answer" in table:
            curves = descent.curve_rows(open_dataset(tables[path]))
            records = [curve | record for curve, record in zip(curves, records, strict=True)]
        for record in records:
            keys = "variant", "model", "network", "family", "name"
            name = next((x for key in keys if isinstance(x := record.get(key), str) and x), "")
            record["label"] = own.variants.get(name) or own.model(name)
            record["family_label"] = own.model(str(record.get("family")))
            record["sentence"] = labelled(str(record.get("sentence", "")), own)
        return records

    def rows(path: str, **wanted: Any) -> list[Any]:
        return [row for row in read(path) if all(row[k] == value for k, value in wanted.items())]

    def row(path: str, **wanted: Any) -> Any:
        """The last of those rows."""
        return rows(path, **wanted)[-1]

    def draws(study: str) -> int:
        return int(storage.read_attributes(tables[f"studies/{study}/summary.csv"])["draws"])

    def span(study: str, variable: str, model: str) -> list[float]:
        """The lowest and the highest of a model's runs, after the last epoch."""
        history = open_dataset(tables[f"studies/{study}/history.nc"])
        runs = history[variable].sel(model=model).isel(epoch=-1)
        return [runs.min().item(), runs.max().item()]

    def curve(study: str, analysis: str = "descent", **wanted: Any) -> str:
        """The cells that follow a row's name, under `header`."""
        return f"{draws(study)} | {verdict(row(f'studies/{study}/{analysis}.csv', **wanted))}"

    def headline(study: str, analysis: str = "descent") -> str:
        path = f"studies/{study}/{analysis}.csv"
        return labelled(descent.headline(open_dataset(tables[path])), labels_of(path))

    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= FILTERS
    text = (Path(__file__).with_name("pages") / f"{template}.md").read_text(encoding="utf-8")
    page = environment.from_string(text.partition("\n---\n")[2])
    return page.render({f.__name__: f for f in (rows, row, draws, span, curve, headline, header)})
