"""The report on the studies in `run`."""

from pathlib import Path
from typing import Any

from redescent.config.config import shipped
from redescent.config.expand import grid_study, variants
from redescent.config.studies import Page, Study
from redescent.config.table import Table
from redescent.plan.labels import labels_of
from redescent.plan.sources import plan_source
from redescent.plan.steps import LATEST_REPORT, Plan
from redescent.report.section import SENTENCES, Section
from redescent.runtime.digests import file_digest
from redescent.runtime.step import Step

TEMPLATE = Path(__file__).parents[1] / "report" / "template.html"


def plan_report(plan: Plan) -> None:
    """Every run replaces report.html, so the full reproduction's also gets a name of its own."""
    if plan.config.run == shipped()["run"]:
        plan.report = "reproduction.html"
    sections = [
        _section(plan, name)
        for name in plan.config.run
        if not isinstance(plan.config.studies[name], Page)
    ]
    paths = [path for s in sections for path in (*s.figures, *s.results, s.prepared) if path]
    for report in dict.fromkeys([LATEST_REPORT, plan.report]):
        step = Step(
            "write_report",
            "redescent.report.render:render",
            [report],
            {"sections": sections},
            files={"files": {path: path for path in paths}},
            imports=sorted({f"{SENTENCES}.{f}" for s in sections for f in s.results.values() if f}),
            fingerprint=file_digest(TEMPLATE),
            study=f"the {Path(report).stem}",
            title=f"Writing {report}",
        )
        plan.add(step)


def _section(plan: Plan, name: str) -> Section:
    config, prepared, order = plan.config, "", []
    if isinstance(entry := config.studies[name], Study):
        study = grid_study(config, name, "run")
        data = variants(config, name, study)[0].grid.data  # a ladder reads one table, as a rule
        if isinstance(data, Table):
            prepared = plan_source(plan, data).path
        # Findings come in this order, so that the study's first analysis leads.
        order = [*study.analyses, "accuracy", "baselines"]
    ranks = {f"{analysis}.nc": rank for rank, analysis in enumerate(dict.fromkeys(order))}
    paths = list(dict.fromkeys(plan.targets[name]))
    paths.sort(key=lambda path: ranks.get(Path(path).name, len(ranks)))
    tabulated = [path for path in paths if plan.steps[path].outputs[-1].endswith(".csv")]
    return Section(
        name,
        labels_of(plan, name),
        entry.topic,
        entry.caption,
        _settings(plan, name, exclude_defaults=True),
        _settings(plan, name, exclude_none=True),
        {path: plan.captions[path] for path in paths if path in plan.captions},
        {path: plan.sentences.get(path, "") for path in tabulated},
        prepared,
    )


def _settings(plan: Plan, name: str, **left_out: Any) -> dict[str, Any]:
    """The study, and the data and models that it names."""
    config, study = plan.config, plan.config.studies[name]
    named: dict[str, Any] = {}
    if isinstance(study, Study):
        study = grid_study(config, name, "run")
        named["data"] = {key: value for key, value in config.data.items() if key == study.data}
        named["models"] = {key: config.models[key] for key in study.models}
    entries = named | {"studies": {name: study}}
    return config.model_dump(include={"seed", "engine", "device"}, **left_out) | {
        section: {
            key: entry.model_dump(mode="json", exclude={"extends", "caption"}, **left_out)
            for key, entry in found.items()
        }
        for section, found in entries.items()
    }
