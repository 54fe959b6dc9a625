"""The thesis's tables and figures that draw on several studies."""

from redescent.config.data import Trig
from redescent.config.models import Network
from redescent.config.studies import Thesis
from redescent.plan.grids import plain_study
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
    sizes = list(dict.fromkeys(one.files["history"] for one in (experiments[-1], largest[-1])))
    compared: dict[str, Paths] = {
        "experiments": histories,
        "history": emc.files["history"],
        "emc": emc.files["emc"],
    }
    return [
        plan.table(f"{name}_3_1", "thesis.tables:settings", {"histories": histories}),
        plan.table(f"{name}_3_2", "thesis.tables:networks", {"histories": sizes}),
        plan.table(f"{name}_3_3", "thesis.tables:settings", {"histories": [emc.files["history"]]}),
        plan.table(f"{name}_author", "thesis.author:compare", compared),
        plan.figure(name, "moments:draw", {"summaries": [one.files["summary"] for one in largest]}),
    ]
