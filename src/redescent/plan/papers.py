"""The studies that belong to one of the two papers, and are no grid of their own."""

from redescent.analysis.catalogue import EXAMPLES, EXTRA_FIGURES
from redescent.analysis.declaration import Analysis, Declared, Figure
from redescent.config.data import Trig
from redescent.config.networks import Network
from redescent.config.studies import Autoencoder, SparseSvm, Thesis
from redescent.plan.blocks import ENGINES
from redescent.plan.grids import plain_study
from redescent.plan.limits import check_budget, check_memory
from redescent.plan.results import GridResults, StudyResults
from redescent.plan.steps import Plan
from redescent.runtime.step import Step


def plan_thesis(plan: Plan, name: str, thesis: Thesis) -> list[str]:
    """Zaitsev's Tables 3.1 to 3.3 and Figure 3.4, and the comparison with his runs."""
    where = f"studies.{name}"

    def beside(one: GridResults) -> GridResults:
        return plain_study(plan, one.study.beside, where) if one.study.beside else one

    def table(number: str, function: str, studies: list[GridResults], *, noise: bool) -> str:
        """From the settings alone, so that it needs no training."""
        step = Step(
            "write_table",
            f"redescent.analysis.thesis.tables:{function}",
            [f"tables/{name}_{number}.csv"],
            {"grids": {one.name: one.grid for one in studies}},
            files={"calibrations": {one.name: one.source.path for one in studies}} if noise else {},
            study=name,
            title=f"Tabulating {name}_{number}",
        )
        return plan.add(step)

    experiments = [plain_study(plan, study, f"{where}.experiments") for study in thesis.experiments]
    largest = [*map(beside, experiments)]  # `extreme` stands beside each experiment
    emc = plain_study(plan, thesis.emc, f"{where}.emc")
    as_run = beside(emc)
    for one in (*experiments, *largest, emc, as_run):
        networks = all(isinstance(model, Network) for model in one.grid.models.values())
        is_trig = isinstance(one.grid.data, Trig)
        one.require(is_trig and networks, f"{where} needs networks on trig data")
    as_run.require("emc" in as_run.files, f"{where} needs its `emc` analysis")
    results = StudyResults(plan, name)
    results.borrowed = {
        "experiments": [one.files["history"] for one in experiments],
        "summaries": [one.files["summary"] for one in largest],
        **as_run.files,
    }
    return [
        table("3_1", "settings", experiments, noise=True),
        # The last experiment has every network at its printed size, also as run.
        table("3_2", "networks", [experiments[-1], largest[-1]], noise=False),
        table("3_3", "settings", [emc], noise=True),
        results.tabulate(
            f"{name}_author", Declared("thesis.author:compare", "experiments history emc")
        ),
        results.draw(name, EXTRA_FIGURES["moments"]),
    ]


def plan_example(plan: Plan, name: str, study: Autoencoder | SparseSvm) -> list[str]:
    """One of Merker and Schuldt's examples. One job fits and analyses all its draws."""
    kind, results = study.kind, StudyResults(plan, name)
    example = study.model_copy(update={"caption": ""})
    settings: dict[str, object] = {"example": example, "seed": plan.config.seed}
    imports: tuple[str, ...] = ()
    if isinstance(study, Autoencoder):  # on the CPU, as it is too small for a GPU
        settings["engine"] = engine = ENGINES["torch" if plan.config.engine == "torch" else "fused"]
        imports = (engine,)
    module = f"decomposition.{kind}"
    analysis = Analysis(module, "", lambda _: settings, rule="run_example", imports=imports)
    results.analyse(kind, analysis)
    step = plan.steps[results.files[kind]]
    step.seconds, megabytes = _example_cost(study)
    step.memory_mb += round(megabytes)
    check_memory(f"studies.{name}:", megabytes)
    check_budget(plan.config, f"studies.{name}:", step.seconds)
    figure = Figure(f"examples:draw_{kind}", kind, caption=EXAMPLES[kind])
    paths = [results.files[kind], results.draw(name, figure)]
    if isinstance(study, SparseSvm):
        trends = Declared("decomposition.differences:table", f"result={kind}")
        paths.append(results.tabulate(f"{name}_trends", trends))
    return paths


def _example_cost(study: Autoencoder | SparseSvm) -> tuple[float, float]:
    """Seconds and megabytes, roughly."""
    if isinstance(study, SparseSvm):
        fits = study.draws * len(study.penalties)
        seconds = fits * sum(1e-2 + 1e-6 * study.n * inputs for inputs in study.dimensions)
        return seconds, 16e-6 * (study.draws * study.n + 500) * study.dimensions[-1]
    width = max(max([study.dimension, *net.hidden]) for net in study.networks.values())
    layers = sum(len(net.hidden) + 1 for net in study.networks.values())
    seconds = 3e-11 * study.steps * layers * study.draws * max(study.examples, 32) * width**2
    return seconds, 24e-6 * study.draws * layers * width * (width + study.examples + 200)
