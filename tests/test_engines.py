"""The fused engine, held to PyTorch in float64."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from redescent.config.networks import Mlp, Skip
from redescent.config.training import Training
from redescent.engines.batches import batch_edges, shuffle, shuffle_unit
from redescent.engines.ensemble import Task
from redescent.engines.fused.ensemble import FusedEnsemble, FusedLayers
from redescent.engines.torch import network
from redescent.engines.torch.ensemble import TorchEnsemble
from redescent.engines.torch.network import build
from redescent.models.networks import Layer

RUNS = np.arange(2)


def make_task(training, n, features=3, seed=0, outputs=0):
    random = np.random.default_rng(seed)
    x, test = random.normal(size=(2, n, features)), random.normal(size=(2, 77, features))
    y = np.sin(x.sum(2)) + 0.1 * random.normal(size=(2, n))
    if outputs:
        y = np.sin(x @ random.normal(size=(features, outputs)))
    if training.loss == "cross_entropy":
        y = np.eye(outputs)[y.argmax(2)]
    inputs = {"train": x.astype("f4"), "test": test.astype("f4")}
    return Task(training, inputs, y.astype("f4"), [seed, seed + 1], [seed + 2, seed + 3])


def generated(seed, steps, penalty=0):
    """A network, loss, optimiser and schedule, and an n that gives so many steps in one epoch."""
    random = np.random.default_rng(seed)

    def any_of(*choices):
        return choices[random.integers(len(choices))]

    skips, norm = seed % 2, bool(seed // 2 % 2)
    activation = ("relu", "tanh", "gelu", "linear", "relu")[seed % 5]
    optimizer = ("sgd", "adam", "adamw")[seed % 3]
    if norm and activation == "linear":
        # Each norm cancels the β before it, and Adam would amplify that gradient's rounding noise.
        optimizer = "sgd"
    hidden = random.integers(1, 40, any_of(1, 3) if skips else any_of(0, 1, 2, 3)).tolist()
    model = (Skip if skips else Mlp)(
        kind="skip" if skips else "mlp",
        hidden=hidden,
        batch_norm=norm,
        activation=activation if hidden else "relu",
        bias=any_of(True, True, False),
        init=any_of("normal", "pytorch"),
    )
    batch = any_of(8, 16, 17, 20, 21, 33, 50, 52, 53, 64, 66, 130, 300)
    n = batch * steps + (any_of(0, 1, -3) if steps > 1 else 0)
    outputs = 0 if penalty else any_of(0, 0, 1, 2, 5, 10)
    training = Training(
        epochs=2,
        batch_size=batch,
        loss=any_of("squared_error", "cross_entropy") if outputs > 1 else None,
        optimizer=optimizer,
        momentum=any_of(0, 0.9),
        betas=(0.9, 0.99),
        schedule=any_of("constant", "cosine", "inverse_sqrt", "steps"),
        milestones=[1],
        gradient_penalty=penalty,
        weight_decay=any_of(0, 0.01, 1),
        shuffle=any_of("rows", "batches", "none"),
    )
    return model, make_task(training, n, int(random.integers(1, 12)), seed, outputs)


def both(model, task):
    return FusedEnsemble(model, task), TorchEnsemble(model, task, torch.float64)


def tensor(fused, name, region=0):
    return fused.states[:, region * fused.layout.region + fused.layout.positions(name)]


def assert_close(actual, expected, tolerance):
    """Within a share of the largest expected value."""
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def assert_one_step_is_right(model, task):
    plain = task.training.model_copy(update={"optimizer": "sgd", "momentum": 0, "weight_decay": 0})
    fused, reference = both(model, Task(**vars(task) | {"training": plain}))
    assert fused.n_parameters == reference.n_parameters
    assert_close(fused.predict("test", RUNS), reference.predict("test", RUNS), 1e-5)
    np.testing.assert_allclose(fused.train(1, 1), reference.train(1, 1), rtol=1e-5)
    # Without momentum, the first moment is the gradient.
    gradients = [tensor(fused, name, region=1).ravel() for name in reference.parameters]
    expected = [
        np.zeros(p.numel()) if p.grad is None else p.grad.numpy().ravel()
        for p in reference.parameters.values()
    ]
    assert_close(np.concatenate(gradients), np.concatenate(expected), 1e-4)
    for ending in "mean", "var":
        if names := [name for name in reference.buffers if name.endswith(ending)]:
            ours = [np.concatenate([fused.tensors(run)[name] for name in names]) for run in RUNS]
            assert_close(ours, torch.cat([reference.buffers[k] for k in names], 1).numpy(), 1e-5)


@pytest.mark.parametrize("seed", range(24))
def test_outputs_gradients_and_running_statistics(seed):
    assert_one_step_is_right(*generated(seed, steps=1))


@pytest.mark.parametrize("norm", [False, True])
def test_outputs_and_gradients_for_every_way_to_cut_a_batch_into_strips(norm):
    model = Skip(kind="skip", hidden=[9, 22, 13], batch_norm=norm)
    for rows in *range(5, 70), 128, 129, 137, 258:
        assert_one_step_is_right(model, make_task(Training(batch_size="full"), rows))


@pytest.mark.parametrize("rows", [1, 3, 8, 13, 70])
def test_outputs_and_gradients_of_layers_that_take_several_passes(rows):
    model = Skip(kind="skip", hidden=[133, 261, 18], batch_norm=False)
    assert_one_step_is_right(model, make_task(Training(batch_size="full"), rows, features=130))


@pytest.mark.parametrize("seed", range(8))
def test_a_diverged_run_leaves_no_trace_in_the_next(seed):
    """They share all working memory, with its padding."""
    model, task = generated(seed, steps=3)
    clean, beside = FusedEnsemble(model, task), FusedEnsemble(model, task)
    beside.states[0] = np.nan
    np.testing.assert_equal(beside.train(1, 2), [np.nan, clean.train(1, 2)[1]])
    np.testing.assert_array_equal(beside.predict("test", RUNS)[1], clean.predict("test", RUNS)[1])


@pytest.mark.parametrize("seed", range(100, 124))
def test_twenty_steps(seed):
    fused, reference = both(*generated(seed, steps=10))
    for epoch in 1, 2:
        np.testing.assert_allclose(fused.train(epoch, epoch), reference.train(epoch, epoch), 1e-4)
    assert_close(fused.predict("test", RUNS), reference.predict("test", RUNS), 1e-4)
    assert_close(fused.weights(), reference.weights(), 1e-3)
    np.testing.assert_allclose(fused.inactive_share(), reference.inactive_share())
    if fused._schedule.adam or reference.training.momentum:  # else torch keeps no moment
        np.testing.assert_allclose(fused.moment_norms(), reference.moment_norms(), rtol=1e-3)


@pytest.mark.parametrize("seed", [seed for seed in range(200, 220) if seed % 4 < 2])
def test_the_gradient_penalty(seed):
    """The seeds are those without batch norm."""
    assert_one_step_is_right(*generated(seed, steps=1, penalty=0.3))
    fused, reference = both(*generated(seed, steps=5, penalty=0.3))
    np.testing.assert_allclose(fused.train(1, 2), reference.train(1, 2), 1e-4)
    assert_close(fused.weights(), reference.weights(), 1e-3)


@pytest.mark.parametrize(
    ("width", "features", "rows"),
    [(1, 1, 8), (4, 2, 20), (7, 3, 48), (17, 4, 100), (48, 5, 513), (70, 11, 1100), (9, 32, 260)],
)
def test_outputs_and_gradients_of_one_hidden_layer(width, features, rows):
    model, task = (
        Mlp(kind="mlp", width=width, init="pytorch"),
        make_task(Training(), rows, features),
    )
    assert_one_step_is_right(model, task)
    fused, reference = both(model, task)
    np.testing.assert_allclose(fused.train(1, 4), reference.train(1, 4), 1e-5)


def test_large_logits_do_not_overflow():
    task = make_task(Training(loss="cross_entropy", optimizer="sgd"), 30, outputs=5)
    assert_one_step_is_right(Mlp(kind="mlp", hidden=[], init_std=1e15), task)


@pytest.mark.parametrize("activation", ["tanh", "gelu"])
def test_smooth_activations_have_single_precision_everywhere(activation):
    sizes = np.r_[0, np.geomspace(1e-30, 1e30, 2000), np.linspace(0, 12, 2000)]
    x = np.float32([*sizes, *-sizes])[None, :, None]
    ones = {f"{i}.linear.weight": np.ones((1, 1)) for i in (0, 1)}
    layers = [Layer(1, 1, activation=activation, bias=False), Layer(1, 1, bias=False)]
    fused = FusedLayers(layers, [ones], Task(Training(), {"train": x}, x, [0], [0]))
    expected = getattr(torch.nn.functional, activation)(torch.tensor(x).double()).numpy()
    scale = np.abs(x if activation == "gelu" else expected)
    assert (np.abs(fused.predict("train", RUNS[:1]) - expected) <= 5e-7 * scale).all()


def test_given_layers_train_from_given_tensors_which_can_be_read_back():
    """Here the bias before batch norm is not zero, and each layer has another activation."""
    layers = [Layer(3, 6, True, "tanh"), Layer(6, 5, False, "relu"), Layer(5, 2, bias=False)]
    task = make_task(Training(optimizer="sgd", learning_rate=0.1), 30, outputs=2)
    torch.manual_seed(0)
    modules = [network.Layers(map(network.Layer, layers)).double() for _ in RUNS]
    initial = [{name: t.numpy() for name, t in m.state_dict().items()} for m in modules]
    fused = FusedLayers(layers, initial, task)
    fused.train(1, 5)
    for run, module in enumerate(modules):
        steps = torch.optim.SGD(module.parameters(), 0.1)
        x, y = (torch.tensor(a[run]).double() for a in (task.inputs["train"], task.targets))
        for _ in range(5):
            steps.zero_grad()
            torch.nn.functional.mse_loss(module(x), y).backward()
            steps.step()
        expected = {k: t.numpy() for k, t in module.state_dict().items() if t.is_floating_point()}
        assert fused.tensors(run).keys() == expected.keys()
        for name, values in fused.tensors(run).items():
            assert_close(values, expected[name], 1e-5)


def test_the_kernel_is_also_right_with_narrow_registers():
    if "avx2" not in torch.backends.cpu.get_cpu_capability().lower().replace("512", "2"):
        pytest.skip("this processor cannot run AVX2")
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "outputs or twenty_steps"]
    narrow = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
    done = subprocess.run(command, env=narrow, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_the_stacked_ensemble_is_a_plain_training_loop(optimizer):
    model = Skip(kind="skip", hidden=[6, 7, 6])
    training = Training(batch_size=10, shuffle="none", optimizer=optimizer, weight_decay=0.1)
    task = make_task(training, 200)
    ensemble = TorchEnsemble(model, task, torch.float64)
    ensemble.train(1, 1)
    for run in RUNS:
        network = build(model, 3, task.init_keys[run]).double()
        kind = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[optimizer]
        steps = kind(network.parameters(), lr=0.001, weight_decay=0.1)
        x, y = torch.tensor(task.inputs["train"][run]), torch.tensor(task.targets[run])
        for inputs, targets in zip(x.double().split(10), y.double().split(10), strict=True):
            steps.zero_grad()
            torch.nn.functional.mse_loss(network(inputs)[:, 0], targets).backward()
            steps.step()
        expected = network.eval()(torch.tensor(task.inputs["test"][run]).double())[:, 0]
        assert_close(ensemble.predict("test", RUNS)[run], expected.detach().numpy(), 1e-7)


@pytest.mark.parametrize("engine", [FusedEnsemble, TorchEnsemble])
def test_a_restored_ensemble_goes_on_with_the_same_bits(engine):
    model, task = generated(103, steps=3)
    unbroken, first, second = (engine(model, task) for _ in range(3))
    unbroken.train(1, 4)
    first.train(1, 2)
    second.restore(first.state())
    second.train(3, 4)
    np.testing.assert_array_equal(second.predict("test", RUNS), unbroken.predict("test", RUNS))


@pytest.mark.parametrize("engine", [FusedEnsemble, TorchEnsemble])
@pytest.mark.parametrize("n", [21, 5])
def test_every_row_trains_and_weighs_equally_in_the_batch_loss(engine, n):
    """A batch of 20 takes in the 21st row, so the loss is that of one batch of all rows."""
    model = Skip(kind="skip", hidden=[6, 7, 6])
    task = make_task(Training(batch_size=20), n)
    network = build(model, 3, task.init_keys[0]).double()
    errors = network(torch.tensor(task.inputs["train"][0]).double())[:, 0].detach().numpy()
    expected = np.mean((errors - task.targets[0]) ** 2)
    assert engine(model, task).train(1, 1)[0] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("engine", [FusedEnsemble, TorchEnsemble])
def test_unequal_batches_weigh_rows_equally(engine):
    task = make_task(Training(batch_size=20, learning_rate=1e-12), 25)
    ensemble = engine(Mlp(kind="mlp", width=5), task)
    expected = np.mean((ensemble.predict("train", RUNS) - task.targets) ** 2, axis=1)
    np.testing.assert_allclose(ensemble.train(1, 1), expected, rtol=1e-5)


@pytest.mark.parametrize("engine", [FusedEnsemble, TorchEnsemble])
def test_a_perfect_fit_scores_zero(engine):
    """A column of predictions against a row of targets would broadcast to a loss above zero."""
    model, task = Mlp(kind="mlp", width=5), make_task(Training(), 30)
    perfect = engine(model, task).predict("train", RUNS)
    assert engine(model, Task(**vars(task) | {"targets": perfect})).train(1, 1).max() < 1e-12


def order(mode, n, batch, epoch, key=1):
    rows, training = np.empty(n, np.int64), Training(batch_size=batch, shuffle=mode)
    shuffle(rows, shuffle_unit(training, n), np.uint64(key), epoch)
    return [tuple(rows) for rows in np.split(rows, batch_edges(training, n)[1:-1])]


@pytest.mark.parametrize("n", [60, 61, 64])
def test_the_three_shuffle_modes(n):
    fixed = order("none", n, 6, epoch=1)
    assert sum(fixed, ()) == tuple(range(n)) == sum(order("none", n, 6, epoch=2), ())
    assert min(map(len, fixed)) > 1
    first, second = (order("batches", n, 6, epoch) for epoch in (1, 2))
    assert first != second
    assert sorted(first) == sorted(second) == fixed
    first, second = (order("rows", n, 6, epoch) for epoch in (1, 2))
    assert sorted(sum(first, ())) == list(range(n))
    assert sorted(first) != sorted(second)


def test_all_orders_are_equally_likely():
    orders = [sum(order("rows", 4, 2, epoch), ()) for epoch in range(4800)]
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert np.sum((counts - 200) ** 2 / 200) < 49.7  # χ² with 23 degrees of freedom, at 0.1%
