import io
import json

import netCDF4
import numpy as np
import pytest
import torch  # noqa: F401
import xarray as xr
from studies import DATA, build

from redescent.analysis import descent, summary
from redescent.analysis.thesis import moments
from redescent.config.grid import Grid
from redescent.figures import curves
from redescent.training import aggregate
from redescent.training.epochs import histogram_epochs, recorded_epochs, snapshot_epochs

NET = {"net": {"kind": "mlp", "width": 30}}


def test_a_history_has_the_promised_layout(tmp_path):
    models = {"net": {"kind": "mlp", "width": [2, 3]}, "line": {"kind": "least_squares"}}
    history = build(tmp_path, models=models, sample_sizes=[5, 21], inits=3)
    for name in "train_mse", "test_mse", "batch_loss", "first_moment_norm":
        assert history[name].dims == ("model", "n", "draw", "init", "epoch")
    assert history["n_parameters"].to_series().to_dict() == {"net[2]": 13, "net[3]": 19, "line": 5}
    assert history["epoch"].values.tolist() == [1, 2, 3, 4, 5]
    assert np.isfinite(history["test_mse"]).all()
    assert (history["test_mse"].sel(model="line").std("epoch") < 1e-12).all()
    np.testing.assert_allclose(history["weight_histogram"].sel(model="net[2]").sum("weight"), 1)
    versions = json.loads(history.attrs["versions"])
    assert versions["numpy"] == np.__version__
    assert "numba" in versions
    assert "torch" not in versions  # though this process has loaded it


def test_true_and_null_settings_save_load_and_save_again(tmp_path):
    build(tmp_path).to_netcdf(tmp_path / "again.nc")
    model = json.loads(xr.load_dataset(tmp_path / "again.nc").study_settings)["models"]["net"]
    assert model["batch_norm"] is True
    assert model["init_std"] is None


def test_a_replicate_is_the_same_alone_and_inside_a_sweep(tmp_path, monkeypatch):
    settings = {"training": {"epochs": 5, "batch_size": 8}, "draws": 4}
    models = {"other": {"kind": "mlp", "width": 9}, "net": {"kind": "skip", "width": [3, 6]}}
    sweep = build(tmp_path / "a", models=models, sample_sizes=[9, 21], inits=2, **settings)
    monkeypatch.setattr("redescent.plan.blocks.BLOCK_RUNS", 1)
    alone = build(tmp_path / "b", models={"renamed": {"kind": "skip", "width": 6}}, **settings)
    assert len(list((tmp_path / "b" / "runs").iterdir())) == 4
    for name in alone.data_vars:
        inside = sweep[name].sel(model="net[6]", n=21, draw=3, init=0)
        np.testing.assert_array_equal(
            inside, alone[name].sel(draw=3).squeeze(["model", "n", "init"])
        )


def test_errors_are_those_of_the_written_data_and_the_kept_predictions(tmp_path):
    settings = {"data": DATA | {"standardise": "both"}, "models": NET}
    data, kept = (build(tmp_path, name, **settings) for name in ("data/s.nc", "predictions"))
    residuals = kept["train_prediction"].squeeze().values - data["train_y"].values[:, None]
    recorded = build(tmp_path, **settings)["train_mse"].sel(epoch=kept["snapshot"]).squeeze()
    np.testing.assert_allclose(recorded, np.mean(residuals**2, axis=-1))


def test_the_engines_write_the_same_history(tmp_path):
    settings = {"training": {"epochs": 10, "batch_size": 20, "patience": 2}, "sample_sizes": [41]}
    fused = build(tmp_path, **settings)
    reference = build(tmp_path, config={"engine": "torch"}, **settings)
    assert (fused.engine, reference.engine) == ("fused", "torch")
    xr.testing.assert_allclose(fused, reference, rtol=1e-3)


def test_the_unit_of_a_standardised_target_does_not_matter(tmp_path):
    x = np.random.default_rng(0).normal(size=(200, 2))
    histories = []
    for unit, origin in (1, 0), (1000, 1e9):
        file = tmp_path / f"{unit}.csv"
        table = np.column_stack([x, origin + unit * np.sin(x.sum(1))])
        np.savetxt(file, table, delimiter=",", header="a,b,y", comments="")
        data = {"kind": "table", "file": str(file), "target": "y"}
        histories.append(build(tmp_path, data=data, models=NET))
    for name in "train_mse", "test_mse", "batch_loss":
        np.testing.assert_allclose(histories[1][name], 1e6 * histories[0][name], rtol=1e-4)


def test_early_stopping_keeps_the_best_epoch_and_waits_out_its_patience(tmp_path):
    training = {"epochs": 300, "learning_rate": 0.02, "patience": 7}
    history = build(tmp_path, models=NET, test_size=4000, draws=8, training=training).squeeze()
    assert (history["stop_epoch"] == history["best_epoch"] + 7).all()
    at_best = history["test_mse"].sel(epoch=history["best_epoch"].astype(int))
    halves = (history["watched_test_mse"] + history["stopped_test_mse"]) / 2
    np.testing.assert_allclose(halves, at_best)
    before_stop = history["test_mse"].where(history["epoch"] <= history["stop_epoch"])
    np.testing.assert_allclose(at_best, before_stop.min("epoch"), rtol=0.02)


