"""Neither the size of a study nor the way that it is cut into jobs changes what one can rely on."""

import gc
import time
import tracemalloc
from functools import partial

import numpy as np
import pytest
import xarray as xr
from studies import DATA, build

from redescent import storage
from redescent.plan.planner import make_plan
from redescent.runtime.job import execute

WIDE = {"wide": {"kind": "mlp", "width": 512, "depth": 3}}
MODELS = {
    "net": {"kind": "skip", "hidden": [6, 7, 6]},
    "line": {"kind": "least_squares"},
    "forest": {"kind": "forest", "leaves": 8},
}


def plan(results="results", device="cpu", engine="auto", **study):
    settings = {"data": "d", "models": ["net"], "sample_sizes": [200], "test_size": 40} | study
    own = {"data": {"d": DATA}, "models": MODELS | WIDE, "studies": {"s": settings}, "run": ["s"]}
    own |= {"results": str(results), "device": device, "engine": engine}
    return make_plan(own | {"max_core_hours": 1000})


def blocks(planned):
    needed = planned.needed(["studies/s/history.nc"])
    return [step for path, step in needed.items() if path.startswith("runs/")]


@pytest.mark.parametrize("name", ["history", "predictions"])
def test_packing_changes_no_bit(tmp_path, monkeypatch, name):
    study = {
        "models": MODELS,
        "draws": 3,
        "inits": 2,
        "training": {"epochs": 9, "batch_size": 8},
    }
    together = build(tmp_path / "together", name, **study)
    monkeypatch.setattr("redescent.plan.blocks.BLOCK_RUNS", 1)
    xr.testing.assert_equal(build(tmp_path / "apart", name, **study), together)
    assert [len(list(tmp_path.glob(f"{f}/runs/*"))) for f in ("together", "apart")] == [3, 18]


def on_gpu(steps):
    return [(step.settings["block"].model.kind, step.rule.endswith("gpu")) for step in steps]


def test_a_gpu_gets_larger_blocks_and_only_the_networks_that_it_speeds_up():
    study = {"draws": 16, "models": ["wide", "net", "line"], "training": {"epochs": 20_000}}
    plain, offered = (blocks(plan(device=device, **study)) for device in ("cpu", "cuda"))
    assert on_gpu(plain) == [("mlp", False)] * 16 + [("skip", False), ("least_squares", False)]
    assert on_gpu(offered) == [("mlp", True), ("skip", False), ("least_squares", False)]
    assert [step.outputs for step in offered[1:]] == [step.outputs for step in plain[16:]]


def test_a_short_job_goes_to_the_gpu_only_if_the_engine_is_named():
    study = {"device": "cuda", "draws": 2, "models": ["wide"], "training": {"epochs": 3}}
    assert on_gpu(blocks(plan(**study))) == [("mlp", False)]
    assert on_gpu(blocks(plan(engine="torch", **study))) == [("mlp", True)]


def test_ten_thousand_jobs_are_planned_in_ten_seconds():
    started = time.process_time()
    planned = plan(draws=10_000, training={"epochs": 3_000_000})
    assert time.process_time() - started < 10
    assert len(blocks(planned)) == 10_000


def test_joining_holds_one_block_of_predictions_at_a_time(tmp_path, monkeypatch, request):
    request.addfinalizer(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(2000)  # Python's own, as in a job; closed netCDF files wait for a collection
    monkeypatch.setattr("redescent.plan.blocks.BLOCK_RUNS", 16)
    peaks = []
    for draws in 32, 320:
        planned = plan(tmp_path, draws=draws, training={"epochs": 3})
        *earlier, join = planned.needed(["studies/s/predictions.nc"]).values()
        for step in earlier:
            execute(step.description(), tmp_path)
        tracemalloc.start()
        execute(join.description(), tmp_path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    joined = tmp_path / join.outputs[0]
    stored = {name: read() for name, _, read in storage.read_variables(joined)}
    assert np.isfinite(stored["common_prediction"]).all()
    assert peaks[1] < 1.5 * peaks[0] < stored["common_prediction"].nbytes
