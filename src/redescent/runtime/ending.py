"""What a run says when it has succeeded. `paths` are the files that it was asked for."""

import shutil
import textwrap

from redescent.plan.labels import labels_of
from redescent.plan.steps import Plan

FEW, WIDEST = 3, 100


def findings(plan: Plan, paths: list[str]) -> list[str]:
    """Paragraphs: the report's summary, or else the first findings of each whole study."""
    studies = _studies(plan, paths)
    paragraphs = [f"{name}: {' '.join(said)}" for name in studies if (said := _of(plan, name))]
    width = min(WIDEST, shutil.get_terminal_size((WIDEST, 0)).columns)
    return [textwrap.fill(text, width, break_on_hyphens=False) for text in paragraphs]


def places(plan: Plan, paths: list[str]) -> list[str]:
    """What to open. It reads no result, so that a run with nothing to do stays quick."""
    if "report.html" in paths:
        return [f"Report: {(plan.results / 'report.html').absolute()}"]
    figures = [f"figures/{name}.pdf" for name in _studies(plan, paths)]
    shown = [path for path in figures if path in paths] or paths
    return [f"Result: {(plan.results / path).absolute()}" for path in shown]


def _studies(plan: Plan, paths: list[str]) -> list[str]:
    return [name for name, files in plan.targets.items() if files and {*files} <= {*paths}]


def _of(plan: Plan, study: str) -> list[str]:
    from redescent.report.findings import findings  # xarray is slow to import
    from redescent.runtime.saving import open_dataset

    analyses = [path for path in plan.targets[study] if path in plan.sentences]
    results = {path: open_dataset(plan.results / path) for path in analyses}
    return findings(study, results, plan.sentences, labels_of(plan, study))[:FEW]
