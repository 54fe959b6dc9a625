"""A study's tables as LaTeX. One job writes them all, so that labels rerun no analysis."""

from pathlib import PurePosixPath

from redescent.plan.labels import labels_of
from redescent.plan.steps import Plan
from redescent.runtime.step import Step


def plan_latex(plan: Plan, name: str, targets: list[str]) -> list[str]:
    steps = [plan.steps[path] for path in dict.fromkeys(targets)]
    tables = [step for step in steps if step.study == name and step.outputs[-1].endswith(".csv")]
    own = [step.outputs[0] for step in tables if f"/{name}." not in step.outputs[0]]
    joined = {PurePosixPath(path).name for path in own}  # a ladder's tables hold its rungs'
    paths = own + [s.outputs[0] for s in tables if PurePosixPath(s.outputs[0]).name not in joined]
    read = {plan.steps[path].study for step in steps for path in step.inputs} - {name, ""}
    step = Step(
        "write_latex",
        "redescent.report.latex:render",
        [f"tables/{name}.tex"],
        {"study": name, "labels": labels_of(plan, name, *sorted(read))},
        files={"tables": paths},
        study=name,
        title=f"Writing the tables of {name} as LaTeX",
    )
    return [plan.add(step)] if tables else []
