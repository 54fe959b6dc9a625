"""Absurd models, sweeps of any values, and what a study costs."""

import re
from typing import Literal, get_args

import numpy as np
import pytest
import xarray as xr
from studies import DATA, build

from redescent.config import models
from redescent.config.block import Block
from redescent.config.config import load
from redescent.config.expand import variants
from redescent.errors import InputError
from redescent.plan.cost import run_cost

NET = {"kind": "mlp", "width": 4}


def spelled_out(model, **study):
    study |= {"data": "d", "models": ["m"], "sample_sizes": [20]}
    config = load({"data": {"d": DATA}, "models": {"m": model}, "studies": {"s": study}})
    return variants(config, "s", config.studies["s"])


@pytest.mark.parametrize(
    ("model", "training"),
    [
        (NET | {"depth": 1e9}, {}),
        (NET | {"width": 10**400}, {}),
        (NET | {"width": 1e12, "depth": 1000}, {}),
        (NET, {"epochs": 1e20}),
        (NET, {"epochs": 1e15}),
        (NET, {"patience": 10**30}),
        (NET, {"learning_rate": 1e300}),
        ({"kind": "gradient_descent"}, {"epochs": 10**20}),
        ({"kind": "polynomial", "degree": 1000}, {}),
        ({"kind": "polynomial", "degree": 100_000}, {}),
        ({"kind": "forest", "leaves": 3e9}, {}),
        ({"kind": "random_features", "features": 1e12}, {}),
    ],
)
def test_an_absurd_number_is_refused_in_a_line(tmp_path, model, training):
    with pytest.raises(InputError) as refusal:
        build(tmp_path, models={"m": model}, training=training, data=DATA | {"features": 500})
    assert len(str(refusal.value)) < 250


def test_the_disk_estimate_is_near_what_is_written_before_compression(tmp_path):
    settings = {"models": {"m": NET}, "draws": 32, "training": {"epochs": 400}}
    for name in "history", "predictions":
        build(tmp_path, name, **settings)
    # Simulated rows are not a run's cost: the planner counts them apart.
    files = [*tmp_path.glob("runs/*.nc"), *tmp_path.glob("studies/*/*.nc")]
    written = sum(file.stat().st_size for file in files) / 1e6
    cell = {"seed": 0, "n": 21, "test_size": 40, "draws": (0, 1), "inits": (0, 1)}
    block = Block(data=DATA, model=NET, training=settings["training"], **cell)
    unpacked = sum(xr.load_dataset(file).nbytes for file in files) / 1e6
    cost = run_cost(block, 4, "fused")
    estimate = 32 * (cost.disk_megabytes + cost.state_megabytes)
    assert written < estimate == pytest.approx(unpacked, rel=0.2)


@pytest.mark.parametrize(
    "sweep",
    [
        {"model.hidden": [[], [4], [4, 4], [44]]},
        {"training.betas": [[0.9, 0.99], [0.9, 0.999]]},
        {"model.init_std": [None, 0.1]},
        {"caption": ["a b", "a/b", "../a b", "{a}", "", "é ?", "x" * 300, "x" * 301]},
    ],
)
def test_any_swept_values_get_safe_and_distinct_folders(sweep):
    names = [one.name for one in spelled_out({"kind": "mlp", "hidden": [2]}, sweep=sweep)]
    assert len(set(names)) == len(*sweep.values())
    assert all(re.fullmatch(r"s\.\w[\w.-]{0,59}", name) for name in names)


def test_numbers_and_names_are_their_own_folders():
    rates = spelled_out(NET, sweep={"training.learning_rate": [1e-5, 0.1, 1]})
    assert [one.name for one in rates] == ["s.1e-05", "s.0.1", "s.1"]
    assert spelled_out(NET, sweep={"training.optimizer": ["sgd"]})[0].name == "s.sgd"


OWN_MODULE = {"path": "torch.nn:Linear", "arguments": {"out_features": 1}}
EXAMPLES = {
    "mlp": {"width": 3},
    "skip": {"width": 3},
    "module": OWN_MODULE,
    "lasso": {"penalty": 0.1},
    "polynomial": {"degree": 2},
    "random_features": {"features": 9},
    "forest": {"leaves": 9},
    "sklearn": {"path": "sklearn.tree:ExtraTreeRegressor"},
}
KINDS = get_args(get_args(models.Model)[0])


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_a_history_that_bears_out_its_traits(tmp_path, kind):
    (name,) = get_args(kind.model_fields["kind"].annotation)
    model = {"kind": name} | EXAMPLES.get(name, {})
    data = DATA if "regression" in kind.tasks else DATA | {"classes": 2}
    history = build(tmp_path, data=data, models={"m": model}, inits=2)
    errors = history["test_mse"]
    assert history["kind"].item() == name
    assert np.isfinite(errors).all()
    assert kind.trained == ("batch_loss" in history)
    assert kind.reads_training == (history.sizes["epoch"] > 1)
    assert kind.deterministic == (errors.sel(init=0) == errors.sel(init=1)).all()
    if kind.knows_df:
        assert np.isfinite(history["degrees_of_freedom"]).all()


