"""Time all but the training, as shipped and at ten times that: `python -m benchmarks.steps`.

Each function's step with the most input is taken from a built results folder, which is only read.
A step's time is that of reading, computing and saving, on one core and with its imports done.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import xarray as xr
from pydantic_core import to_jsonable_python
from sklearn.datasets import make_friedman1
from threadpoolctl import threadpool_limits

import redescent
from redescent.config.files import read
from redescent.config.table import Table
from redescent.data.table.prepare import prepare
from redescent.plan.planner import make_plan
from redescent.runtime import job
from redescent.runtime.imports import locate

TIMED = "redescent.analysis.", "redescent.training.aggregate", "redescent.figures."
TABLES = [  # the file's ending, its rows and columns, and which of them grow
    ("csv", (20_000, 20), "row"),
    ("csv", (500, 100), "column"),
    ("semicolons.csv", (20_000, 20), "row"),
    ("parquet", (20_000, 20), "row"),
    ("xlsx", (1_500, 20), "row"),
]


def heaviest_steps(results, own):
    plan = make_plan(own | {"results": str(results)})
    steps = [s for s in plan.needed(plan.to_build()).values() if s.function.startswith(TIMED)]
    steps = [replace(s, settings=to_jsonable_python(s.settings), made_from={}) for s in steps]
    built = [s for s in steps if all((results / p).exists() for p in (*s.inputs, *s.outputs))]
    built.sort(key=lambda step: sum((results / path).stat().st_size for path in step.inputs))
    return sorted({step.function: step for step in built}.items())


def labels(names, times):
    return [f"{name}{'+' * copy}" for copy in range(times) for name in names]


def enlarged(data, dim, times):
    """Copies along `dim`, each with its own labels and a little noise of its own."""
    count, random = data.sizes[dim], np.random.default_rng(0)
    large = data.isel({dim: np.tile(np.arange(count), times)})
    for name, values in large.data_vars.items():
        if dim in values.dims and values.ndim > 1 and values.dtype.kind == "f":
            large[name] = values * (1 + random.random(values.shape, np.float32) / 100)
    if dim == "model":
        sizes = large["size"] * (1 + np.arange(times).repeat(count) / 100)
        return large.assign_coords(size=sizes).assign_coords(model=labels(data[dim].values, times))
    return large.assign_coords({dim: np.arange(1, count * times + 1)})


def planned_step(step, results, dim, folder, times):
    locate(step.function)
    for path in {*step.inputs}:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if times > 1 and step.datasets and dim in (data := xr.load_dataset(results / path)).dims:
            enlarged(data, dim, times).drop_encoding().to_netcdf(folder / path)
        else:
            (folder / path).symlink_to(results / path)
    settings, files = dict(step.settings), step.files
    if example := settings.get("example"):
        settings["example"] = example | {"draws": example["draws"] * times}
    if grid := settings.get("grid"):
        models = zip(labels(grid["models"], times), [*grid["models"].values()] * times, strict=True)
        settings["grid"] = grid | {"models": dict(models)}
    if places := settings.get("places"):
        starts = range(0, times * len(grid["models"]), len(grid["models"]))
        settings["places"] = [(start + model, n) for start in starts for model, n in places]
        files = {"blocks": files["blocks"] * times}
    return partial(job.execute, replace(step, settings=settings, files=files).description(), folder)


def growing(step, results):
    """The dimensions to enlarge, each in turn."""
    if not step.datasets:
        return ["model" if step.files else "draw"]
    dims = set()
    for path in step.inputs:
        with xr.open_dataset(results / path) as data:
            dims |= set(data.dims)
    usual = ("model",) if ".figures." in step.function else ("draw", "model")
    others = [dim for dim in ("step", "dimension", "curve", "x1", *sorted(dims)) if dim in dims]
    return [dim for dim in usual if dim in dims] or others[:1]


def table_reading(suffix, shape, grows, folder, times):
    """Numbers, and also a column with gaps and one of labels."""
    rows, columns = np.multiply(shape, (times, 1) if grows == "row" else (1, times))
    x, y = make_friedman1(rows, columns, random_state=0)
    kind = np.array(["red", "white", "rosé"])[np.arange(len(y)) % 3]
    frame = pd.DataFrame(x.round(4)).add_prefix("x")
    frame = frame.assign(gaps=frame["x0"].where(x[:, 1] > 0.1), kind=kind, y=y.round(4))
    write = {
        "csv": frame.to_csv,
        "semicolons.csv": partial(frame.to_csv, sep=";", decimal=","),
        "parquet": frame.to_parquet,
        "xlsx": frame.to_excel,
    }
    write[suffix](file := folder / f"table.{suffix}", index=False)
    return partial(prepare, Table(kind="table", file=str(file), target="y"))


def api_study(folder, times):
    """The example of docs/api.md."""
    x, y = make_friedman1(600, noise=1, random_state=0)
    models = {"features": {"kind": "random_features", "features": [2, 10, 25, 50, 100, 500]}}
    settings = {"models": models, "sample_sizes": [50], "draws": 16 * times}
    return partial(redescent.study, x, y, results=folder, **settings)


def api_on_curves(name, results, folder, times):
    """On the `samples` study, as a tidy table of 176,256 rows."""
    with xr.open_dataset(results / "studies/samples/history.nc") as history:
        errors = enlarged(history[["train_mse", "test_mse"]].load(), "draw", times)
    curves = errors.to_dataframe().reset_index().drop(columns=["family", "size"])
    scale = {"noise_sd": history.attrs["noise_sd"]} if name == "emc" else {}
    return partial(getattr(redescent, name), curves, **scale)


def cases(results, own):
    """Each one's name, what grows, and a function of a folder and a factor that sets it up."""
    for function, step in heaviest_steps(results, own):
        name = function.removeprefix("redescent.").removesuffix(":analyse").removesuffix(":draw")
        for dim in growing(step, results):
            yield name, dim, partial(planned_step, step, results, dim)
    for suffix, shape, grows in TABLES:
        name = f"table.{suffix}, {shape[0]:,} × {shape[1]}"
        yield name, grows, partial(table_reading, suffix, shape, grows)
    yield "api.study", "draw", api_study
    for name in "history", "verdict", "emc", "plot":
        yield f"api.{name}", "draw", partial(api_on_curves, name, results)


def seconds(set_up, times):
    with TemporaryDirectory() as folder:
        work = set_up(Path(folder), times)
        with threadpool_limits(1):
            start = time.perf_counter()
            work()
            return time.perf_counter() - start


def report(results, own, only):
    print("| Step | Grown along | Shipped (s) | Tenfold (s) | Ratio |\n|---|---|---|---|---|")
    warm = set()
    for name, grows, set_up in cases(results, own):
        if only in name:
            if (kind := name.partition(".")[0]) not in warm:  # libraries import on first use too
                seconds(set_up, 1)
                warm.add(kind)
            small, large = seconds(set_up, 1), seconds(set_up, 10)
            cells = name, grows, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}"
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", default="results", type=Path, help="a folder built by `all`")
    parser.add_argument("--only", default="", help="only steps whose name holds this text")
    parser.add_argument("--config", type=Path, help="the config that built it, if not the shipped")
    options = parser.parse_args()
    if not (options.results / ".ledger").is_dir():
        parser.error(f"{options.results} holds no results; build `all` first")
    own = read(options.config) if options.config else {}
    report(options.results.absolute(), own, options.only)
