"""The steps planned so far, and shorthands for adding more."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from redescent.config.config import Config
from redescent.errors import InputError
from redescent.runtime.step import Paths, Step

MODULES = {
    "variants": "descent.across_variants",
    "baselines": "descent.baselines",
    "closed_form": "descent.closed_form",
    "emc_peak": "emc.peak",
    "bias_variance": "decomposition.bias_variance",
    "complexity": "decomposition.complexity",
    "second_descent": "decomposition.second_descent",
    "effects": "decomposition.effects",
    "emc_complexity": "decomposition.emc_complexity",
    "autoencoder": "decomposition.autoencoder",
    "sparse_svm": "decomposition.sparse_svm",
    "moments": "thesis.moments",
    "best_rate": "thesis.best_rate",
}


@dataclass
class Plan:
    config: Config
    steps: dict[str, Step] = field(default_factory=dict)
    """By first output."""
    targets: dict[str, list[str]] = field(default_factory=dict)
    """The files that make up each study."""

    @property
    def results(self) -> Path:
        return Path(self.config.results)

    def add(self, step: Step) -> str:
        path = step.outputs[0]
        earlier = self.steps.setdefault(path, step)
        if (earlier.function, earlier.inputs) != (step.function, step.inputs):
            raise InputError(f"two studies would both write {path}; rename one of them")
        return path

    def analysis(
        self, study: str, name: str, module: str, datasets: dict[str, Paths], **settings: Any
    ) -> str:
        """`analyse` of a module in `analysis/`, saved as netCDF and, by its `table`, as CSV."""
        outputs = [f"studies/{study}/{name}.{suffix}" for suffix in ("nc", "csv")]
        function = f"redescent.analysis.{MODULES.get(module, module)}:analyse"
        return self.add(
            Step(function, outputs, settings, datasets, title=f"Analysing {study}: {name}")
        )

    def figure(self, name: str, function: str, datasets: dict[str, Paths], **settings: Any) -> str:
        outputs = [f"figures/{name}.{suffix}" for suffix in ("pdf", "png")]
        function = f"redescent.figures.{function}"
        return self.add(Step(function, outputs, settings, datasets, title=f"Drawing {name}"))

    def table(self, name: str, function: str, datasets: dict[str, Paths], **settings: Any) -> str:
        function, outputs = f"redescent.analysis.{function}", [f"tables/{name}.csv"]
        return self.add(Step(function, outputs, settings, datasets, title=f"Tabulating {name}"))

    def needed(self, paths: list[str]) -> dict[str, Step]:
        """The steps behind these files, each after those that it reads."""
        ordered: dict[str, Step] = {}
        makers = {output: step for step in self.steps.values() for output in step.outputs}

        def visit(path: str) -> None:
            if (step := makers.get(path)) and step.outputs[0] not in ordered:
                for earlier in step.inputs:
                    visit(earlier)
                ordered[step.outputs[0]] = step

        for path in paths:
            visit(path)
        return ordered

    def to_build(self) -> list[str]:
        """What `all` asks for."""
        paths = [path for name in self.config.run for path in self.targets[name]]
        return list(dict.fromkeys([*paths, *({"report.html"} & set(self.steps))]))
