"""The thesis's tables and figures that draw on several studies."""

from redescent.config.data import Trig
from redescent.config.grid import Grid
from redescent.config.models import Network
from redescent.config.studies import Thesis
from redescent.plan.grids import plain_study
from redescent.plan.planned import Planned
from redescent.plan.steps import Plan
from redescent.runtime.step import Paths


def plan_thesis(plan: Plan, name: str, thesis: Thesis) -> list[str]:
    where = f"studies.{name}"
    experiments = [plain_study(plan, study, f"{where}.experiments") for study in thesis.experiments]
    emc = plain_study(plan, thesis.emc, f"{where}.emc")
    # `extreme` stands beside each experiment, and Figure 3.4 is about it.
    largest = [
        plain_study(plan, one.variant.study.beside, where) if one.variant.study.beside else one
        for one in experiments
    ]
    for one in (*experiments, *largest, emc):
        grid = one.variant.grid
        networks = all(isinstance(model, Network) for model in grid.models.values())
        one.require(
            isinstance(grid.data, Trig) and networks, f"{where} needs networks on trig data"
        )
    emc.require("emc" in emc.files, f"{where} needs its `emc` analysis")
    histories = [one.files["history"] for one in experiments]
    # The last experiment has every network at its printed size, also as run.
    sizes = _grids([experiments[-1], largest[-1]])
    compared: dict[str, Paths] = {
        "experiments": histories,
        "history": emc.files["history"],
        "emc": emc.files["emc"],
    }
    return [
        _settings(plan, f"{name}_3_1", experiments),
        plan.table(f"{name}_3_2", "thesis.tables:networks", {}, grids=sizes),
        _settings(plan, f"{name}_3_3", [emc]),
        plan.table(f"{name}_author", "thesis.author:compare", compared),
        plan.figure(name, "moments:draw", {"summaries": [one.files["summary"] for one in largest]}),
    ]


def _grids(studies: list[Planned]) -> dict[str, Grid]:
    return {one.variant.name: one.variant.grid for one in studies}


def _settings(plan: Plan, name: str, studies: list[Planned]) -> str:
    path = plan.table(name, "thesis.tables:settings", {}, grids=_grids(studies))
    calibrations = {one.variant.name: one.source.step.outputs[0] for one in studies}
    plan.steps[path].files["calibrations"] = calibrations
    return path
