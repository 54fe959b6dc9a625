"""The two baselines that stand beside every study of a table."""

from dataclasses import replace

from redescent.config.expand import Variant
from redescent.config.models import Mean, Ridge
from redescent.plan.planned import Planned
from redescent.plan.populations import Source
from redescent.plan.steps import Plan
from redescent.runtime.step import Paths


def plan_baselines(plan: Plan, variant: Variant, source: Source) -> str:
    """A study that lists these models itself shares their runs."""
    models = {"mean": Mean(kind="mean"), "ridge": Ridge(kind="ridge")}
    grid = variant.grid.model_copy(update={"models": models})
    runs = Planned(
        plan, replace(variant, name=f"{variant.name}.baselines", grid=grid), source
    ).runs()
    datasets: dict[str, Paths] = {
        "history": f"studies/{variant.name}/history.nc",
        "baselines": plan.add(runs.joined("history", "history")),
    }
    level = variant.study.descent.level
    return plan.analysis(variant.name, "baselines", "baselines", datasets, level=level)
