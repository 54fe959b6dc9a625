"""The report on the studies in `run`."""

import ast
from functools import cache
from pathlib import Path
from typing import Any

from redescent.config.expand import grid_study, variants
from redescent.config.studies import Page, Study
from redescent.config.table import Table
from redescent.plan.populations import source
from redescent.plan.steps import Plan
from redescent.report.section import Section
from redescent.runtime.imports import split_path
from redescent.runtime.step import Step

SOURCE = Path(__file__).parents[2]
TEMPLATE = SOURCE / "redescent" / "report" / "template.html"


def plan_report(plan: Plan) -> None:
    sections = [
        _section(plan, name)
        for name in dict.fromkeys(plan.config.run)
        if not isinstance(plan.config.studies[name], Page)
    ]
    paths = [path for s in sections for path in (*s.figures, *s.results, *s.prepared)]
    settings = {"sections": sections, "template": TEMPLATE.read_text(encoding="utf-8")}
    step = Step(
        "redescent.report.render:render", ["report.html"], settings, title="Writing the report"
    )
    step.files = {"files": {path: path for path in paths}}
    plan.add(step)


def _section(plan: Plan, name: str) -> Section:
    config, prepared, order = plan.config, [], []
    if isinstance(config.studies[name], Study):
        study = grid_study(config, name, "run")
        data = variants(config, name, study)[0].grid.data  # a ladder reads one table, as a rule
        if isinstance(data, Table):
            prepared = source(data, config.seed, plan.results).step.outputs
        # Findings come in this order, so that the study's first analysis leads.
        order = [*study.analyses[:1], "baselines", *study.analyses[1:]]
    ranks = {f"{analysis}.nc": rank for rank, analysis in enumerate(order)}
    paths = list(dict.fromkeys(plan.targets[name]))
    paths.sort(key=lambda path: ranks.get(Path(path).name, len(ranks)))
    return Section(
        name,
        plan.config.studies[name].caption,
        _settings(plan, name),
        {path: figure_caption(plan.steps[path]) for path in paths if path.endswith(".pdf")},
        [path for path in paths if plan.steps[path].outputs[-1].endswith(".csv")],
        prepared,
    )


def _settings(plan: Plan, name: str) -> dict[str, Any]:
    """The study with its defaults, and the data and models that it names."""
    config, study = plan.config, plan.config.studies[name]
    named: dict[str, Any] = {}
    if isinstance(study, Study):
        study = grid_study(config, name, "run")
        named["data"] = {key: value for key, value in config.data.items() if key == study.data}
        named["models"] = {key: config.models[key] for key in study.models}
    entries = named | {"studies": {name: study}}
    return {"seed": config.seed, "engine": config.engine, "device": config.device} | {
        section: {
            key: entry.model_dump(mode="json", exclude_none=True, exclude={"extends", "caption"})
            for key, entry in found.items()
        }
        for section, found in entries.items()
    }


def figure_caption(step: Step) -> str:
    """The first paragraph of the drawing function's docstring, or else of its module's."""
    module, name = split_path(step.function)
    tree = _syntax(module)  # importing it would cost every dry run Matplotlib's start
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    own = next((ast.get_docstring(node) for node in functions if node.name == name), None)
    return " ".join((own or ast.get_docstring(tree) or "").split("\n\n")[0].split())


@cache
def _syntax(module: str) -> ast.Module:
    return ast.parse(SOURCE.joinpath(*module.split(".")).with_suffix(".py").read_bytes())
