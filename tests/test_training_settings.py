"""Schedules and initial weights against PyTorch's, and settings that would be ignored."""

import numpy as np
import pytest
import torch
from scipy import stats
from studies import DATA
from torch.optim import lr_scheduler

from redescent.config.config import load
from redescent.config.expand import grid_study, variants
from redescent.config.networks import Mlp
from redescent.config.training import Training
from redescent.errors import InputError
from redescent.models import networks
from redescent.plan.planner import make_plan


def trainings(model=(), parent=(), **study):
    base = {"data": "d", "models": ["m"], "sample_sizes": [20], "training": dict(parent)}
    studies = {"base": base, "s": {"extends": "base"} | study}
    models = {"m": {"kind": "mlp", "hidden": [4]} | dict(model)}
    config = load({"data": {"d": DATA}, "models": models, "studies": studies})
    return [v.grid.training for v in variants(config, "s", grid_study(config, "s", "s"))]


@pytest.mark.parametrize(
    ("settings", "scheduler"),
    [
        ({}, lambda o: lr_scheduler.ConstantLR(o, 1)),
        ({"schedule": "cosine"}, lambda o: lr_scheduler.CosineAnnealingLR(o, 30)),
        (
            {"schedule": "inverse_sqrt"},
            lambda o: lr_scheduler.LambdaLR(o, lambda e: (e + 1) ** -0.5),
        ),
        (
            {"schedule": "steps", "milestones": [20, 1, 7], "gamma": 0.3},
            lambda o: lr_scheduler.MultiStepLR(o, [1, 7, 20], 0.3),
        ),
    ],
)
def test_rates_are_those_of_pytorchs_schedulers(settings, scheduler):
    optimizer = torch.optim.SGD([torch.zeros(1)], 0.2)
    schedule, expected = scheduler(optimizer), []
    for _ in range(30):
        expected += schedule.get_last_lr()
        optimizer.step()
        schedule.step()
    training = Training(epochs=30, learning_rate=0.2, **settings)
    np.testing.assert_allclose([*training.rates(1, 7), *training.rates(8, 30)], expected)


def test_init_pytorch_has_the_distribution_of_nn_linear():
    model = Mlp(kind="mlp", hidden=[900], init="pytorch")
    ours = networks.initial_parameters(networks.layers(model, 7, 500), model, 0)
    torch.manual_seed(0)
    for i, layer in enumerate([torch.nn.Linear(7, 900), torch.nn.Linear(900, 500)]):
        for name, theirs in layer.state_dict().items():
            samples = ours[f"{i}.linear.{name}"].ravel()[:5000], theirs.ravel()[:5000]
            assert stats.ks_2samp(*samples).pvalue > 0.001


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"training": {"momentum": 0.9}}, "s.training: momentum belongs to `optimizer: sgd`"),
        ({"training": {"optimizer": "adamw", "momentum": 0.9}}, "momentum belongs"),
        ({"training": {"optimizer": "sgd", "betas": [0.5, 0.5]}}, "betas belongs"),
        ({"training": {"milestones": [5]}}, "milestones belongs"),
        ({"training": {"schedule": "cosine", "gamma": 0.5}}, "gamma belongs"),
        ({"training": {"schedule": "steps"}}, "needs `milestones`"),
        ({"training": {"schedule": "steps", "milestones": 9, "epochs": 9}}, "needs `milestones`"),
        ({"sweep": {"training.momentum": [0, 0.9]}}, "momentum belongs"),
        ({"model": {"init": "pytorch", "init_std": 1}}, "only one of"),
        ({"model": {"init_scale": 2, "init_std": 1}}, "only one of"),
        ({"model": {"init_scale": 0}}, "never leave zero"),
        ({"model": {"hidden": [], "activation": "tanh"}}, "needs a hidden layer"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        trainings(**settings)


def test_settings_stay_with_their_optimiser_through_extends_and_sweeps():
    (sgd,) = trainings(parent={"betas": [0.5, 0.5]}, training={"optimizer": "sgd"})
    assert sgd == Training(optimizer="sgd", loss="squared_error")
    (heavy,) = trainings(parent={"optimizer": "sgd"}, training={"momentum": 0.9})
    both = trainings(training={"momentum": 0.9}, sweep={"training.optimizer": ["adam", "sgd"]})
    assert both == [Training(loss="squared_error"), heavy]


def planned_engines(model, training, classes=None):
    data = {"d": DATA | ({"classes": classes} if classes else {})}
    study = {"data": "d", "models": ["m"], "sample_sizes": [20], "draws": 2, "training": training}
    plan = make_plan({"data": data, "models": {"m": model}, "studies": {"s": study}, "run": ["s"]})
    steps = plan.needed(["studies/s/history.nc"]).values()
    return {step.settings["engine"].split(":")[1] for step in steps if "engine" in step.settings}


def test_the_gradient_penalty_needs_one_target_and_is_fused_without_batch_norm():
    model, training = {"kind": "mlp", "width": 3}, {"gradient_penalty": 0.1}
    assert planned_engines(model, training) == {"FusedEnsemble"}
    assert planned_engines(model | {"batch_norm": True}, training) == {"TorchEnsemble"}
    with pytest.raises(InputError, match="needs one numeric target"):
        planned_engines(model, training, classes=3)


@pytest.mark.parametrize("training", [{"optimizer": "adamw"}, {"schedule": "cosine"}])
def test_gradient_descent_refuses_what_its_closed_form_lacks(training):
    with pytest.raises(InputError, match="its closed form"):
        planned_engines({"kind": "gradient_descent"}, training)
