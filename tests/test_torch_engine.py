"""The torch engine on users' modules, and its GPU path as far as this machine can follow it."""

import gc
import weakref
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from test_engines import RUNS, assert_close, make_task
from torch import nn
from torch.optim import lr_scheduler
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from redescent.config.networks import Mlp, Module, Skip
from redescent.config.training import Training
from redescent.engines.torch import device
from redescent.engines.torch.ensemble import TorchEnsemble
from redescent.engines.torch.network import build
from redescent.errors import InputError
from redescent.plan.own_code import try_model

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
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
    task = make_task(Training(optimizer=optimizer, loss=loss, **rates, **steps), 40)
    task = with_classes(task, outputs)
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
    task = with_classes(make_task(Training(loss="cross_entropy"), 20), 3)
    ensemble = TorchEnsemble(Mlp(kind="mlp", hidden=[], init_std=1e6), task)
    logits = ensemble.predict("train", RUNS)
    margins = logits.max(2) - (logits * task.targets).sum(2)
    np.testing.assert_allclose(ensemble.train(1, 1), margins.mean(1), rtol=1e-5)
    assert np.isfinite(ensemble.weights()).all()


def test_a_module_is_told_its_outputs_if_it_asks_for_them():
    task = with_classes(make_task(Training(loss="cross_entropy"), 20), 3)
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


@pytest.mark.parametrize("name", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_dropout_is_random_and_a_resumed_run_repeats_it(name):
    task = replace(make_task(Training(learning_rate=1e-12), 40), device=name)
    unbroken, first, second = (TorchEnsemble(own("dropout"), task) for _ in range(3))
    losses = [unbroken.train(epoch, epoch) for epoch in range(1, 9)]
    assert np.abs(losses[6] - losses[7]).min() > 1e-4
    first.train(1, 6)
    second.restore(first.state())
    np.testing.assert_array_equal(second.train(7, 8), losses[7])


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


def test_a_gpu_that_is_not_there_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="`device: cuda` needs a GPU"):
        TorchEnsemble(SKIP, replace(make_task(Training(), 20), device="cuda"))


def test_an_epoch_stays_on_its_device_and_reads_nothing_back():
    """Tensors on `meta` have no values, so any read raises. It has no fused optimiser."""
    training = Training(batch_size=8, schedule="cosine", gradient_penalty=0.1)
    ensemble = TorchEnsemble(SKIP, replace(make_task(training, 20), device="meta"))
    ensemble.optimizer.step = Mock()
    assert ensemble.queue_epoch(1).is_meta


class SimulatedGraph(TorchDispatchMode):
    """A CUDA graph's rules on a CPU: a replay repeats the kernels on the same memory, without the
    Python around them. Unlike a real capture, recording runs them, so it counts as a replay."""

    def __init__(self):
        super().__init__()
        self.kernels, self.replays = [], 0

    def __torch_dispatch__(self, kernel, types, arguments=(), keywords=None):
        assert kernel is not torch.ops.aten._local_scalar_dense.default, "reads a value"
        outputs = kernel(*arguments, **(keywords or {}))
        if kernel.namespace == "aten":
            memory = tree_map_only(torch.Tensor, torch.detach, (arguments, keywords or {}, outputs))
            self.kernels.append((kernel, *memory))
        return outputs

    def replay(self):
        self.replays += 1
        for kernel, arguments, keywords, outputs in self.kernels if self.replays > 1 else ():
            fresh = tree_leaves(kernel(*arguments, **keywords))
            for kept, new in zip(tree_leaves(outputs), fresh, strict=True):
                if kept is not None and kept.data_ptr() != new.data_ptr():
                    kept.copy_(new)


