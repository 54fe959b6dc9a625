"""One study's results, in memory."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from redescent.api import display
from redescent.api.predictions import predictions
from redescent.config.base import suggestion
from redescent.errors import InputError
from redescent.plan.labels import labels_of
from redescent.plan.steps import Plan
from redescent.report.findings import findings
from redescent.runtime import saving
from redescent.runtime.imports import locate, split_path
lazy from redescent.api.trained import trained


class Results(Mapping[str, xr.Dataset]):
    """Datasets by name: `history`, `summary`, each analysis, and `<rung>/<name>` in a ladder.

    results.findings                        # sentences
    results.plot().savefig("peak.png")
    results["history"].test_mse             # by model, n, draw, init and epoch
    redescent.table(results["descent"])     # a DataFrame
    """

    index: pd.Index | None = None
    """That of the DataFrame or array that the study was given."""

    def __init__(self, plan: Plan, name: str) -> None:
        self.name, self._plan, self._wordings = name, plan, plan.sentences
        self._labels = labels_of(plan, name)
        steps = {path: plan.steps[path] for path in plan.targets[name]}
        self._figures = {PurePosixPath(p).stem: s for p, s in steps.items() if p.endswith(".pdf")}
        own = [path for path in steps if path.startswith("studies/")]
        drawn = [path for step in self._figures.values() for path in step.inputs]
        # Read now: a later run in the same folder may replace the files.
        self._files = {path: saving.open_dataset(plan.results / path) for path in {*own, *drawn}}
        self._paths = {self._key(path): path for path in own}
        for path in own:
            self._files[path].attrs["analysis"] = split_path(steps[path].function)[0]

    def _key(self, path: str) -> str:
        key = path.removeprefix("studies/").removesuffix(".nc")
        return key.removeprefix(f"{self.name}/").removeprefix(f"{self.name}.")

    def __getitem__(self, key: str) -> xr.Dataset:
        if key not in self._paths:
            raise KeyError(f"{self.name} has no result `{key}`; {suggestion(key, self._paths)}")
        return self._files[self._paths[key]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def __repr__(self) -> str:
        lines = [f"{self.name}: {', '.join(self)}", *(f"- {text}" for text in self.findings)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        figure = self.plot() if self.name in self._figures else None
        contents = f"Datasets: {', '.join(self)}. Figures: {', '.join(self.figures)}."
        return display.html(self.findings, figure, contents)

    @property
    def findings(self) -> list[str]:
        """The report's sentences."""
        results = {path: self._files[path] for path in self._paths.values()}
        return findings(self.name, results, self._wordings, self._labels)

    def predictions(self, variant: str = "") -> pd.DataFrame:
        """Each run's last prediction for its training rows, and for rows that no run trains on.

        A ladder or a sweep needs the name of a `variant`.
        """
        history = f"{variant}/history".removeprefix("/")
        if history not in self._paths:
            raise KeyError(f"{self.name} has no `{history}`; {suggestion(history, self._paths)}")
        path = str(PurePosixPath(self._paths[history]).with_stem("predictions"))
        return predictions(self._plan, path, self.index)

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return list(self._figures)

    def trained(
        self,
        model: str | None = None,
        *,
        n: int | None = None,
        draw: int = 0,
        init: int = 0,
        variant: str | None = None,
    ) -> Any:
        """One run after its last epoch: an `nn.Module` for a network, and else an estimator.

        Either has `predict`, which takes rows as the study got them and answers in the target's
        own unit or with a class. `model`, `n` and a ladder's or sweep's `variant` can be left out
        where the study has only one.
        """
        history = f"{variant}/history" if variant else "history"
        if history not in self._paths:
            variants = [key.removesuffix("/history") for key in self if key.endswith("/history")]
            raise InputError(f"the `variant` is one of {variants or [None]}, not {variant!r}")
        return trained(self._plan, self._paths[history], model, n, (draw, init))

    def plot(self, figure: str | None = None) -> Figure:
        """One of the workflow's figures; by default the main one."""
        if (figure := figure or self.name) not in self._figures:
            raise KeyError(f"there is no figure `{figure}`; {suggestion(figure, self._figures)}")
        step = self._figures[figure]
        datasets = {k: saving.each(v, self._files.__getitem__) for k, v in step.datasets.items()}
        return display.displayable(locate(step.function)(**step.settings, **datasets))
