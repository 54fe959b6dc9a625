"""The notebook API, baselines, and the user's own code."""

import html
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from folders import Folder
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor
from torch import nn

import redescent
from redescent import InputError
from redescent.api import frames
from redescent.config.config import ROOT

SMALL = {"sample_sizes": [20], "draws": 5, "analyses": []}
LINEAR = {"linear": {"kind": "least_squares"}}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mine", None)


def test_the_examples_run_and_find_the_peak_at_n():
    names = {}
    exec("".join(blocks("docs/api.md", "python")), names)
    results = names["results"]
    assert results["descent"]["peak"].item() == 50
    assert redescent.verdict(names["curves"])["peak"].item() == 50
    assert re.match(r"Peak at \D*50\b", results.findings[0])

    shown = results._repr_html_()
    assert shown.index(html.escape(results.findings[0])) < shown.index(
        "data:image/png;base64,iVBOR"
    )

    rows = redescent.table(results["baselines"]).set_index(["model", "against"])
    error = np.log(results["history"]["test_mse"]).mean(("n", "draw", "init", "epoch")).values
    second = rows.loc["features", "first minimum"]
    assert second["ratio"] == pytest.approx(np.exp(error[4:].min() - error[:3].min()), rel=1e-5)
    assert rows.loc["features[50]", "mean"]["outcome"] == "worse"
    assert rows.loc["features[500]", "mean"]["outcome"] == "better"


def test_arrays_a_frame_and_a_file_give_the_same_numbers():
    x = np.random.default_rng(0).integers(100, size=(80, 3)) / 8
    frame = pd.DataFrame(x, columns=["a", "b", "y"])
    frame.to_csv("t.csv", index=False)
    inputs = (x[:, :2], x[:, 2]), (frame, "y"), ("t.csv", "y")
    first, *others = (redescent.study(*data, models=LINEAR, **SMALL) for data in inputs)
    for other in others:
        xr.testing.assert_equal(first["history"], other["history"])
        xr.testing.assert_equal(first["baselines"], other["baselines"])

    frame.assign(y=1000 * frame["y"]).to_csv("t.csv", index=False)
    edited = redescent.study("t.csv", "y", models=LINEAR, **SMALL)["history"]
    np.testing.assert_allclose(edited["test_mse"], 1e6 * first["history"]["test_mse"], rtol=1e-5)


def test_own_code_trains_and_only_an_edit_retrains():
    (code,) = blocks("docs/tutorial.md", "python")
    config = yaml.safe_load(*blocks("docs/tutorial.md", "yaml")) | {"run": ["waves"]}
    del config["studies"]["trees"]

    def errors(source):
        Path("mine.py").write_text(source)
        history = redescent.run(config)["waves"]["history"]
        return history, len(list(Path("results/runs").glob("*.nc")))

    first, blocks_trained = errors(code)
    assert first["n_parameters"].values.tolist() == [9, 33, 129]
    assert errors(code + "# a comment\n")[1] == blocks_trained
    for old, new in ("Tanh", "Softplus"), ("np.sin", "2 * np.sin"):
        assert (errors(code.replace(old, new))[0]["test_mse"] != first["test_mse"]).all()


def noise(scale):
    data = {"kind": "function", "path": lambda x: scale * x[:, 0], "features": 1, "snr": 1}
    return redescent.study(data, models=LINEAR, **SMALL)["history"].attrs["noise_sd"]


def test_a_notebook_function_is_never_stale():
    assert noise(3) > 2 * noise(1)


def test_a_notebook_function_gives_the_same_draws_each_time():
    assert noise(1) == noise(1)


@pytest.mark.parametrize(
    ("kind", "path", "message"),
    [
        ("module", lambda d: nn.Linear(d, 2), "one number a row"),
        ("module", lambda d: nn.Linear(d + 1, 1), "called on a tensor"),
        ("module", lambda d: 3, "not an nn.Module"),
        ("module", lambda: nn.Linear(1, 1), "TypeError"),
        ("sklearn", dict, "not a scikit-learn estimator"),
        ("sklearn", lambda: DecisionTreeRegressor(max_depth=-1), "max_depth"),
        ("sklearn", "absent:Model", "cannot import"),
        ("function", lambda x: x, "one finite number"),
        ("function", lambda x: x[:, 9], "IndexError"),
    ],
)
def test_bad_code_is_refused_before_training(kind, path, message):
    own = {"kind": kind, "path": path}
    data, models = "bumps", {"own": own}
    if kind == "function":
        data, models = own | {"features": 2, "snr": 1}, LINEAR
    with pytest.raises(InputError, match=message):
        redescent.study(data, models=models, **SMALL)
    assert not Path("results/runs").exists()


def test_a_sample_that_the_table_cannot_supply_is_refused():
    with pytest.raises(InputError, match="at most"):
        redescent.study(np.sin(np.arange(25)), np.arange(25.0) % 7, models=LINEAR, **SMALL)


