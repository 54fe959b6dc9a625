"""Run the workflow's own steps, in this process."""

from collections.abc import Iterable, Mapping
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from redescent.api.frames import as_frame, saved
from redescent.api.own_objects import as_config
from redescent.api.results import Results
from redescent.config.config import Config
from redescent.config.files import read
from redescent.config.studies import Study
from redescent.errors import InputError
from redescent.plan.planner import make_plan
from redescent.runtime.imports import fresh_imports
from redescent.runtime.serial import build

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
            drawn = [plan.steps[path].inputs for path in paths if path in plan.captions]
            paths = [path for path in chain(paths, *drawn) if path.endswith(".nc")]
        build(plan, paths)
    return {name: Results(plan, name) for name in plan.config.run}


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
        file = saved(frame, Path(top.get("results", Config().results)).expanduser())
        data = {"kind": "table", "file": file, "target": column}
    if isinstance(data, str):
        config["studies"] = {name: grid | settings | {"data": data}}
    else:
        config |= {"data": {name: {**data, **settings}}, "studies": {name: grid | {"data": name}}}
    return run(config, report=report)[name]
