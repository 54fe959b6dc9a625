"""What a run says when it has succeeded. `paths` are the files that it was asked for."""

import html
import re
import shutil
import textwrap

from redescent.plan.labels import labels_of
from redescent.plan.steps import Plan
lazy from redescent.report.findings import findings
lazy from redescent.runtime.saving import open_dataset

FEW, WIDEST = 3, 100


def lines(plan: Plan, paths: list[str]) -> list[str]:
    """The findings, and what to open."""
    if reports := [path for path in paths if path.endswith(".html")]:
        paragraphs, what, files = _summary(plan, reports[-1]), "Report", reports[-1:]
    else:
        studies = [name for name, own in plan.targets.items() if own and {*own} <= {*paths}]
        paragraphs = [f"{name}: {' '.join(said)}" for name in studies if (said := _of(plan, name))]
        figures = [path for name in studies if (path := f"figures/{name}.pdf") in paths]
        what, files = "Result", figures or paths
    width = min(WIDEST, shutil.get_terminal_size((WIDEST, 0)).columns)
    wrapped = [textwrap.fill(text, width, break_on_hyphens=False) + "\n" for text in paragraphs]
    return ["", *wrapped, *(f"{what}: {(plan.results / file).absolute()}" for file in files)]


def _summary(plan: Plan, report: str) -> list[str]:
    """From the page's head. No result is opened, so a run with nothing to do stays quick."""
    with (plan.results / report).open(encoding="utf-8", errors="replace") as page:
        found = re.search(r'<meta name="description" content="([^"]*)"', page.read(2**16))
    return html.unescape(found[1]).splitlines() if found else []


def _of(plan: Plan, study: str) -> list[str]:
    analyses = [path for path in plan.targets[study] if path in plan.sentences]
    results = {path: open_dataset(plan.results / path) for path in analyses}
    return findings(study, results, plan.sentences, labels_of(plan, study))[:FEW]
