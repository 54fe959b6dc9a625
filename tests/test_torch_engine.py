"""The torch engine against PyTorch's own loop, and on users' modules."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from test_engines import RUNS, assert_close, make_task
from torch import nn
from torch.optim import lr_scheduler

from redescent.config.networks import Mlp, Module, Skip
from redescent.config.training import Training
from redescent.engines.torch.ensemble import TorchEnsemble
from redescent.engines.torch.network import build
from redescent.errors import InputError
from redescent.plan.own_code import try_model

SKIP = Skip(kind="skip", hidden=[6, 7, 6])


class Fourier(nn.Module):
    def __init__(self):
        super().__init__()
        self.frequencies = torch.randn(4, 4)  # neither a parameter nor a buffer

    def forward(self, x):
        return torch.sin(x @ self.frequencies)


class RunningMean(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.zeros(4))

    def forward(self, x):
        if self.training:
            self.mean = 0.9 * self.mean + 0.1 * x.detach().mean(0)
        return x - self.mean


class Branching(nn.Module):
    def forward(self, x):
        return x if x.sum() > 0 else 2 * x


class Recurrent(nn.LSTM):
    def forward(self, x):
        return super().forward(x[None])[0][0]


MIDDLES = {
    "frozen": lambda: nn.Linear(4, 4).requires_grad_(False),
    "batch_norm": lambda: nn.BatchNorm1d(4),
    "fourier": Fourier,
    "running_mean": RunningMean,
    "cumulative_norm": lambda: nn.BatchNorm1d(4, momentum=None),
    "branching": Branching,
    "recurrent": lambda: Recurrent(4, 4),
    "dropout": nn.Dropout,
    "lazy": lambda: nn.LazyLinear(4),
    "mismatched": lambda: nn.Linear(5, 4),
}


def network(features, middle, outputs):
    first = nn.Linear(features, 4, bias=False)
    return nn.Sequential(first, MIDDLES[middle](), nn.ReLU(), nn.Linear(4, outputs))


def own(middle):
    return Module(kind="module", path=f"{__name__}:network", arguments={"middle": middle})


STACKED = ["frozen", "batch_norm", "fourier", "running_mean"]


@pytest.mark.parametrize("middle", [*STACKED, "cumulative_norm", "branching", "recurrent"])
def test_an_ensemble_of_own_modules_is_twenty_steps_of_each_alone(middle):
    task = make_task(Training(batch_size=10, shuffle="none", weight_decay=0.1), 200)
    ensemble = TorchEnsemble(own(middle), task, torch.float64)
    assert ensemble.stack.vectorised == (middle in STACKED)
    ensemble.train(1, 1)
    for run in RUNS:
        alone = build(own(middle), 3, task.init_keys[run]).double()
        if middle == "fourier":
            alone[1].frequencies = alone[1].frequencies.double()
        adam = torch.optim.Adam(alone.parameters(), weight_decay=0.1)
        sets = task.inputs["train"], task.targets, task.inputs["test"]
        x, y, test = (torch.tensor(values[run]).double() for values in sets)
        for inputs, targets in zip(x.split(10), y.split(10), strict=True):
            adam.zero_grad()
            nn.functional.mse_loss(alone(inputs)[:, 0], targets).backward()
            adam.step()
        expected = alone.eval()(test)[:, 0].detach().numpy()
        assert_close(ensemble.predict("test", RUNS)[run], expected, 1e-9)


def with_classes(task, classes):
    labels = np.digitize(task.targets, np.linspace(-1, 1, classes + 1)[1:-1])
    return replace(task, targets=np.eye(classes, dtype="f4")[labels])


SCHEDULERS = {
    "constant": lambda optimizer: lr_scheduler.ConstantLR(optimizer, 1),
    "cosine": lambda optimizer: lr_scheduler.CosineAnnealingLR(optimizer, 5),
    "inverse_sqrt": lambda optimizer: lr_scheduler.LambdaLR(optimizer, lambda e: (e + 1) ** -0.5),
    "steps": lambda optimizer: lr_scheduler.MultiStepLR(optimizer, [1, 3], 0.3),
}
OPTIMIZERS = {
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
    "sgd": lambda *tensors, **settings: torch.optim.SGD(*tensors, momentum=0.9, **settings),
}
ACTIVATIONS = {"relu": nn.ReLU(), "tanh": nn.Tanh(), "gelu": nn.GELU(), "linear": nn.Identity()}


@pytest.mark.parametrize("case", range(12))
def test_the_ensemble_is_pytorchs_own_loop_also_when_it_resumes(case):
    """The cases pair each optimiser with each schedule, and with each activation."""
    optimizer, schedule = [*OPTIMIZERS][case % 3], [*SCHEDULERS][case % 4]
    activation, bias = [*ACTIVATIONS][case // 3], case % 5 > 0
    loss, outputs = ("squared_error", "cross_entropy")[case // 2 % 2], 2 + case % 3
    rates = {"schedule": schedule, "milestones": [1, 3], "gamma": 0.3, "learning_rate": 0.03}
    steps = {"epochs": 5, "batch_size": 10, "shuffle": "none", "weight_decay": 0.1, "momentum": 0.9}
    training = Training(optimizer=optimizer, loss=loss, **rates, **steps)
    task = make_task(training, 40, outputs=outputs)
    model = Mlp(kind="mlp", width=6, activation=activation, bias=bias, init="pytorch")
    first, ensemble = (TorchEnsemble(model, task, torch.float64) for _ in range(2))
    start = [p[1].detach().clone() for p in first.parameters.values()]
    first.train(1, 2)
    ensemble.restore(first.state())
    last_loss = ensemble.train(3, 5)[1]

    layers = nn.Linear(3, 6, bias), ACTIVATIONS[activation], nn.Linear(6, outputs, bias)
    alone = nn.Sequential(*layers)
    for parameter, values in zip(alone.parameters(), start, strict=True):
        parameter.data = values
    plain = OPTIMIZERS[optimizer](alone.parameters(), lr=0.03, weight_decay=0.1)
    scheduler = SCHEDULERS[schedule](plain)
    sets = task.inputs["train"], task.targets, task.inputs["test"]
    x, y, test = (torch.tensor(values[1]).double() for values in sets)
    criterion = nn.MSELoss()
    if loss == "cross_entropy":
        criterion, y = nn.CrossEntropyLoss(), y.argmax(1)
    losses = []
    for _ in range(5):
        for inputs, targets in zip(x.split(10), y.split(10), strict=True):
            plain.zero_grad()
            losses.append(criterion(alone(inputs), targets))
            losses[-1].backward()
            plain.step()
        scheduler.step()
    assert last_loss == pytest.approx(sum(losses[-4:]).item() / 4, rel=1e-9)
    assert_close(ensemble.predict("test", RUNS)[1], alone(test).detach().numpy(), 1e-9)
    assert np.isnan(ensemble.inactive_share()).all() == (activation != "relu")


def test_large_logits_give_a_finite_loss():
    task = make_task(Training(loss="cross_entropy"), 20, outputs=3)
    ensemble = TorchEnsemble(Mlp(kind="mlp", hidden=[], init_std=1e6), task)
    logits = ensemble.predict("train", RUNS)
    margins = logits.max(2) - (logits * task.targets).sum(2)
    np.testing.assert_allclose(ensemble.train(1, 1), margins.mean(1), rtol=1e-5)
    assert np.isfinite(ensemble.weights()).all()


def test_a_module_is_told_its_outputs_if_it_asks_for_them():
    task = make_task(Training(loss="cross_entropy"), 20, outputs=3)
    assert try_model(own("batch_norm"), 5, 3)[-1].out_features == 3
    assert TorchEnsemble(own("batch_norm"), task).predict("test", RUNS).shape == (2, 77, 3)
    fixed = Module(kind="module", path="torch.nn:Linear", arguments={"out_features": 1})
    try_model(fixed, 5)
    with pytest.raises(InputError, match=r"3 numbers a row.* shape \(7, 1\).* named `outputs`"):
        try_model(fixed, 5, 3)


def test_in_float32_an_ensemble_is_close_to_its_runs_alone():
    task = make_task(Training(batch_size=10), 200)
    together = TorchEnsemble(SKIP, task)
    second = {"init_keys": task.init_keys[1:], "order_keys": task.order_keys[1:]}
    inputs = {name: x[1:] for name, x in task.inputs.items()}
    alone = TorchEnsemble(SKIP, replace(task, inputs=inputs, targets=task.targets[1:], **second))
    np.testing.assert_allclose(together.train(1, 1)[1:], alone.train(1, 1), rtol=1e-5)
    assert_close(together.predict("test", RUNS)[1:], alone.predict("test", RUNS[:1]), 1e-4)


def assert_dropout_is_random_and_a_resumed_run_repeats_it(name):
    task = replace(make_task(Training(learning_rate=1e-12), 40), device=name)
    unbroken, first, second = (TorchEnsemble(own("dropout"), task) for _ in range(3))
    losses = [unbroken.train(epoch, epoch) for epoch in range(1, 9)]
    assert np.abs(losses[6] - losses[7]).min() > 1e-4
    first.train(1, 6)
    second.restore(first.state())
    np.testing.assert_array_equal(second.train(7, 8), losses[7])


def test_dropout():
    assert_dropout_is_random_and_a_resumed_run_repeats_it("cpu")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (own("lazy"), "lazy layers"),
        (own("mismatched"), r"network fails on a batch of shape \(20, 3\)"),
        (Module(kind="module", path="torch.nn:Identity"), "no parameter to train"),
        (Module(kind="module", path="torch.nn:LayerNorm"), "one number a row"),
    ],
)
def test_a_module_that_cannot_train_says_why(model, message):
    with pytest.raises(InputError, match=message):
        TorchEnsemble(model, make_task(Training(), 20))