def test_one_diverged_run_among_nine_is_kept_flagged_and_counted(tmp_path):
    settings = {"models": {"net": {"kind": "mlp", "hidden": []}}, "sample_sizes": [12], "draws": 9}
    # Gradient descent on a quadratic diverges when the step passes 2 / its greatest curvature.
    x = build(tmp_path, "data/s.nc", **settings)["train_x"].values
    design = np.concatenate([x, np.ones((9, 12, 1))], axis=2)
    limits = 12 / np.linalg.svd(design, compute_uv=False)[:, 0] ** 2
    rate = np.sort(limits)[:2].mean().item()
    training = {"epochs": 20_000, "optimizer": "sgd", "learning_rate": rate}
    history = build(tmp_path, training=training, **settings).squeeze()
    np.testing.assert_array_equal(history["diverged"], limits < rate)
    np.testing.assert_array_equal(np.isinf(history["test_mse"][:, -1]), limits < rate)
    np.testing.assert_array_equal(np.isinf(history["test_miss_rate"][:, -1]), limits < rate)
    result = summary.analyse(history.expand_dims(["model", "n", "init"]))
    assert result["diverged_runs"].item() == 1
    assert np.isinf(result["test_mse"].sel(statistic="estimate").squeeze()[-1])


def test_five_epochs_never_interpolate(tmp_path):
    verdict = descent.analyse(build(tmp_path, draws=8))
    assert verdict["interpolated"].item() == "never interpolated"
    assert "never interpolated" in verdict["sentence"].item()


@pytest.mark.parametrize("epochs", [1, 2, 120, 300, 301, 4000, 10_000, 1_000_000])
def test_recorded_epochs(epochs):
    recorded = recorded_epochs(epochs)
    assert recorded[:10].tolist() == list(range(1, min(epochs, 10) + 1))
    assert recorded[-1] == histogram_epochs(epochs)[-1] == snapshot_epochs(epochs)[-1] == epochs
    assert min(epochs, 150) <= len(recorded) <= 360
    assert set(snapshot_epochs(epochs)) <= set(recorded)
    if epochs == 4000:
        assert histogram_epochs(epochs).tolist() == [1, *range(500, 4001, 500)]


@pytest.mark.parametrize("grid", [recorded_epochs, snapshot_epochs, histogram_epochs])
def test_a_longer_run_is_recorded_at_no_epoch_that_a_shorter_one_skipped(grid):
    pairs = np.sort(np.exp(np.random.default_rng(0).uniform(0, 16, (300, 2))).astype(int))
    for shorter, longer in pairs.tolist():
        assert {epoch for epoch in grid(longer) if epoch <= shorter} <= set(grid(shorter))


def test_centred_targets_cost_a_degree_of_freedom_and_unlike_models_form_no_curve(tmp_path):
    models = {
        "line": {"kind": "least_squares", "intercept": False},
        "mean": {"kind": "mean"},
        "steps": {"kind": "gradient_descent"},
    }
    training = {"epochs": 5000, "learning_rate": 0.1}
    history = build(tmp_path, data=DATA | {"standardise": "both"}, models=models, training=training)
    np.testing.assert_allclose(history["degrees_of_freedom"].mean("draw").squeeze(), [5, 1, 5])
    assert "model" not in descent.analyse(history)["axis"].values


def test_the_momentum_of_a_converging_fit_falls(tmp_path):
    training = {"epochs": 300, "optimizer": "sgd", "momentum": 0.5, "learning_rate": 0.05}
    linear = {"net": {"kind": "mlp", "hidden": []}}
    change = moments.analyse(build(tmp_path, models=linear, draws=6, training=training))
    assert change["first"].sel(statistic="upper").item() < 0.1


def test_a_study_whose_runs_all_diverged_is_drawn_and_says_so(tmp_path):
    training = {"epochs": 50, "optimizer": "sgd", "learning_rate": 50}
    history = build(tmp_path, models={"net": {"kind": "mlp", "width": [20, 30]}}, training=training)
    figure = curves.draw([summary.analyse(history)])
    figure.savefig(io.BytesIO())
    assert "net (4 of 4 runs diverged)" in [text.get_text() for text in figure.legends[0].texts]


def test_a_long_test_set_is_scored_to_the_same_bits_alone_and_beside_others(tmp_path, monkeypatch):
    study = {"models": {"m": {"kind": "least_squares"}}, "test_size": 20_001, "draws": 4}
    together = build(tmp_path / "together", **study)
    monkeypatch.setattr("redescent.plan.blocks.BLOCK_RUNS", 1)
    alone = build(tmp_path / "alone", **study)
    np.testing.assert_array_equal(together["test_mse"], alone["test_mse"])


def test_a_history_names_every_version_that_trained_it(tmp_path, monkeypatch):
    monkeypatch.setattr("redescent.plan.blocks.BLOCK_RUNS", 1)
    grid = Grid.model_validate_json(build(tmp_path, models={"m": {"kind": "mean"}}).study_settings)
    blocks = sorted((tmp_path / "runs").glob("*.nc"))
    with netCDF4.Dataset(blocks[0], "a") as block:
        block.versions = json.dumps({"numpy": "1.0"})
    joined = aggregate.join(blocks, [(0, 0), (0, 0)], "s", grid)
    assert json.loads(joined.attributes["versions"])["numpy"] == f"1.0, {np.__version__}"
