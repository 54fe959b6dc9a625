"""A page of the docs. Its template starts with the studies that it reads, and its figures."""

from collections.abc import Callable

import yaml

from redescent.config.studies import TEMPLATES, Page
from redescent.errors import InputError
from redescent.plan.labels import labels_of
from redescent.plan.steps import Plan
from redescent.runtime.digests import file_digest
from redescent.runtime.step import Step


def plan_page(
    plan: Plan, name: str, page: Page, plan_study: Callable[[Plan, str], list[str]]
) -> list[str]:
    template = TEMPLATES / f"{page.template}.md"
    needs = yaml.safe_load(template.read_bytes().partition(b"\n---\n")[0])
    results = [path for study in needs["studies"] for path in plan_study(plan, study)]
    ends = ".csv", "/history.nc"
    tables = [path for path in results if plan.steps[path].outputs[-1].endswith(ends)]
    figures = [f"figures/{figure}.pdf" for figure in needs["figures"]]
    if missing := [path for path in figures if path not in plan.steps]:
        raise InputError(f"the page `{page.template}` needs {missing[0]}, which no study draws")
    step = Step(
        "write_page",
        "redescent.report.page:render",
        [f"pages/{page.template}.md"],
        {"template": page.template, "labels": {s: labels_of(plan, s) for s in needs["studies"]}},
        files={"tables": {plan.steps[path].outputs[-1]: path for path in tables}},
        fingerprint=file_digest(template),
        study=name,
        title=f"Writing the page {page.template}",
    )
    return [plan.add(step), *figures]
