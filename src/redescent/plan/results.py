"""A study's results by name, and the steps of a declared analysis or figure that reads them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from redescent.analysis.declaration import Analysis, Declared, Figure
from redescent.config.block import Sampling
from redescent.config.data import Noisy, has_error_rate, knows_noise
from redescent.config.expand import Variant
from redescent.config.models import Logistic, Mean, Model, Ridge
from redescent.errors import InputError
from redescent.plan.look import with_look
from redescent.plan.runs import Runs
from redescent.plan.sources import PreparedTable, Simulation, Source, plan_source
from redescent.plan.steps import Plan
from redescent.runtime.step import Paths, Step


@dataclass
class StudyResults:
    plan: Plan
    name: str
    files: dict[str, str] = field(default_factory=dict)
    """Its own result files."""
    borrowed: dict[str, Paths] = field(default_factory=dict)
    """Further names that it may read: other studies' files, or several files under one name."""

    def find(self, name: str) -> Paths | None:
        return self.files.get(name) or self.borrowed.get(name)

    def require(self, holds: object, what: str) -> None:
        if not holds:
            raise InputError(f"studies.{self.name}: {what}")

    def step(self, rule: str, declared: Declared, function: str, *outputs: str, title: str) -> Step:
        found = {argument: self.find(name) for argument, name in declared.inputs.items()}
        datasets = {argument: paths for argument, paths in found.items() if paths}
        step = Step(rule, function, [*outputs], dict(declared.settings(self)), datasets)
        step.study, step.title = self.name.partition(".")[0], title
        step.imports = list(declared.imports)
        return step

    def analyse(self, name: str, analysis: Analysis) -> None:
        self.check(f"`{name}`", analysis)
        outputs = (f"studies/{self.name}/{name}.{suffix}" for suffix in ("nc", "csv"))
        function = f"redescent.analysis.{analysis.function}:analyse"
        title = f"Analysing {self.name}: {name}"
        step = self.step(analysis.rule, analysis, function, *outputs, title=title)
        self.files[name] = self.plan.add(step)
        self.plan.sentences[self.files[name]] = analysis.sentences

    def draw(self, name: str, figure: Figure) -> str:
        outputs = (f"figures/{name}.{suffix}" for suffix in ("pdf", "png"))
        function = f"redescent.figures.{figure.function}"
        step = self.step("draw_figure", figure, function, *outputs, title=f"Drawing {name}")
        path = self.plan.add(with_look(self.plan, step))
        self.plan.captions[path] = figure.caption
        return path

    def tabulate(self, name: str, table: Declared) -> str:
        function, output = f"redescent.analysis.{table.function}", f"tables/{name}.csv"
        step = self.step("write_table", table, function, output, title=f"Tabulating {name}")
        return self.plan.add(step)

    def check(self, what: str, declared: Declared) -> None:
        for holds, words in declared.requires:
            self.require(holds(self), f"{what} needs {words}")


class GridResults(StudyResults):
    """Of a grid of runs. This is what the functions in the catalogue are given."""

    def __init__(self, plan: Plan, variant: Variant, name: str = "") -> None:
        super().__init__(plan, name or variant.name)
        self.variant, self.study, self.grid = variant, variant.study, variant.grid
        self.has_networks = any(model.trained for model in self.grid.models.values())
        self.swept = next(iter(self.study.sweep), "").rpartition(".")[2]
        self.analyses = list(self.study.analyses)
        if has_error_rate(self.grid.data) and "descent" in self.analyses:
            self.analyses.append("loss_descent")

    def find(self, name: str) -> Paths | None:
        return ON_DEMAND[name](self) if name in ON_DEMAND else super().find(name)

    @cached_property
    def source(self) -> Source:
        return plan_source(self.plan, self.grid.data)

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.plan, self.variant, self.source)

    def data(self) -> str | None:
        """The simulated rows, in one file for people to read."""
        if not (isinstance(self.source, Simulation) and isinstance(self.grid.data, Noisy)):
            return None
        grid = self.grid
        step = self.source.step((0, grid.draws), max(grid.sample_sizes), grid.test_size)
        step.outputs, step.study = [f"data/{self.name}.nc"], self.name.partition(".")[0]
        return self.plan.add(step)

    def prepared(self) -> str | None:
        return self.source.path if isinstance(self.source, PreparedTable) else None

    def baseline_history(self) -> str:
        """A study that lists these models itself shares their runs."""
        models = {"mean": Mean(kind="mean"), "ridge": Ridge(kind="ridge")}
        if self.grid.data.classifies:
            models = {"majority": Mean(kind="mean"), "logistic": Logistic(kind="logistic")}
        runs = self._other_runs(f"{self.name}.baselines", "independent", models=models)
        return runs.join("history", "history")

    def shared(self) -> str | None:
        """Refits on sets of which every two share a row. A table's draws share more than that."""
        if self.prepared() or not self.study.complexity.refit:
            return None
        self.require(
            self.study.looks[-1] <= (most := min(self.grid.sample_sizes) + 1),
            f"`complexity` allows at most n + 1 = {most} draws; lower `draws`, or set"
            " `complexity: {refit: false}`",
        )
        return self._refits("shared", self.grid.models)

    def perturbed(self) -> str | None:
        """Refits on perturbed targets, of the models whose degrees of freedom are not known."""
        models = {label: m for label, m in self.grid.models.items() if not m.knows_df}
        wanted = models and self.study.complexity.refit and knows_noise(self.grid.data)
        return self._refits("perturbed", models) if wanted else None

    def _refits(self, sampling: Sampling, models: dict[str, Model]) -> str:
        """The draw is the unit, so one init of each is enough."""
        runs = self._other_runs(self.name, sampling, models=models, inits=1)
        return runs.join("predictions", f"{sampling}_predictions")

    def _other_runs(self, name: str, sampling: Sampling, **changes: object) -> Runs:
        grid = self.grid.model_copy(update=changes)
        variant = replace(self.variant, name=name, grid=grid)
        return Runs(self.plan, variant, self.source, sampling, leader=self.runs)


ON_DEMAND: dict[str, Callable[[GridResults], Paths | None]] = {
    "summaries": lambda results: [results.files["summary"]],
    "predictions": lambda results: results.runs.join("predictions", "predictions"),
    "data": GridResults.data,
    "prepared": GridResults.prepared,
    "baseline_history": GridResults.baseline_history,
    "shared": GridResults.shared,
    "perturbed": GridResults.perturbed,
}
"""What an analysis may read beside `history` and other analyses. plan/grids.py adds a few names
for a study with `beside`, and for a ladder or a sweep."""
