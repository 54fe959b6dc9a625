"""Run the workflow's own steps, without Snakemake."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from numpy.typing import ArrayLike
lazy import loky

from redescent.api import keywords
from redescent.api.frames import as_frame, holds_classes, saved
from redescent.api.keywords import Settings
from redescent.api.own_objects import as_config
from redescent.api.results import Results
from redescent.config.config import Config, validated
from redescent.config.files import read
from redescent.errors import InputError
from redescent.plan.planner import make_plan
from redescent.runtime.imports import fresh_imports
from redescent.runtime.serial import build

Cores = int | Literal["all"]


def run(
    config: Settings | str | PathLike[str], *, report: bool = False, cores: Cores = 1
) -> dict[str, Results]:
    """Run the studies of a config, given as a mapping or a file, and return them by name.

    `report` and `cores` are as in `study`. Runs that are in the results folder are reused.

        results = redescent.run("redescent.yaml", cores="all")
    """
    if not isinstance(config, Mapping | str | PathLike):
        raise InputError(f"`config` should be a mapping or a file, not {type(config).__name__}")
    own = as_config(config) if isinstance(config, Mapping) else read(Path(config))
    if "run" not in own:  # else it would be the whole reproduction
        raise InputError("run: is missing; list the studies to run")
    workers = _count(cores)
    with fresh_imports():
        plan = make_plan(own)
        paths = plan.to_build()
        if not report:
            drawn = [plan.steps[path].inputs for path in paths if path in plan.captions]
            paths = [path for path in chain(paths, *drawn) if path.endswith(".nc")]
        build(plan, paths, workers)
    return {name: Results(plan, name) for name in plan.config.run}


def _count(cores: Any) -> int:
    if cores == "all":
        return int(loky.cpu_count())  # which heeds a container's or a cluster's limit
    if not isinstance(cores, Integral) or int(cores) < 1:
        raise InputError(f"`cores` should be a whole number from 1 up, or 'all', not {cores!r}")
    return int(cores)


def study(
    data: pd.DataFrame | ArrayLike | Settings | str | PathLike[str],
    target: str | int | ArrayLike | None = None,
    *,
    models: Mapping[str, Settings] | Iterable[str],
    sample_sizes: int | Iterable[int],
    analyses: Iterable[str] = ("descent",),
    name: str = "study",
    report: bool = False,
    cores: Cores = 1,
    **settings: Any,
) -> Results:
    """Train models on many samples of the data, and say whether their test error peaks.

        from sklearn.datasets import make_friedman1
        x, y = make_friedman1(600, noise=1, random_state=0)
        features = {"kind": "random_features", "features": [2, 10, 25, 50, 100, 500]}
        results = redescent.study(x, y, models={"features": features}, sample_sizes=[50], draws=16)
        results.findings

    data: a DataFrame, an array or a file's name; or an entry of a config's `data`, or its name.
    target: a column, several columns, or their values. Text and categories are classes.
    models: each model's settings by its name, or the names of shipped models.
    sample_sizes: the numbers of training rows.
    analyses: what to ask of the runs, such as "descent", "emc" or "bias_variance".
    name: of the study's files, which replace those of an earlier study of that name.
    report: whether to write the figures and report.html too.
    cores: how many processes train, or "all". The numbers are the same.
    settings: a config's keys for a study (`draws=16`, `training={"epochs": 500}`), for its data
        (`drop`, `group`, `task`) and for the top level (`seed`, `results`).
    """
    names, entries = keywords.named_models(models)
    source, frame = _source(data, target)
    top, grid, of_data = keywords.sort(settings, source)
    if frame is not None:
        results = validated(Config, as_config(top)).results
        of_data["file"] = saved(frame, Path(results).expanduser())
    grid |= {"models": names, "sample_sizes": sample_sizes, "analyses": analyses}
    config = top | {"run": [name], "models": entries}
    if isinstance(source, str):
        config["studies"] = {name: grid | {"data": source}}
    else:
        config |= {"data": {name: source | of_data}, "studies": {name: grid | {"data": name}}}
    try:
        found = run(config, report=report, cores=cores)[name]
    except InputError as error:  # the caller wrote keywords, and has never seen that config
        place = rf"(?m)^(studies|data)\.{re.escape(str(name))}(\.(?=[\w.]+: )|: )"
        raise InputError(re.sub(place, "", str(error))) from error.__cause__
    found.index = None if frame is None or "test_file" in of_data else frame.index
    return found


def _source(data: Any, target: Any) -> tuple[dict[str, Any] | str, pd.DataFrame | None]:
    """An entry of the config's `data` or the name of one, and any rows that still need a file."""
    if isinstance(data, Mapping):
        if "kind" not in data:
            raise InputError("`data` needs a `kind`. For a mapping of columns, give a DataFrame")
        return {**data, **({} if target is None else {"target": target})}, None
    if isinstance(data, str | PathLike):
        if target is not None:
            return {"kind": "table", "file": str(data), "target": target}, None
        if Path(data).suffix:
            raise InputError(f"give a `target`: the column of {data} to predict")
        return str(data), None
    frame, columns = as_frame(data, target)
    task = "classification" if holds_classes(frame, columns) else "regression"
    return {"kind": "table", "target": columns, "task": task}, frame
