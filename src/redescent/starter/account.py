"""What `init` prints: how it read the table, what may mislead, and how long a run will take."""

import json
import os
import re
import textwrap
from pathlib import Path
from typing import Any

from redescent.plan.planner import make_plan
from redescent.plan.sources import PreparedTable, Source
from redescent.plan.steps import Plan
from redescent.report.sentences.cautions import cautions
from redescent.runtime.progress import duration
from redescent.runtime.saving import open_dataset

WIDTH = 100


def account(own: dict[str, Any], source: Source, file: Path) -> str:
    """`own` is the first config, as `file` will hold it."""
    plan, sweep = make_plan(own), own["studies"]["sweep"]
    (n,) = sweep["sample_sizes"]
    lines = [
        f"No table was given, so the data are simulated, with {source.extent.features} inputs."
    ]
    plans = f"It looks for a peak on {n:,} training rows."
    if isinstance(source, PreparedTable):
        with open_dataset(plan.results / source.path) as prepared:
            lines = _columns(json.loads(prepared.attrs["account"]))
            for caution in cautions(prepared, n):
                advice = f" Add to the table's entry in {file}:" if caution.config else ""
                lines += ["", *textwrap.wrap(f"Caution: {caution.text}{advice}", WIDTH)]
                lines += [f"    {line}" for line in caution.config.splitlines()]
        plans = f"{plans[:-1]}, and compares models on up to {source.extent.max_n:,}."

    longest = own["studies"] | {"sweep": sweep | {"draws": sweep["draws"]["at_most"]}}
    usual, most = _time(plan), _time(make_plan(own | {"studies": longest}))
    on_cores = "one core" if os.cpu_count() == 1 else f"{os.cpu_count()} cores"
    at_worst = "" if most == usual else f", or {most} if it has to add draws"
    ending = (
        f"Wrote {file}. {plans} `redescent run` should take about {usual} on {on_cores}{at_worst}."
        f" It ends with {plan.results / plan.report}."
    )
    lines += ["", *textwrap.wrap(ending, WIDTH, break_on_hyphens=False, break_long_words=False)]
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line) for line in lines)  # no codes


def _time(plan: Plan) -> str:
    """A study that adds draws counts with its first ones."""
    steps = plan.needed(plan.to_build()).values()
    return duration(sum(step.seconds for step in steps) / (os.cpu_count() or 1))


def _columns(account: dict[str, Any]) -> list[str]:
    rows, columns = account["rows"], account["columns"]
    lines = [f"Read {rows['read']:,} rows, of which {rows['used']:,} are used, and these columns:"]
    width = min(40, max(len(column["name"]) for column in columns))
    for column in columns:
        unsaid = bool(column["missing"]) and "missing" not in (column["note"] or "")
        notes = [column["note"], f"{column['missing']:,} missing" if unsaid else ""]
        line = f"  {column['name']:{width}}  {column['role']:8}  {'; '.join(filter(None, notes))}"
        lines.append(line.rstrip())
    return lines
