"""The report on the studies in `run`."""

from pathlib import Path
from typing import Any

from redescent.config.expand import grid_study, variants
from redescent.config.studies import Page, Study
from redescent.config.table import Table
from redescent.plan.labels import labels_of
from redescent.plan.sources import plan_source
from redescent.plan.steps import Plan
from redescent.report.section import SENTENCES, Section
from redescent.runtime.digests import file_digest
from redescent.runtime.step import Step

TEMPLATE = Path(__file__).parents[1] / "report" / "template.html"


def plan_report(plan: Plan) -> None:
    sections = [
        _section(plan, name)
        for name in plan.config.run
        if not isinstance(plan.config.studies[name], Page)
    ]
    paths = [path for s in sections for path in (*s.figures, *s.results, *s.prepared)]
    step = Step(
        "write_report",
        "redescent.report.render:render",
        ["report.html"],
        {"sections": sections},
        files={"files": {path: path for path in paths}},
        imports=sorted({f"{SENTENCES}.{f}" for s in sections for f in s.results.values() if f}),
        fingerprint=file_digest(TEMPLATE),
        study="the report",
        title="Writing the report",
    )
    plan.add(step)


def _section(plan: Plan, name: str) -> Section:
    config, prepared, order = plan.config, [], []
    if isinstance(config.studies[name], Study):
        study = grid_study(config, name, "run")
        data = variants(config, name, study)[0].grid.data  # a ladder reads one table, as a rule
        if isinstance(data, Table):
            prepared = [plan_source(plan, data).path]
        # Findings come in this order, so that the study's first analysis leads.
        order = [*study.analyses[:1], "baselines", *study.analyses[1:]]
    ranks = {f"{analysis}.nc": rank for rank, analysis in enumerate(order)}
    paths = list(dict.fromkeys(plan.targets[name]))
    paths.sort(key=lambda path: ranks.get(Path(path).name, len(ranks)))
    tabulated = [path for path in paths if plan.steps[path].outputs[-1].endswith(".csv")]
    return Section(
        name,
        labels_of(plan, name),
        plan.config.studies[name].caption,
        _settings(plan, name),
        {path: plan.captions[path] for path in paths if path in plan.captions},
        {path: plan.sentences.get(path, "") for path in tabulated},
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
