"""Run the workflow's own steps, in this process."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from redescent.api.frames import as_frame, saved
from redescent.api.own_objects import as_config, fresh_imports
from redescent.api.results import Results
from redescent.config.config import Config
from redescent.config.files import read
from redescent.config.studies import Study
from redescent.errors import InputError
from redescent.plan.planner import make_plan
from redescent.plan.steps import Plan
from redescent.runtime import job
from redescent.runtime.imports import locate

Settings = Mapping[str, Any]


def run(config: Settings | str | PathLike[str], *, report: bool = False) -> dict[str, Results]:
    """Run the studies of a config or config file, and return them by name.

    With `report`, the figures and report.html are written too.
    """
    own = as_config(config) if isinstance(config, Mapping) else read(Path(config))
    if "run" not in own:  # else it would be the whole reproduction
        raise InputError("run: is missing; list the studies to run")
    with fresh_imports():
        plan = make_plan(own)
        paths = plan.to_build()
        if not report:
            needed = plan.needed([path for path in paths if path != "report.html"])
            paths = [path for path in needed if path.endswith(".nc")]
        _build(plan, paths)
    return {name: Results(plan, name) for name in plan.config.run}


def _build(plan: Plan, paths: list[str]) -> None:
    for path, step in plan.needed(paths).items():
        if path.startswith(("calibrations/", "runs/")) and (plan.results / path).exists():
            continue  # named by its digest
        # The workflow must not take what is written here for the result of its own settings.
        (plan.results / ".steps" / f"{path}.json").unlink(missing_ok=True)
        for name in step.imports:
            locate(name)  # the limit reaches only libraries that are loaded
        with threadpool_limits(1):  # as in a job: the number of threads changes the rounding
            job.execute(step.description(), plan.results)


def study(
    data: pd.DataFrame | ArrayLike | Settings | str | PathLike[str],
    target: str | int | ArrayLike | None = None,
    *,
    models: Mapping[str, Settings] | Iterable[str],
    sample_sizes: int | Iterable[int],
    analyses: Iterable[str] = ("descent",),
    name: str = "study",
    report: bool = False,
    **settings: Any,
) -> Results:
    """Run one study.

    `data` is a DataFrame or an array of inputs, with `target` a column or an array; or an entry of
    the config's `data`, or a shipped one's name. `settings` are the keys of a study (`draws`,
    `training`, …), of the data (`drop`, `group`, …) and of the config (`seed`, `results`, …).
    """
    top = {key: settings.pop(key) for key in [*settings] if key in Config.model_fields}
    grid = {key: settings.pop(key) for key in [*settings] if key in Study.model_fields}
    grid |= {"models": list(models), "sample_sizes": sample_sizes, "analyses": analyses}
    config = top | {"run": [name], "models": models if isinstance(models, Mapping) else {}}
    if isinstance(data, PathLike):
        data = str(data)
    if isinstance(data, str):
        if target is not None:
            data = {"kind": "table", "file": data, "target": target}
    elif not isinstance(data, Mapping):
        frame, column = as_frame(data, target)
        file = saved(frame, Path(top.get("results", Config().results)))
        data = {"kind": "table", "file": file, "target": column}
    if isinstance(data, str):
        config["studies"] = {name: grid | settings | {"data": data}}
    else:
        config |= {"data": {name: {**data, **settings}}, "studies": {name: grid | {"data": name}}}
    return run(config, report=report)[name]
