"""Put Snakemake's own rule graph into docs/design.md: .venv/bin/python scripts/rule_graph.py"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "design.md"
CONFIG = """
run: [simulated, table, autoencoder]
models: {line: {kind: least_squares}}
studies:
  simulated:
    data: gaussian
    models: [line]
    sample_sizes: [10, 20]
    analyses: [descent, bias_variance]
    sweep: {data.snr: [1, 2]}
  table:
    data: diabetes
    models: [line]
    sample_sizes: [10, 20]
    analyses: [emc, descent]
    draws: {at_least: 5, at_most: 10}
"""


def graph() -> str:
    """The edges, in Mermaid. A table has no training jobs until it is prepared."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "redescent.yaml").write_text(CONFIG)
        run = [sys.executable, "-m", "redescent", "run", "--directory", folder]
        environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
        for options in ["--until", "prepare_table"], ["--rulegraph", "mermaid-js"]:
            done = subprocess.run([*run, *options], env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
    rules = dict(re.findall(r"(id\d+)\[(\w+)\]", done.stdout))
    edges = {(rules[a], rules[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", done.stdout)}
    # `all`, the report and LaTeX read every table: arrows that would hide the rest.
    shown = [(a, b) for a, b in edges if b != "write_report" or a == "draw_figure"]
    shown = [(a, b) for a, b in shown if b not in ("all", "write_latex")]
    return "flowchart LR\n" + "".join(f"    {a} --> {b}\n" for a, b in sorted(shown))


def updated(page: str) -> str:
    return re.sub(r"(?<=```mermaid\n).*?(?=```)", graph(), page, count=1, flags=re.DOTALL)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
