"""Classes and several targets, from their rows to their verdicts."""

import random
import sys

import numpy as np
import pytest
import xarray as xr
from scipy.special import softmax
from sklearn import metrics
from studies import build

from benchmarks import simulations
from redescent import InputError
from redescent.analysis import descent, emc
from redescent.data import mnist
from redescent.data.classes import flipped

SIGNS = {"kind": "gaussian", "features": 4, "noise_sd": 0.5, "classes": 3}
NETWORK = {"net": {"kind": "mlp", "width": 8}}
LINEAR = {"linear": {"kind": "least_squares"}}
OWN = """
import numpy as np

def two(x):
    return np.stack([x[:, 0], 1000 * x[:, 1]], 1)

def blobs(random, rows, apart=3.0):
    labels = random.integers(2, size=rows)
    return random.normal(size=(rows, 2)) + apart * labels[:, None], labels

def no_pair(random, rows):
    return np.zeros((rows, 2))
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    (tmp_path / "made_up.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("made_up", None)


def test_classes_are_the_noisy_target_cut_at_its_quantiles(tmp_path):
    sizes = {"sample_sizes": [6000], "models": LINEAR}
    cut = build(tmp_path / "a", "data/s.nc", SIGNS, **sizes)
    whole = build(tmp_path / "b", "data/s.nc", SIGNS | {"classes": None}, **sizes)
    thirds = np.sqrt(1.25) * 0.430727 * np.array([-1, 1])  # of a normal with variance 1 + 0.5²
    np.testing.assert_allclose(cut.attrs["cuts"], thirds, atol=0.005)
    assert (cut["train_y"] == np.searchsorted(cut.attrs["cuts"], whole["train_y"])).all()
    own_class = np.eye(3)[cut["train_y"]]
    likely = cut["train_f"].values > 0.5
    assert own_class[likely].mean() == pytest.approx(
        cut["train_f"].values[likely].mean(), abs=0.015
    )


def test_flips_change_training_labels_only(tmp_path):
    sizes = {"sample_sizes": [6000], "models": LINEAR}
    clean = build(tmp_path / "a", "data/s.nc", SIGNS, **sizes)
    noisy = build(tmp_path / "b", "data/s.nc", SIGNS | {"label_flips": 0.3}, **sizes)
    assert (clean["train_y"] != noisy["train_y"]).mean() == pytest.approx(0.3 * 2 / 3, abs=0.012)
    for name in "train_x", "test_y", "common_y", "test_f":
        xr.testing.assert_equal(clean[name], noisy[name])
    labels = np.arange(100) % 3
    many, few = (flipped(labels[:n], 0.5, 3, np.random.default_rng(0)) for n in (100, 40))
    assert (many[:40] == few).all()


@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
def test_recorded_errors_are_scikit_learns(tmp_path, loss):
    settings = {"data": SIGNS, "models": NETWORK, "training": {"epochs": 40, "loss": loss}}
    settings["training"]["learning_rate"] = 0.03
    settings |= {"sample_sizes": [200], "test_size": 400}
    first = {"model": 0, "n": 0, "draw": 1, "init": 0}
    history = build(tmp_path, **settings).isel(first | {"epoch": -1})
    kept = build(tmp_path, "predictions", **settings).isel(first | {"snapshot": -1})
    scores, labels = kept["train_prediction"].values, kept["train_y"].values.argmax(1)
    wrong = 1 - metrics.accuracy_score(labels, scores.argmax(1))
    assert history["train_error_rate"] == pytest.approx(wrong)
    squared = metrics.mean_squared_error(np.eye(3)[labels], scores)
    assert history["train_mse"] == pytest.approx(squared, rel=1e-5)
    shares = softmax(np.log(scores.astype(float).clip(1e-7, 1)), 1)
    assert history["train_cross_entropy"] == pytest.approx(metrics.log_loss(labels, shares), 1e-4)
    assert history.attrs["classes"] == 3
    assert history["test_error_rate"] < 0.45  # guessing gives 2/3


def test_a_regression_is_judged_by_the_class_that_it_predicts(tmp_path):
    data = SIGNS | {"classes": 2, "train_on": "number"}
    sizes = {"models": LINEAR, "sample_sizes": [2000], "test_size": 20000}
    history = build(tmp_path, data=data, **sizes)
    assert history["test_mse"].mean() == pytest.approx(0.25, rel=0.03)
    # Two normals of correlation ρ differ in sign with probability arccos(ρ) / π.
    bayes = np.arccos(1 / np.sqrt(1.25)) / np.pi
    assert history["test_error_rate"].mean() == pytest.approx(bayes, abs=0.006)


def test_several_targets_are_scored_in_their_own_units(own):
    data = {"kind": "function", "path": "made_up:two", "features": 2, "outputs": 2, "noise_sd": 3}
    history = build(own / "r", data=data, models=LINEAR, sample_sizes=[500], test_size=4000)
    assert history["test_mse"].mean() == pytest.approx(9, rel=0.04)


def test_a_sampler_gives_inputs_and_labels_together(own):
    data = {"kind": "sampler", "path": "made_up:blobs", "features": 2, "classes": 2}
    history = build(own / "r", data=data, models=LINEAR, sample_sizes=[700], test_size=5000)
    assert history["test_error_rate"].mean() == pytest.approx(0.0169, abs=0.004)  # Φ(−3/√2)


@pytest.mark.parametrize(
    ("data", "study", "message"),
    [
        ({"path": "made_up:no_pair"}, {}, "must return a pair"),
        ({"features": 3}, {}, r"inputs of shape \(500, 3\)"),
        ({"classes": None, "label_flips": 0.1}, {}, "`label_flips` needs `classes`"),
        ({"classes": None}, {"training": {"loss": "cross_entropy"}}, "needs classes"),
        ({"classes": None}, {"analyses": ["loss_descent"]}, "`loss_descent` needs classes"),
        ({}, {"analyses": ["bounded_descent"]}, "needs a numeric target"),
    ],
)
def test_what_does_not_apply_is_refused_before_training(own, data, study, message):
    data = {"kind": "sampler", "path": "made_up:blobs", "features": 2, "classes": 2} | data
    with pytest.raises(InputError, match=message):
        build(own / "r", data=data, models=NETWORK, **study)
    assert not (own / "r" / "runs").exists()


def test_mnist1d_leaves_the_global_generators_alone():
    before = random.getstate(), np.random.get_state()[1].copy()  # noqa: NPY002
    (x, y), (again, _), (other, _) = (
        mnist.signals(np.random.default_rng(s), 50) for s in (1, 1, 2)
    )
    assert (x.shape, np.bincount(y).tolist()) == ((50, 40), [5] * 10)
    assert (x == again).all()
    assert (x != other).any()
    assert random.getstate() == before[0]
    assert (np.random.get_state()[1] == before[1]).all()  # noqa: NPY002


def test_classes_get_a_verdict_on_the_error_rate_and_on_the_loss(tmp_path):
    models = {"features": {"kind": "random_features", "features": [4, 12, 40, 400]}}
    settings = {"models": models, "sample_sizes": [40], "test_size": 300, "draws": 12}
    settings |= {"data": SIGNS, "analyses": ["descent"]}
    for name, measure in {"descent": "test_error_rate", "loss_descent": "test_mse"}.items():
        (row,) = descent.table(build(tmp_path, name, **settings)).to_dict("records")
        assert (row["measure"], row["answer"], row["peak"]) == (measure, "peak", 40)
        assert row["interpolated"] == "interpolated"


def test_emc_of_classes_is_where_the_training_error_rate_passes_epsilon():
    n = np.array([50, 100, 110, 120, 200])
    rate = np.maximum(n - 100, 0) / n  # as if 100 rows were learnt by heart and the rest missed
    rates = np.broadcast_to(rate[:, None, None, None], (1, 5, 6, 1, 1))
    history = simulations.history(n=n, train_error_rate=rates).assign_attrs(classes=2)
    assert emc.analyse(history)["emc"].sel(statistic="estimate").item() == 111
