"""The torch engine on users' modules, and its GPU path as far as this machine can follow it."""

from contextlib import contextmanager, nullcontext
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from test_engines import RUNS, assert_close, make_task
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from redescent.config.networks import Module, Skip
from redescent.config.training import Training
from redescent.engines.torch import device
from redescent.engines.torch.ensemble import TorchEnsemble
from redescent.engines.torch.network import build
from redescent.errors import InputError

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


def network(features, middle):
    first = nn.Linear(features, 4, bias=False)
    return nn.Sequential(first, MIDDLES[middle](), nn.ReLU(), nn.Linear(4, 1))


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
    """Tensors on `meta` have no values, so any read raises. It has no fused Adam."""
    training = Training(batch_size=8, optimizer="sgd", momentum=0.9, gradient_penalty=0.1)
    ensemble = TorchEnsemble(SKIP, replace(make_task(training, 20), device="meta"))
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
    (own("running_mean"), {}),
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


@needs_gpu
@pytest.mark.parametrize(("model", "settings"), [*CASES[:3], (own("branching"), {})])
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
