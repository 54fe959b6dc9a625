"""`draws: {at_least, at_most}` adds draws until the curves are settled."""

import shutil
from pathlib import Path

import pytest
import xarray as xr
from folders import Folder, config

import redescent
from redescent import InputError

GAUSSIAN = {"kind": "gaussian", "features": 40, "noise_sd": 0.5}


def study(features, at_most=40, data=GAUSSIAN, **more):
    draws = {"at_least": 5, "at_most": at_most}
    own = config(data, **{"draws": draws, "analyses": ["descent"], "test_size": 200} | more)
    own["models"]["line"]["features"] = features
    return own


def draws_trained(results):
    return sorted(
        draw for f in results.glob("runs/*.nc") for draw in xr.load_dataset(f)["draw"].values
    )


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Folder(tmp_path)


def test_a_clear_peak_stops_early_and_equals_the_fixed_study(folder):
    results = redescent.run(study([1, 19, 40], at_most=320))["s"]
    draws = results["history"].sizes["draw"]
    assert results["descent"]["answer"].item() == "peak"
    assert draws in (5, 10, 20)
    assert results["history"].looks.tolist() == [5, 10, 20, 40, 80, 160, 320]
    fixed = redescent.run(study([1, 19, 40], draws=draws))["s"]
    xr.testing.assert_equal(fixed["history"], results["history"])
    assert fixed["descent"]["p_value"] < results["descent"]["p_value"]  # the looks have a price


def test_an_open_curve_goes_to_the_limit_alike_in_the_workflow_and_the_api(folder):
    own = study([1, 2, 3], at_most=12, analyses=["descent", "bias_variance"])
    own["studies"]["s"]["descent"] = {"margin": 1.0001}
    own["studies"]["s"]["sample_sizes"] = [300]
    own["data"]["d"] = GAUSSIAN | {"noise_sd": 5}
    folder.configure(own)
    folder.run("results/studies/s/descent.csv", "results/studies/s/bias_variance.csv")
    assert draws_trained(folder.results) == sorted([*range(12)] * 3)
    assert "Nothing to be done" in folder.run("results/studies/s/descent.csv")
    by_workflow = xr.load_dataset("results/studies/s/descent.nc")
    assert by_workflow["answer"].item() == "undecided"
    assert by_workflow["draws_needed"] > 12

    before = {f: f.stat().st_mtime_ns for f in Path("results/runs").iterdir()}
    for name in "looks", "studies":
        shutil.rmtree(folder.results / name)
    xr.testing.assert_equal(redescent.run(own)["s"]["descent"], by_workflow)
    assert {f: f.stat().st_mtime_ns for f in Path("results/runs").iterdir()} == before


@pytest.mark.parametrize("damaged", [b"", b"sett", b"\xff"])
def test_a_damaged_look_is_named(folder, damaged):
    redescent.run(own := study([1, 2], at_most=6))
    (look := next(Path("results/looks").iterdir())).write_bytes(damaged)
    with pytest.raises(InputError, match=f"{look} is damaged"):
        redescent.run(own)


def test_baselines_and_refits_have_as_many_draws(folder):
    table = {"kind": "table", "file": "sklearn:diabetes", "target": "target"}
    redescent.run(study([1, 2, 3], at_most=10, data=table))
    redescent.run(study([1, 2, 3], at_most=10, analyses=["complexity"]) | {"results": "other"})
    for first, second in (
        ("results/studies/s/history.nc", "results/studies/s.baselines/history.nc"),
        ("other/studies/s/history.nc", "other/studies/s/shared_predictions.nc"),
    ):
        assert xr.load_dataset(first).sizes["draw"] == xr.load_dataset(second).sizes["draw"] == 10


@pytest.mark.parametrize(
    ("own", "message"),
    [
        (study([1], at_most=4), "`at_most` is less than"),
        (study([1], draws={"at_least": 8}), r"draws.at_most: is missing"),
        (study([1], at_most=10**7), "runs are more than the limit"),
        (study([1], analyses=["complexity"]), r"at most n \+ 1 = 21 draws"),
    ],
)
def test_the_limit_is_checked_before_any_training(folder, own, message):
    with pytest.raises(InputError, match=message):
        redescent.run(own)
    assert not folder.results.exists()
