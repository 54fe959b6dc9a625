"""A page's template names the results that it reads, and so the steps that it needs.

It names a table by its path in double quotes, and a figure by a link to `<page>/<figure>.png`.
"""

import re
from collections.abc import Callable
from pathlib import Path

from redescent.config.studies import Page
from redescent.errors import InputError
from redescent.plan.steps import Plan
from redescent.runtime.step import Step

TEMPLATES = Path(__file__).parents[1] / "report" / "pages"


def plan_page(plan: Plan, page: Page, plan_study: Callable[[Plan, str], list[str]]) -> list[str]:
    template = (TEMPLATES / f"{page.template}.md").read_text(encoding="utf-8")
    tables = list(dict.fromkeys(re.findall(r'"((?:studies|tables)/[\w./-]+\.csv)"', template)))
    figures = re.findall(rf"\({page.template}/([\w-]+)\.png\)", template)
    for name in plan.config.studies:
        if any(re.match(rf"\w+/{name}[/._]", path) for path in tables) or name in figures:
            plan_study(plan, name)
    written = {output for step in plan.steps.values() for output in step.outputs}
    drawn = [f"figures/{name}.pdf" for name in figures]
    if missing := {*tables, *drawn} - written:
        raise InputError(f"the page `{page.template}` needs {min(missing)}, which no study writes")
    step = Step(
        "redescent.report.page:render",
        [f"pages/{page.template}.md"],
        {"template": template},
        files={"tables": {path: path for path in tables}},
        title=f"Writing the page {page.template}",
    )
    return [plan.add(step), *drawn]