@pytest.fixture
def simulate_graphs(monkeypatch):
    @contextmanager
    def capture(graph, stream):
        with graph:
            yield

    monkeypatch.setattr(device, "gc", Mock())
    monkeypatch.setattr(torch.cuda, "CUDAGraph", SimulatedGraph)
    monkeypatch.setattr(torch.cuda, "graph", capture)
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    monkeypatch.setattr(torch.cuda, "Stream", Mock())
    monkeypatch.setattr(torch.cuda, "current_stream", Mock())
    name = "redescent.engines.torch.ensemble.replayed"
    return lambda: monkeypatch.setattr(name, lambda step, _: device.GraphedStep(step))


CASES = [
    (SKIP, {}),
    (SKIP, {"optimizer": "sgd", "momentum": 0.9, "weight_decay": 0.1, "gradient_penalty": 0.1}),
    (SKIP, {"optimizer": "sgd", "schedule": "inverse_sqrt"}),
    (own("running_mean"), {"optimizer": "adamw", "weight_decay": 0.1, "schedule": "inverse_sqrt"}),
    (own("dropout"), {}),
]


@pytest.mark.parametrize(("model", "settings"), CASES)
def test_replayed_steps_are_the_plain_steps(model, settings, simulate_graphs):
    task = make_task(Training(batch_size=8, **settings), 20)  # batches of 8, 8 and 4
    plain = TorchEnsemble(model, task, torch.float64)
    simulate_graphs()
    graphed = TorchEnsemble(model, task, torch.float64)
    for first in 1, 7:
        np.testing.assert_allclose(
            graphed.train(first, first + 5), plain.train(first, first + 5), rtol=1e-12
        )
        assert_close(graphed.predict("test", RUNS), plain.predict("test", RUNS), 1e-12)
        assert {n: c.graph.replays for n, c in graphed.step.captures.items()} == {8: 9, 4: 3}
        np.testing.assert_allclose(graphed.moment_norms(), plain.moment_norms(), rtol=1e-12)
        graphed.restore(plain.state())


@pytest.mark.parametrize("middle", ["batch_norm", "branching"])
def test_a_finished_ensemble_is_freed_at_once_with_its_graphs(middle, simulate_graphs):
    simulate_graphs()
    task = make_task(Training(batch_size=4), 20)
    TorchEnsemble(own(middle), task).train(1, 1)  # PyTorch's imports on first use hold on to frames
    gc.disable()
    try:
        ensemble = TorchEnsemble(own(middle), task)
        ensemble.train(1, 1)
        graphs = getattr(ensemble.step, "captures", {}).values()
        held = [*map(weakref.ref, (ensemble, ensemble.stack, *graphs))]
        del ensemble, graphs
        assert [reference() for reference in held] == [None] * (2 + (middle in STACKED))
    finally:
        gc.enable()


@needs_gpu
@pytest.mark.parametrize(("model", "settings"), [*CASES[:4], (own("branching"), {})])
def test_a_gpu_agrees_with_the_cpu(model, settings):
    task = make_task(Training(batch_size=8, **settings), 20)
    cpu, gpu = (
        TorchEnsemble(model, replace(task, device=d), torch.float64) for d in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu.train(1, 7), cpu.train(1, 7), rtol=1e-5)
    assert_close(gpu.predict("test", RUNS), cpu.predict("test", RUNS), 1e-5)
    assert_close(gpu.weights(), cpu.weights(), 1e-5)
    np.testing.assert_allclose(gpu.moment_norms(), cpu.moment_norms(), rtol=1e-5)
    np.testing.assert_allclose(gpu.inactive_share(), cpu.inactive_share())


@needs_gpu
def test_an_epoch_on_a_gpu_never_waits_for_it():
    ensemble = TorchEnsemble(SKIP, replace(make_task(Training(batch_size=8), 20), device="cuda"))
    ensemble.train(1, 1 + device.WARM_UP_STEPS)
    assert set(ensemble.step.captures) == {8, 4}
    torch.cuda.set_sync_debug_mode("error")
    try:
        ensemble.queue_epoch(9)
    finally:
        torch.cuda.set_sync_debug_mode("default")
