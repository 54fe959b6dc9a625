"""A study's tables come as LaTeX, with its labels and its CSV files' numbers."""

import re

import pandas as pd
import pytest
from folders import config

from redescent.plan.planner import make_plan
from redescent.report import latex
from redescent.runtime import serial


def rows(table):
    body = table.partition("\\toprule\n")[2].partition("\\bottomrule")[0]
    return [line.removesuffix(" \\\\").split(" & ") for line in body.splitlines() if " & " in line]


def test_a_study_has_its_rounded_numbers_under_its_escaped_labels(tmp_path):
    own = config(label="R&D", draws=5, analyses=["descent"]) | {"results": str(tmp_path)}
    own["models"]["line"]["label"] = r"[a_b] 5% $\x"
    serial.build(make_plan(own), ["tables/s.tex"])
    _, errors, verdicts = (tmp_path / "tables/s.tex").read_text().split("\\begin{table}")
    assert "\\caption{R\\&D: final errors" in errors
    header, *cells = rows(errors)
    assert header[:2] == ["Model", "Test MSE"]
    assert cells[0][0].startswith(r"{[}a\_b] 5\% \$\textbackslash{}x, ")
    exact = pd.read_csv(tmp_path / "studies/s/summary.csv").filter(regex="^test_mse(_lo|_up|$)")
    written = [[*map(float, re.findall(r"[\d.]+", row[1]))] for row in cells]
    assert written == [pytest.approx(row, rel=5e-3) for row in exact.to_numpy()]
    assert pd.read_csv(tmp_path / "studies/s/descent.csv")["answer"][0] in rows(verdicts)[1]


def test_a_long_table_breaks_across_pages_and_says_once_what_its_rows_share():
    cells = pd.DataFrame({"n": "200", "test_error_rate": [f"−{k}×10⁻¹²" for k in range(50)]})
    text = latex.table(cells, "Title", "tab:key")
    assert "\\begin{longtable}{r}\n\\caption{Title. n: 200.} \\label{tab:key}" in text
    assert "Test error rate (\\%) \\\\" in text
    assert "$-$49$\\times$10$^{-12}$ \\\\" in text
    assert text.isascii()
