"""The page of findings, which draws on all the shipped studies."""

from collections.abc import Callable

from redescent.plan.steps import Plan


def plan_findings(plan: Plan, plan_study: Callable[[Plan, str], list[str]]) -> list[str]:
    raise NotImplementedError
