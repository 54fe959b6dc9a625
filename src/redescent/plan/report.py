"""The report on the studies in `run`."""

from redescent.plan.steps import Plan


def plan_report(plan: Plan) -> None:
    pass
