"""Users' modules on the fused engine, held to plain PyTorch loops over the modules themselves."""

import random
from functools import partial

import numpy as np
import pytest
import torch
from studies import DATA, build
from test_engines import RUNS, assert_close, make_task
from torch import nn
from torch.nn import functional

import redescent
from redescent.config.networks import Module
from redescent.config.training import Training
from redescent.engines.fused import traced
from redescent.engines.torch import network
from redescent.engines.torch.ensemble import TorchEnsemble
from redescent.engines.torch.tracing import obstacle
from redescent.errors import InputError
from redescent.models import networks


class Written(nn.Module):
    """A module with a `forward` of the test's choice."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, x, scale=None):
        return self.function(self, x if scale is None else scale * x)


def written(function, outputs=1, **parts):
    return Written(function, **{"a": nn.Linear(3, 4), "b": nn.Linear(4, outputs)} | parts)


def around(*middle, outputs=1):
    return nn.Sequential(nn.Linear(3, 4), *middle, nn.Linear(4, outputs))


class Orthogonal(nn.Linear):
    def reset_parameters(self):
        nn.init.orthogonal_(self.weight)
        nn.init.normal_(self.bias)


class Halved(nn.Linear):
    def forward(self, x):
        return functional.linear(x, self.weight / 2, self.bias)


def skipping(m, x):
    first = m.norm(m.a(x)).relu()
    second = functional.gelu(m.over_a(x) + m.c(first))
    third = m.d(second)
    third += m.over_c(first)
    return m.b(torch.tanh(third))


def skips():
    shapes = {"c": (4, 5), "d": (5, 4), "over_a": (3, 5), "over_c": (4, 4)}
    layers = {name: nn.Linear(*shape) for name, shape in shapes.items()}
    return written(skipping, norm=nn.BatchNorm1d(4), **layers)


def changed(module, change):
    change(module)
    return module


def used_norm():
    return changed(nn.BatchNorm1d(4), lambda norm: norm(3 + 2 * torch.randn(9, 4)))


def generated(seed):
    """Unlike a built-in network, it mixes activations, batch norm, biases and skips freely."""
    choose = random.Random(seed).choice
    widths = [3, *(choose([3, 5, 17]) for _ in range(4))]
    layers = [
        networks.Layer(
            inputs=widths[i],
            outputs=widths[i + 1],
            norm=choose([False, True]),
            activation=choose([*network.ACTIVATIONS]),
            skip_inputs=choose([0, widths[i - 1]]) if i else 0,
            bias=choose([False, True]),
        )
        for i in range(4)
    ]
    last = networks.Layer(widths[-1], 1, bias=choose([False, True]))
    return network.Layers(map(network.Layer, [*layers, last])).requires_grad_()


FUSED = {
    **{f"generated_{seed}": partial(generated, seed) for seed in range(10)},
    "linear": lambda: nn.Linear(3, 1),
    "plain": lambda: around(nn.ReLU(inplace=True), nn.Linear(4, 4, bias=False), nn.Tanh()),
    "idle_parts": lambda: around(nn.Identity(), nn.GELU(), nn.Dropout(0), nn.Flatten()),
    "used_norm": lambda: around(used_norm(), nn.ReLU()),
    "subclass": lambda: around(nn.Tanh(), Orthogonal(4, 4)),
    "views": lambda: written(lambda m, x: m.b(m.a(x.view(x.size(0), -1)).tanh()).squeeze(-1)),
    "column": lambda: written(
        lambda m, x: m.b(functional.relu(m.a(x.float().reshape(x.shape[0], 3))))[:, 0]
    ),
    "skips": skips,
    "targets": lambda: around(nn.Tanh(), outputs=2),
    "classes": lambda: around(nn.ReLU(), outputs=2).append(nn.LogSoftmax(1)),
}


def counting(m, x):
    m.calls = getattr(m, "calls", 0) + 1
    return m.b(m.a(x) if m.calls < 100 else m.a(x).relu())


def aliased(m, x):
    y = m.a(x)
    y.relu_()
    return m.b(y)


def tied(module):
    module[2].weight = module[1].weight


def with_zeros(module):
    return changed(module, lambda m: [nn.init.zeros_(p) for p in m.parameters()])


class FixedNorm(nn.Sequential):
    def train(self, mode=True):
        super().train(mode)
        self[1].eval()
        return self


UNFUSED = {
    "dropout": lambda: around(nn.Dropout(1e-6)),
    "`LeakyReLU`": lambda: around(nn.LeakyReLU()),
    "`sin`": lambda: written(lambda m, x: m.b(torch.sin(m.a(x)))),
    "`truediv`": lambda: around(Halved(4, 4)),
    "indexing": lambda: written(lambda m, x: m.b(m.a(x[:1000]))),
    "tanh approximation": lambda: around(nn.GELU("tanh")),
    "`eps=1e-06`": lambda: around(nn.BatchNorm1d(4, eps=1e-6)),
    "`momentum=None`": lambda: around(nn.BatchNorm1d(4, momentum=None)),
    "`affine=False`": lambda: around(nn.BatchNorm1d(4, affine=False)),
    "`training=False`": lambda: FixedNorm(*around(nn.BatchNorm1d(4))),
    "`batch norm` that does not follow": lambda: around(nn.ReLU(), nn.BatchNorm1d(4)),
    "`relu` that does not follow": lambda: around(nn.Tanh(), nn.ReLU()),
    "an output that is not": lambda: around().append(nn.Tanh()),
    "`log_softmax`": lambda: around().append(nn.LogSoftmax(0)),
    "skip connection other": lambda: written(lambda m, x: m.b(m.a(x) + m.c(x)), c=nn.Linear(3, 4)),
    "a skip connection": lambda: written(lambda m, x: m.b(x + m.a(x)), a=nn.Linear(3, 3)),
    "hook": lambda: changed(around(), lambda m: m[0].register_full_backward_hook(print)),
    "`ParametrizedLinear`": lambda: around(nn.utils.parametrizations.weight_norm(nn.Linear(4, 4))),
    "frozen tensor, `1.weight`": lambda: around(nn.Linear(4, 4).requires_grad_(False)),
    "shared tensor, `1.weight`": lambda: changed(around(nn.Linear(4, 4), nn.Linear(4, 4)), tied),
    "shared tensor": lambda: around(*[nn.Linear(4, 4)] * 2),
    "outside its layers, `c.weight`": lambda: written(lambda m, x: m.b(m.a(x)), c=nn.Linear(1, 1)),
    "in training": lambda: written(lambda m, x: m.b(m.a(x).relu() if m.training else m.a(x))),
    "cannot follow": lambda: written(lambda m, x: m.b(m.a(x if x.sum() > 0 else -x))),
    "sets attributes": lambda: written(counting),
    "draws random": lambda: written(lambda m, x: m.b(m.a(x if random.random() < 2 else -x))),
    "random numbers": lambda: written(lambda m, x: m.b(m.a(x if torch.rand(1) < 2 else -x))),
    "differ from those of its trace": lambda: with_zeros(written(aliased)),
    "gradients that differ": lambda: written(
        lambda m, x: m.b(torch.no_grad()(m.a)(x).relu()),
    ),
}


def by_chance():
    activation = [torch.relu, torch.tanh][torch.initial_seed() % 2]
    return written(lambda m, x: m.b(activation(m.a(x))))


OTHERS = {
    "by_chance": by_chance,
    "sized_by_chance": lambda: nn.Sequential(
        nn.Linear(3, width := 4 + torch.initial_seed() % 2), nn.Linear(width, 1)
    ),
}


def named(features, name):
    return (FUSED | UNFUSED | OTHERS)[name]()


def module(name):
    return Module(kind="module", path=f"{__name__}:named", arguments={"name": name})


@pytest.mark.parametrize("name", [*FUSED, "by_chance"])
def test_twenty_steps_are_those_of_the_module_itself(name):
    loss = "cross_entropy" if name == "classes" else "squared_error"
    steps = {"batch_size": 10, "shuffle": "none", "learning_rate": 0.02, "weight_decay": 0.1}
    training = Training(optimizer="sgd", momentum=0.9, loss=loss, **steps)
    task = make_task(training, 200, outputs=2 if name in ("classes", "targets") else 0)
    ensemble = traced.ensemble(module(name), task)
    assert isinstance(ensemble, traced.TracedEnsemble) == (name in FUSED)
    ensemble.train(1, 1)
    # With several batch norms, PyTorch's own float32 is over 1e-5 from its float64.
    tolerance = 1e-4 if name.startswith("generated") else 1e-5
    criterion = functional.nll_loss if name == "classes" else functional.mse_loss
    for run in RUNS:
        alone = network.build(module(name), 3, task.init_keys[run])
        sgd = torch.optim.SGD(alone.parameters(), 0.02, momentum=0.9, weight_decay=0.1)
        sets = task.inputs["train"], task.targets, task.inputs["test"]
        x, y, test = (torch.tensor(values[run]) for values in sets)
        for inputs, targets in zip(x.split(10), y.split(10), strict=True):
            sgd.zero_grad()
            outputs = alone(inputs).view_as(targets)
            criterion(outputs, targets.argmax(1) if name == "classes" else targets).backward()
            sgd.step()
        found = torch.tensor(ensemble.predict("test", RUNS)[run])
        found = found.log_softmax(1) if name == "classes" else found
        assert_close(found, alone.eval()(test).view_as(found).detach().numpy(), tolerance)
        assert ensemble.n_parameters == sum(p.numel() for p in alone.parameters())


def test_a_module_without_batch_norm_is_penalised_on_fused_as_on_torch():
    task = make_task(Training(batch_size=10, optimizer="sgd", gradient_penalty=10), 200)
    fused = traced.TracedEnsemble(module("plain"), task)
    reference = TorchEnsemble(module("plain"), task, torch.float64)
    np.testing.assert_allclose(fused.train(1, 1), reference.train(1, 1), rtol=1e-5)
    assert_close(fused.predict("test", RUNS), reference.predict("test", RUNS), 1e-5)
    assert "batch norm" in obstacle(module("skips"), 3, 1, task.training)


def test_trained_tensors_load_back_into_the_module():
    task = make_task(Training(batch_size=10, learning_rate=0.02), 50)
    ensemble, fresh = traced.TracedEnsemble(module("skips"), task), skips()
    ensemble.train(1, 4)
    fresh.load_state_dict({name: torch.tensor(v) for name, v in ensemble.tensors(1).items()})
    predicted = fresh.eval()(torch.tensor(task.inputs["test"][1]))[:, 0].detach().numpy()
    assert_close(predicted, ensemble.predict("test", RUNS)[1], 1e-5)


@pytest.mark.parametrize("cause", UNFUSED)
def test_what_the_kernel_lacks_is_named(cause):
    assert cause in obstacle(module(cause), 3, 1, Training())


def test_tracing_leaves_the_callers_random_numbers_alone():
    before = torch.get_rng_state()
    assert not obstacle(module("skips"), 3, 1, Training())
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(
    ("name", "message"),
    [("sized_by_chance", "same shapes in every run"), ("used_norm", r"batch of shape \(1, 3\)")],
)
def test_what_neither_engine_can_train_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        traced.ensemble(module(name), make_task(Training(batch_size=1), 20))


def study(folder, name, engine="auto"):
    models = {"mine": module(name).model_dump(exclude_defaults=True)}
    data = DATA | {"features": 3}
    return build(folder, data=data, models=models, config={"engine": engine})


def test_a_study_takes_the_engine_that_its_module_allows(tmp_path, capsys):
    fused, forced = (study(tmp_path, "plain", engine) for engine in ("auto", "torch"))
    assert (fused.attrs["engine"], forced.attrs["engine"]) == ("fused", "torch")
    np.testing.assert_allclose(fused["test_mse"], forced["test_mse"], rtol=1e-5)
    assert study(tmp_path, "`sin`").attrs["engine"] == "torch"
    assert "needs the torch engine, as it has `sin`" in capsys.readouterr().out
    with pytest.raises(InputError, match="a module with `sin` needs `engine: torch` or `auto`"):
        study(tmp_path, "`sin`", "fused")


@pytest.mark.parametrize(
    ("made", "loss", "message"),
    [
        (around(outputs=3), None, "must give 2 numbers a row"),
        (around(outputs=2).append(nn.Softmax(1)), None, "gives probabilities"),
        (around(outputs=2).append(nn.Sigmoid()), None, "gives probabilities"),
        (FUSED["classes"](), "squared_error", "ends in log_softmax"),
        (written(lambda m, x: (x, x)), None, "must give a tensor, not a tuple"),
    ],
)
def test_a_classifier_with_the_wrong_outputs_is_refused(tmp_path, made, loss, message):
    data, models = DATA | {"features": 3, "classes": 2}, {"mine": {"kind": "module"}}
    models["mine"]["path"] = lambda inputs: made
    settings = {"sample_sizes": [20], "training": {"loss": loss}, "results": tmp_path}
    with pytest.raises(InputError, match=rf"^lambda\(3\) {message}"):
        redescent.study(data, models=models, **settings)
