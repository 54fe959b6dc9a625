"""Draws from one table overlap, and every error's intervals must allow for it."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from studies import build

from benchmarks import calibration, simulations
from redescent.analysis import descent, summary
from redescent.measures import MISS_RATE, STOPPED, TEST, TRAIN
from redescent.report.sentences.accuracy import accuracy


def linear_table(folder):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.standard_normal((300, 5)), columns=list("abcde"))
    rows["y"] = rows.sum(axis=1) + rng.standard_normal(300)
    rows.to_csv(folder / "rows.csv", index=False)
    return {"kind": "table", "file": str(folder / "rows.csv"), "target": "y"}


def test_every_error_is_recorded_by_part_and_gets_a_verdict(tmp_path):
    settings = {"sample_sizes": [8, 30, 200], "draws": 8, "test_size": 60}
    settings |= {"training": {"epochs": 60, "learning_rate": 0.03, "patience": 5}}
    models = {"net": {"kind": "mlp", "hidden": [8]}}
    history = build(tmp_path, data=linear_table(tmp_path), models=models, **settings)
    for measure in TRAIN, TEST, MISS_RATE, STOPPED:
        errors, rows = (history[name] for name in measure.by_part)
        whole = errors.weighted(rows).mean("part")
        xr.testing.assert_allclose(whole, history[measure.variable], rtol=1e-6)
    for measure in MISS_RATE, STOPPED:
        found = descent.table(descent.analyse(history, variable=measure.variable))
        assert found.query("axis == 'n'")["shape"].item() == "descent"


def test_a_history_that_lacks_an_error_by_part_gets_no_verdict_on_it():
    table = simulations.table_study(calibration.stream("parts"), 8, 300, peaked=True)
    result = descent.analyse(table.drop_vars("part_miss_rate"), variable="test_miss_rate")
    assert (result["shape"].item(), "overlap" in result["reason"].item()) == ("inconclusive", True)


def test_overlapping_draws_raise_no_false_alarm_and_hide_no_peak():
    def tables(count, peaked):
        rng = calibration.stream(300, 32, peaked)
        return [simulations.table_study(rng, 32, 300, peaked=peaked) for _ in range(count)]

    flat = tables(8, peaked=False)
    assert calibration.peaks_found(flat) == 0
    assert calibration.peaks_found(table.drop_dims("part") for table in flat) >= 0.5
    assert calibration.peaks_found(tables(2, peaked=True)) == 1


def test_intervals_cover_the_mean_over_fresh_tables():
    rng = calibration.stream("coverage")
    tables = [simulations.table_study(rng, 48, 300, peaked=False) for _ in range(12)]
    allowed = xr.concat([summary.analyse(table) for table in tables], "table")
    naive = xr.concat([summary.analyse(table.drop_dims("part")) for table in tables], "table")

    def coverage(result, name):
        estimate, lower, upper = result[name].transpose("statistic", ...).values
        return np.mean((lower < estimate.mean()) & (estimate.mean() < upper))

    for name in "train_mse", "train_mse_mean", "test_mse", "test_miss_rate":
        assert coverage(naive, name) < 0.7 < 0.88 < coverage(allowed, name)


@pytest.mark.parametrize(
    "model", [{"kind": "random_features", "features": [2, 30]}, {"kind": "ridge"}]
)
def test_the_best_model_may_be_a_baseline(tmp_path, model):
    settings = {"models": {"mine": model}, "sample_sizes": [40], "draws": 8}
    result = build(tmp_path, "accuracy", data=linear_table(tmp_path), **settings)
    assert "On 40 training rows, the best is cross-validated ridge," in accuracy(result)[0]