def test_a_kind_that_forgets_a_trait_fails_to_load():
    with pytest.raises(TypeError, match="must declare fitted_by"):

        class Forgetful(models.Linear):
            kind: Literal["forgetful"]


def test_a_history_says_what_each_model_sweeps(tmp_path):
    swept = {"p": {"kind": "polynomial", "degree": [1, 2]}, "line": {"kind": "least_squares"}}
    history = build(tmp_path, models=swept)
    assert history["family"].values.tolist() == ["p", "p", "models"]
    assert history["size"].values.tolist() == [1, 2, 5]
    assert history["size_label"].values.tolist() == ["Degree", "Degree", "Parameters"]


KERNEL = {"kind": "sklearn", "path": "sklearn.kernel_ridge:KernelRidge", "size_argument": "gamma"}
RANDOM = {"kind": "random_features", "features": 9}


@pytest.mark.parametrize(
    ("model", "key", "values", "label"),
    [
        (NET, "depth", [1, 2, 4], "Depth"),
        ({"kind": "ridge"}, "penalty", [0.01, 1, 10], "Penalty"),
        ({"kind": "lasso", "features": 3}, "penalty", [0.01, 0.1], "Penalty"),
        (RANDOM, "ridge", [0, 0.5], "Ridge"),
        (RANDOM, "scale", [0.5, 2], "Scale"),
        ({"kind": "polynomial", "degree": 2}, "lasso", [1e-05, 0.5], "Lasso"),
        (KERNEL | {"arguments": {"kernel": "rbf"}}, "sizes", [0.1, 1, 10], "Gamma"),
    ],
)
def test_a_sweep_runs_along_any_setting_and_shares_its_runs(tmp_path, model, key, values, label):
    history = build(tmp_path, models={"m": model | {key: values[::-1]}})
    assert history["model"].values.tolist() == [f"m[{value}]" for value in values]
    assert history["size"].values.tolist() == values
    assert set(history["size_label"].values) == {label}
    assert len(np.unique(history["test_mse"].isel(draw=0, epoch=-1))) == len(values)
    blocks = set(tmp_path.glob("runs/*.nc"))
    build(tmp_path, models={"alone": model | {key: values[-1]}})
    assert set(tmp_path.glob("runs/*.nc")) == blocks


def test_a_sweep_of_random_features_is_fitted_at_once_and_as_each_would_be_alone(tmp_path):
    layer, widths = RANDOM | {"ridge": 0.01}, [3, 20, 50]
    study = {"data": DATA | {"classes": 3}, "sample_sizes": [12, 21], "keep": ["predictions"]}
    first, last = {"mean": {"kind": "mean"}}, {"line": {"kind": "least_squares"}}
    sweep = first | {"m": layer | {"features": widths}} | last
    alone = first | {f"m{width}": layer | {"features": width} for width in widths} | last
    for name in "history", "predictions":
        ours = build(tmp_path / "sweep", name, models=sweep, **study)
        expected = build(tmp_path / "alone", name, models=alone, **study)
        assert ours.keys() == expected.keys()
        for variable in *expected, "n_parameters":
            np.testing.assert_allclose(ours[variable], expected[variable], atol=1e-9)
    assert len([*tmp_path.glob("sweep/runs/random_features*.nc")]) == 2


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (NET | {"width": [2, 4], "depth": [1, 2]}, "`width` and `depth` both list"),
        (RANDOM | {"ridge": [0, 1], "lasso": 1}, "not both"),
        ({"kind": "skip", "width": 4, "depth": [1, 2]}, "odd number"),
        ({"kind": "mlp", "hidden": [4], "depth": [1, 2]}, "either `hidden`"),
        ({"kind": "ridge", "penalty": [1, 1.0]}, "each of them once"),
        ({"kind": "ridge", "penalty": [1, -1]}, "penalty: should be greater than 0"),
    ],
)
def test_a_sweep_with_a_fault_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        spelled_out(model)


@pytest.mark.parametrize(
    ("sizes", "passed"), [([0.5, 1.0], "[0.5, 1.0]"), ([1.0, "1e3"], "[1, 1000]")]
)
def test_shares_stay_real_and_counts_whole(sizes, passed):
    grid = spelled_out(KERNEL | {"sizes": sizes})[0].grid
    stored = grid.model_validate_json(grid.model_dump_json())
    assert str([model.keywords["gamma"] for model in stored.models.values()]) == passed
