"""Studies with a known answer, through the same steps as the shipped ones."""

import numpy as np
import pytest
import xarray as xr
from studies import build

from redescent.analysis.descent.closed_form import least_squares_risk, spectral_risk
from redescent.analysis.emc import peak as emc_peak
from redescent.analysis.thesis import best_rate
from redescent.config.grid import Grid

GAUSSIAN = {"kind": "gaussian", "features": 50, "noise_sd": 0.5}
KNOWN = {5: 1.5607, 10: 2.2167, 30: 2.2944, 50: 1.0224}


def first(features):
    return {"kind": "least_squares", "intercept": False, "features": features}


def assert_within_sampling_error(history, exact):
    errors = history["test_mse"].mean("init")
    z = (errors.mean("draw") - exact) / (errors.std("draw") / np.sqrt(errors.sizes["draw"]))
    assert abs(z).max() < 3.5


def test_least_squares_risk_is_the_closed_form(tmp_path):
    for p, risk in KNOWN.items():
        assert least_squares_risk(p, 20, 50, 0.5) == pytest.approx(risk, abs=1e-4)
    settings = {"data": GAUSSIAN, "models": {"m": first(list(KNOWN))}, "sample_sizes": [20]}
    history = build(tmp_path, draws=400, **settings)
    assert_within_sampling_error(history, xr.DataArray(list(KNOWN.values()), dims="model"))
    grid = Grid.model_validate_json(history.study_settings)
    by_designs = spectral_risk(grid.models["m[50]"], grid, 20, 0.5, np.array([1]))
    assert by_designs == pytest.approx(KNOWN[50], rel=0.02)


def test_optimal_ridge_has_no_peak_where_least_squares_has(tmp_path):
    models = {"plain": first(None), "ridge": {"kind": "ridge", "intercept": False, "penalty": 12.5}}
    settings = {"data": GAUSSIAN, "models": models, "sample_sizes": [10, 30, 50, 70, 120]}
    settings |= {"draws": 16, "test_size": 200, "analyses": ["descent"]}
    verdicts = build(tmp_path, "descent", **settings).to_dataframe().query("axis == 'n'")
    found = verdicts.groupby("model")[["shape", "peak"]].first()
    assert found.loc["plain", "peak"] == 50
    assert found.loc["ridge", "shape"] == "descent"


def test_the_epoch_wise_control_descends_twice(tmp_path):
    data = {"kind": "gaussian", "features": 100, "weak_features": 30, "noise_sd": 0}
    settings = {"data": data, "models": {"m": {"kind": "gradient_descent"}}, "sample_sizes": [130]}
    settings |= {"draws": 16, "test_size": 200, "analyses": ["descent", "closed_form"]}
    settings |= {"training": {"epochs": 10**6, "learning_rate": 0.1}}
    exact = build(tmp_path, "closed_form", **settings)["exact"]
    known = exact.sel(epoch=[1, 10, 10**3, 10**5, 10**6]).squeeze()
    np.testing.assert_allclose(known, [0.76, 0.50, 0.66, 0.18, 0.01], atol=0.03)
    assert_within_sampling_error(build(tmp_path, **settings).sel(epoch=[1, 10, 1000]), exact)
    assert build(tmp_path, "descent", **settings)["shape"].item() == "double descent"


def test_the_peak_of_least_squares_sits_at_its_emc(tmp_path):
    sizes = [5, 10, 14, 17, 20, 23, 27, 40, 80, 200]
    data = GAUSSIAN | {"features": 20}
    history = build(tmp_path, data=data, models={"m": first(None)}, sample_sizes=sizes, draws=32)
    result = emc_peak.analyse(history, epsilon=0.1).squeeze()
    assert result["emc"][0] == pytest.approx(20 / 0.9, abs=1.5)
    assert result["peak"][0] == pytest.approx(20, abs=1)
    assert result["hypothesis"] == "supported"
    elsewhere = emc_peak.analyse(history, epsilon=0.68).squeeze()  # EMC = 20 / 0.32
    assert elsewhere["hypothesis"] == "contradicted"


def test_the_model_wise_peak_of_least_squares_sits_at_its_emc(tmp_path):
    models, sizes = {"m": first([4, 10, 16, 20, 24, 32, 50])}, [12, 16, 20, 24, 30, 40]
    history = build(
        tmp_path, data=GAUSSIAN, models=models, sample_sizes=sizes, test_size=200, draws=16
    )
    found = emc_peak.table(emc_peak.analyse(history)).set_index("name").loc["m, n = 20"]
    assert found["peak"] == pytest.approx(20, abs=1)
    assert 20 <= found["emc"] <= 24
    assert found["hypothesis"] == "supported"


def test_the_best_rate_finds_a_planted_exponent():
    n, rates = xr.DataArray([20, 60, 300], dims="n"), [0.001, 0.01, 0.1, 1]
    noise = np.random.default_rng(0).normal(0, 0.05, (1, 3, 10, 2, 1))
    dims = "model", "n", "draw", "init", "epoch"
    best = xr.DataArray(noise, dims=dims, coords={"n": n, "model": ["m"]}) + np.log(0.3 * n**-0.5)
    histories = {
        str(rate): xr.Dataset({"train_mse": np.exp((np.log(rate) - best) ** 2)}).assign_coords(
            draw=range(10), init=range(2), epoch=[1]
        )
        for rate in rates
    }
    result = best_rate.analyse(histories).squeeze()
    np.testing.assert_allclose(result["exponent"], -0.5, atol=0.03)
    assert result["p_value"] < 1e-6