def test_emc_of_tidy_curves_and_their_faults():
    grid = pd.MultiIndex.from_product([[10, 20, 40, 80], range(6), [1, 2]])
    curves = grid.to_frame(index=False, name=["n", "draw", "epoch"]).sample(frac=1, random_state=0)
    curves["train_mse"] = np.where(curves["n"] <= 20 * curves["epoch"], 0.01, 1.0)
    result = redescent.emc(curves, noise_sd=1)
    assert redescent.table(result)["emc"].tolist() == [20, 41]  # between the sizes tried
    assert redescent.plot(result).axes
    for faulty, message in [
        (curves.drop(columns="draw"), "`draw`"),
        (curves.drop(columns="epoch"), "two rows"),
        (curves.assign(train_mse=-1), "negative"),
        (curves, "noise_sd"),
    ]:
        with pytest.raises(InputError, match=message):
            redescent.emc(faulty)


def test_an_edit_to_code_in_another_folder_is_seen(tmp_path, monkeypatch):
    (folder := tmp_path / "elsewhere").mkdir()
    monkeypatch.syspath_prepend(folder)
    data, found = {"kind": "function", "path": "far:f", "features": 1, "snr": 1}, []
    for scale in 1, 100:
        (folder / "far.py").write_text(f"def f(x):\n    return {scale} * x[:, 0]\n")
        __import__("far")
        found.append(redescent.study(data, models=LINEAR, **SMALL)["history"].attrs["noise_sd"])
    assert found[1] == pytest.approx(100 * found[0])


SCRIPT = """
import os, redescent
from sklearn.linear_model import Ridge

class Mine(Ridge):
    def fit(self, x, y):
        print("in a worker:", os.getpid() != MAIN)
        return super().fit(x, y)

MAIN = os.getpid()
print("the script starts")
models = {"mine": {"kind": "sklearn", "path": Mine}, "line": {"kind": "least_squares"}}
one, two = (
    redescent.study("gaussian", models=models, sample_sizes=[20, 30], draws=2, analyses=[],
                    results=str(cores), cores=cores)["history"]
    for cores in (1, 2)
)
assert one.equals(two)
"""


def test_more_cores_give_the_same_numbers_in_a_script_without_a_main_guard(tmp_path):
    Path("script.py").write_text(SCRIPT)
    done = Folder(tmp_path).python("script.py")
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("the script starts") == 1
    assert "in a worker: True" in done.stdout


X, Y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 3


@pytest.mark.parametrize(
    ("target", "classes"),
    [(np.array(["a", "b", "c"])[Y], 3), (pd.Categorical(Y), 3), (Y > 0, 2), (Y.astype(str), None)],
)
def test_text_categories_and_truth_values_are_classes(target, classes):
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(y=target)
    for data in (X, target), (frame, "y"), (frame, -1):
        assert frames.holds_classes(*frames.as_frame(*data)) == bool(classes)
    if classes == 2:
        assert redescent.study(X, target, models=LINEAR, **SMALL)["history"].classes == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"epochs": 2}, "^`epochs` belongs to `training`: write training={'epochs': 2}$"),
        ({"margin": 2}, "descent={'margin': 2}"),
        ({"width": 8}, "'kind': 'mlp', 'width': 8"),
        ({"snr": 2}, "belongs to data"),
        ({"drawz": 2}, "did you mean `draws`"),
        ({"draws": "many"}, "^draws: should be"),
        ({"training": 5}, "^training: should be"),
        ({"results": 5}, "^results: should be"),
        ({"cores": 0}, "`cores` should be"),
        ({"models": {"kind": "mlp"}}, "needs a name for each"),
        ({"models": [{"kind": "mlp"}]}, "Write it as in"),
        ({"models": {"tree": DecisionTreeRegressor()}}, "not the model itself.*'sklearn'"),
        ({"models": nn.Sequential()}, "not the model itself.*'module'"),
        ({"data": None}, "not NoneType"),
        ({"data": sparse.csr_array(X)}, "toarray"),
        ({"data": {"a": [1, 2]}}, "give a DataFrame"),
        ({"data": "t.csv", "target": None}, "give a `target`"),
    ],
)
def test_a_mistaken_call_is_told_its_mistake(changes, message):
    with pytest.raises(InputError, match=message):
        redescent.study(**{"data": X, "target": Y, "models": LINEAR} | SMALL | changes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: redescent.verdict(log, margins=2), "did you mean `margin`"),
        (lambda log: redescent.verdict(log, level="high"), "level: should be a valid number"),
        (lambda log: redescent.verdict(X), "not ndarray"),
        (redescent.table, "one analysis"),
    ],
)
def test_a_mistaken_call_on_curves_is_told_its_mistake(call, message):
    with pytest.raises(InputError, match=message):
        call({"val_loss": [3, 2, 1]})
