"""A variant whose steps are being planned."""

from dataclasses import dataclass, field

from redescent.config.block import Sampling
from redescent.config.expand import Variant
from redescent.errors import InputError
from redescent.plan.populations import Source
from redescent.plan.runs import Runs, plan_runs
from redescent.plan.steps import Plan
from redescent.runtime.step import Paths


@dataclass
class Planned:
    """A variant, and its result files by name."""

    plan: Plan
    variant: Variant
    source: Source
    files: dict[str, str] = field(default_factory=dict)

    def runs(self, sampling: Sampling = "independent") -> Runs:
        runs = plan_runs(self.plan.config, self.variant, self.source, sampling)
        for step in runs.steps:
            self.plan.add(step)
        return runs

    def analyse(self, name: str, module: str, reads: list[str], **settings: object) -> None:
        datasets = self.datasets(*reads)
        self.files[name] = self.plan.analysis(self.variant.name, name, module, datasets, **settings)

    def datasets(self, *names: str) -> dict[str, Paths]:
        """Those of the named files that the study has."""
        return {name: self.files[name] for name in names if name in self.files}

    def require(self, holds: object, what: str) -> None:
        if not holds:
            raise InputError(f"studies.{self.variant.name}: {what}")

    @property
    def has_networks(self) -> bool:
        return any(model.trained for model in self.variant.grid.models.values())
