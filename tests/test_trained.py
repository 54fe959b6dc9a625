"""A finished run, handed back as a model, makes the errors that were recorded for it."""

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr

import redescent
from redescent import InputError
from redescent.data.table.population import Use

NETWORK = {"m": {"kind": "skip", "hidden": [6, 7, 6]}}
RIDGE = {"m": {"kind": "ridge", "penalty": 1.0}}


def houses(rows, seed):
    random = np.random.default_rng(seed)
    area, kind = random.normal(1e6, 20, rows), random.choice(["flat", "villa", "hut"], rows)
    price = np.exp((area - 1e6) / 20 + (kind == "villa") + 0.1 * random.normal(size=rows))
    age = np.where(random.random(rows) < 0.2, np.nan, random.random(rows))
    return pd.DataFrame({"area": area, "kind": kind, "age": age, "price": price})


def on_a_test_file(folder, target, models, **settings):
    """Every draw then has the same test rows."""
    (new := houses(30, 1)).to_csv(folder / "new.csv", index=False)
    settings |= {"test_file": str(folder / "new.csv"), "results": folder, "analyses": []}
    settings |= {"sample_sizes": 40, "draws": 3, "training": {"epochs": 20}}
    results = redescent.study(houses(60, 0), target, models=models, **settings)
    (prepared,) = (folder / "prepared").glob("*.nc")
    tested = xr.load_dataset(prepared)["use"].values[-len(new) :] == Use.TEST
    return new[tested], results, results["history"].isel(epoch=-1, draw=2).squeeze()


@pytest.mark.parametrize(
    ("models", "settings"),
    [(NETWORK, {}), (NETWORK, {"keep": []}), (NETWORK, {"engine": "torch"}), (RIDGE, {})],
)
def test_predictions_are_in_the_targets_own_unit(tmp_path, models, settings):
    new, results, recorded = on_a_test_file(tmp_path, "price", models, transform="log", **settings)
    model = results.trained(draw=2)
    predicted = model.predict(new[["kind", "age", "area"]].assign(kind=new["kind"].str.upper()))
    error = np.mean(np.log(predicted / new["price"]) ** 2)
    assert error == pytest.approx(recorded["test_mse"].item(), rel=1e-5)
    if models is NETWORK:
        by_module = model(torch.tensor(model.encode(new)))
        np.testing.assert_allclose(by_module.detach(), predicted, rtol=1e-6)


def test_a_width_comes_back_from_a_sweep_that_was_fitted_at_once(tmp_path):
    models = {"m": {"kind": "random_features", "features": [3, 10, 90]}}
    new, results, recorded = on_a_test_file(tmp_path, "price", models)
    error = np.mean((results.trained("m[10]", draw=2).predict(new) - new["price"]) ** 2)
    assert error == pytest.approx(recorded["test_mse"].sel(model="m[10]").item(), rel=1e-5)


def test_a_classifier_names_its_classes(tmp_path):
    new, results, recorded = on_a_test_file(tmp_path, "kind", NETWORK, task="classification")
    model = results.trained(draw=2)
    assert np.mean(model.predict(new) != new["kind"]) == pytest.approx(
        recorded["test_error_rate"].item()
    )
    own = model.predict_proba(new)[np.equal.outer(new["kind"].to_numpy(str), model.classes_)]
    assert -np.log(own).mean() == pytest.approx(recorded["test_cross_entropy"].item(), rel=1e-5)


@pytest.mark.parametrize("labels", [[0, 1, 10], [False, True], [0.5, 2.0], ["007", "12"]])
def test_classes_come_back_as_they_were_given(tmp_path, labels):
    kind = np.arange(90) % len(labels)
    x = np.eye(3)[kind] + np.random.default_rng(0).normal(0, 0.01, (90, 3))
    settings = {"task": "classification", "sample_sizes": 50, "draws": 1, "analyses": []}
    y = np.array(labels)[kind]
    model = redescent.study(x, y, models=RIDGE, results=tmp_path, **settings).trained()
    assert (model.predict(x) == y).all()


def test_a_run_that_two_labelled_models_share_is_found_under_both(tmp_path):
    models = {name: RIDGE["m"] | {"label": name.upper()} for name in "ab"}
    new, results, _ = on_a_test_file(tmp_path, "price", models)
    assert (results.trained("a").predict(new) == results.trained("b").predict(new)).all()


def test_a_mistake_is_named(tmp_path):
    new, results, _ = on_a_test_file(tmp_path, "price", RIDGE)
    for call, message in [
        (lambda: results.trained("n"), "choose from m"),
        (lambda: results.trained(draw=3), "from 0 to 2"),
        (lambda: results.trained().predict(new.drop(columns="age")), "no column 'age'"),
        (lambda: results.trained().predict(new.assign(kind="tent")), "'tent' is not among"),
        (lambda: results.trained().predict(np.zeros((2, 5))), r"shape \(rows, 3\)"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
