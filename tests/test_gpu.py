"""The torch engine on a GPU. Without one, its path is followed as far as a CPU can."""

import gc
import os
import weakref
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from test_engines import RUNS, assert_close, make_task
from test_torch_engine import (
    SKIP,
    STACKED,
    assert_dropout_is_random_and_a_resumed_run_repeats_it,
    own,
    with_classes,
)
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from redescent.config.networks import Mlp, Module
from redescent.config.training import Training
from redescent.engines.torch import device
from redescent.engines.torch.ensemble import TorchEnsemble
from redescent.errors import InputError
from redescent.runtime import job
from redescent.runtime.step import Step

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def test_a_gpu_that_is_not_there_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="`device: cuda` needs a GPU"):
        TorchEnsemble(SKIP, replace(make_task(Training(), 20), device="cuda"))


@pytest.mark.parametrize(("current", "expected"), [(0, [0, 1, 2, 0, 1]), (2, [2, 0, 1, 2, 0])])
def test_jobs_side_by_side_spread_over_the_cards(current, expected, monkeypatch, tmp_path):
    monkeypatch.setattr(device, "gettempdir", lambda: tmp_path)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: current)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda card: Mock(uuid=card))
    new_job = device._claim_card.__wrapped__
    claims = [new_job() for _ in expected]
    assert [card for card, _ in claims] == expected
    claims[1][1].release()
    assert new_job()[0] == expected[1]


@pytest.mark.parametrize(("rule", "visible"), [("train_block", ""), ("train_block_on_gpu", "2,3")])
def test_only_a_gpus_job_sees_the_cards(rule, visible, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,3")
    seen = []
    monkeypatch.setattr(
        job, "execute", lambda *_, **__: seen.append(os.environ["CUDA_VISIBLE_DEVICES"])
    )
    job.run(Step(rule, "redescent.training.train:train").description(), "results")
    assert seen == [visible]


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
    monkeypatch.setattr(device, "_side_stream", Mock())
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


def convolution(features):
    channels = nn.Conv1d(1, 32, 2), nn.Tanh(), nn.Conv1d(32, 32, 2), nn.Flatten()
    return nn.Sequential(nn.Unflatten(1, (1, features)), *channels, nn.Linear(32, 1))


TANH = Mlp(kind="mlp", width=9, depth=2, activation="tanh")
GPU_CASES = [
    *((model, settings, 1) for model, settings in CASES[:4]),
    (Module(kind="module", path=f"{__name__}:convolution"), {}, 1),
    (own("branching"), {}, 1),
    (own("recurrent"), {"optimizer": "sgd"}, 1),
    (own("frozen"), {"batch_size": "full"}, 1),
    (own("fourier"), {"shuffle": "batches", "weight_decay": 0.1}, 1),
    (TANH, {"loss": "cross_entropy", "schedule": "cosine", "epochs": 9}, 4),
    (TANH, {"optimizer": "adamw", "weight_decay": 1, "schedule": "steps", "milestones": [5]}, 3),
    (SKIP, {"loss": "cross_entropy", "optimizer": "sgd", "momentum": 0.9, "shuffle": "none"}, 2),
]


def gpu_task(settings, outputs=1):
    training = Training(**{"batch_size": 8, "learning_rate": 0.01} | settings)
    task = make_task(Training(), 20)
    task = with_classes(task, outputs) if outputs > 1 else task
    return replace(task, training=training, device="cuda")


@needs_gpu
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-5), (torch.float32, 1e-4)])
@pytest.mark.parametrize(("model", "settings", "outputs"), GPU_CASES)
def test_a_gpu_agrees_with_float64_on_the_cpu(model, settings, outputs, dtype, tolerance):
    task = gpu_task(settings, outputs)
    cpu = TorchEnsemble(model, replace(task, device="cpu"), torch.float64)
    gpu = TorchEnsemble(model, task, dtype)
    np.testing.assert_allclose(gpu.train(1, 7), cpu.train(1, 7), rtol=tolerance)
    assert_close(gpu.predict("test", RUNS), cpu.predict("test", RUNS), tolerance)
    assert_close(gpu.weights(), cpu.weights(), tolerance)
    np.testing.assert_allclose(gpu.moment_norms(), cpu.moment_norms(), rtol=tolerance)
    np.testing.assert_allclose(gpu.inactive_share(), cpu.inactive_share())


@needs_gpu
@pytest.mark.parametrize(("model", "settings", "outputs"), GPU_CASES)
def test_a_run_resumes_on_a_gpu_with_the_same_bits(model, settings, outputs):
    unbroken, resumed = (TorchEnsemble(model, gpu_task(settings, outputs)) for _ in range(2))
    unbroken.train(1, 4)
    resumed.restore(unbroken.state())
    np.testing.assert_array_equal(resumed.train(5, 9), unbroken.train(5, 9))
    np.testing.assert_array_equal(resumed.predict("test", RUNS), unbroken.predict("test", RUNS))


@needs_gpu
def test_dropout_on_a_gpu():
    assert_dropout_is_random_and_a_resumed_run_repeats_it("cuda")


@needs_gpu
def test_ensembles_after_each_other_give_the_same_bits_and_free_their_memory():
    losses, held = [], []
    for _ in range(4):
        losses.append(TorchEnsemble(SKIP, gpu_task({})).train(1, 6).tolist())
        held.append(torch.cuda.memory_allocated())
    assert losses[1:] == losses[:-1]
    assert held[-1] == held[1]


@needs_gpu
def test_an_epoch_on_a_gpu_never_waits_for_it():
    ensemble = TorchEnsemble(SKIP, gpu_task({"schedule": "inverse_sqrt"}))
    ensemble.train(1, 1 + device.WARM_UP_STEPS)
    torch.cuda.set_sync_debug_mode("error")
    try:
        ensemble.queue_epoch(9)
    finally:
        torch.cuda.set_sync_debug_mode("default")


class CopiesFromTheCpu(nn.Linear):
    def forward(self, x):
        return super().forward(x) * torch.tensor([2.0]).to(x.device)


@needs_gpu
def test_a_module_that_no_graph_can_hold_says_why():
    model = Module(
        kind="module", path=f"{__name__}:CopiesFromTheCpu", arguments={"out_features": 1}
    )
    with pytest.raises(InputError, match="keep constants in buffers"):
        TorchEnsemble(model, gpu_task({})).train(1, 9)
