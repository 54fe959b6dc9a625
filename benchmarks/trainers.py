"""The same training, by each engine and each peer.

A trainer takes a model and a task, and returns a function that trains all runs for so many more
epochs and gives the last one's batch losses. All have the same first weights and batches.
"""

from functools import partial

import numpy as np

from redescent.engines.ensemble import ADAM_EPSILON
from redescent.models import networks


def _engine(ensemble):
    done = 0

    def train(epochs):
        nonlocal done
        done += epochs
        return ensemble.train(done - epochs + 1, done)

    return train


def fused(model, task):
    from redescent.engines.fused.ensemble import FusedEnsemble

    return _engine(FusedEnsemble(model, task))


def torch_engine(model, task):
    from redescent.engines.torch.ensemble import TorchEnsemble

    return _engine(TorchEnsemble(model, task))


def _torch_modules(model, task):
    from redescent.engines.torch.network import build

    features = task.inputs["train"].shape[2]
    return [build(model, features, key, task.outputs).to(task.device) for key in task.init_keys]


def _torch_losses(task, outputs, y):
    if task.training.loss == "cross_entropy":
        return -(y * outputs.log_softmax(2)).sum(2).mean(1)
    return (outputs[..., 0] - y).square().mean(1)


def _torch_epochs(task, parameters, losses):
    """`losses(x, y)` gives each run's loss on a stacked batch."""
    import torch

    torch.set_flush_denormal(True)  # as `fused` does
    training = task.training
    rate = training.learning_rate
    if training.optimizer == "sgd":
        optimizer = torch.optim.SGD(parameters, rate, training.momentum, fused=True)
    else:
        optimizer = torch.optim.Adam(parameters, rate, training.betas, fused=True)
    sets = task.inputs["train"], task.targets
    x, y = (torch.tensor(a, device=task.device).split(training.batch_size, 1) for a in sets)
    batches = [(a.contiguous(), b.contiguous()) for a, b in zip(x, y, strict=True)]

    def epoch():
        total = 0
        for batch in batches:
            optimizer.zero_grad()
            loss = losses(*batch)
            loss.sum().backward()
            optimizer.step()
            total += loss.detach()
        return total / len(batches)

    return lambda epochs: [epoch() for _ in range(epochs)][-1].numpy(force=True)


def torch_loop(model, task, transform=lambda losses: losses):
    (module,) = _torch_modules(model, task)
    losses = transform(lambda x, y: _torch_losses(task, module(x[0])[None], y))
    return _torch_epochs(task, module.parameters(), losses)


def torch_vmap(model, task, transform=lambda losses: losses):
    from torch.func import functional_call, stack_module_state, vmap

    modules = _torch_modules(model, task)
    parameters, buffers = stack_module_state(modules)
    forward = vmap(lambda tensors, x: functional_call(modules[0], tensors, (x,)))
    losses = transform(lambda x, y: _torch_losses(task, forward(parameters | buffers, x), y))
    return _torch_epochs(task, parameters.values(), losses)


def torch_compile(model, task):
    import torch

    torch.compiler.reset()  # after eight networks it would silently stop compiling
    trainer = torch_loop if len(task.init_keys) == 1 else torch_vmap
    return trainer(model, task, lambda losses: torch.compile(losses, dynamic=False))


def _jax_loss(layers, parameters, statistics, x, y):
    import jax

    gelu = partial(jax.nn.gelu, approximate=False)
    activations = {"relu": jax.nn.relu, "tanh": jax.nn.tanh, "gelu": gelu, "linear": lambda z: z}

    def linear(name, x):
        return x @ parameters[f"{name}.weight"] + parameters.get(f"{name}.bias", 0)

    earlier, updated = x, {}
    for i, layer in enumerate(layers):
        z = linear(f"{i}.linear", x)
        if layer.norm:
            mean, variance = z.mean(0), z.var(0)
            batch = jax.numpy.stack([mean, variance * len(z) / (len(z) - 1)])
            updated[i] = statistics[i] + networks.NORM_MOMENTUM * (batch - statistics[i])
            scale = jax.lax.rsqrt(variance + networks.NORM_EPSILON) * parameters[f"{i}.norm.weight"]
            z = (z - mean) * scale + parameters[f"{i}.norm.bias"]
        if layer.skip_inputs:
            z = z + linear(f"{i}.skip", earlier)
        earlier, x = x, activations[layer.activation](z)
    if y.ndim == 2:  # classes
        return -(y * jax.nn.log_softmax(x)).sum(1).mean(), updated
    return ((x[:, 0] - y) ** 2).mean(), updated


def jax_scan(model, task, **options):
    import jax
    import optax

    training, (runs, _, features) = task.training, task.inputs["train"].shape
    layers = networks.layers(model, features, task.outputs)
    if training.optimizer == "sgd":
        optimizer = optax.sgd(training.learning_rate, training.momentum)
    else:
        optimizer = optax.adam(training.learning_rate, *training.betas, eps=ADAM_EPSILON)
    gradient = jax.value_and_grad(partial(_jax_loss, layers), has_aux=True)

    def start(key):
        # As in the engines, a bias that batch norm cancels costs nothing.
        cancelled = {f"{i}.linear.bias" for i, layer in enumerate(layers) if layer.norm}
        initial = networks.initial_parameters(layers, model, key)
        parameters = {name: value.T for name, value in initial.items() if name not in cancelled}
        statistics = {
            i: np.float32([[0], [1]]).repeat(layer.outputs, 1)
            for i, layer in enumerate(layers)
            if layer.norm
        }
        return parameters, statistics, optimizer.init(parameters)

    def step(state, batch):
        parameters, statistics, moments = state
        (loss, statistics), gradients = gradient(parameters, statistics, *batch)
        updates, moments = optimizer.update(gradients, moments)
        return (optax.apply_updates(parameters, updates), statistics, moments), loss

    def one_run(state, batches, epochs):
        def epoch(_, last):
            state, losses = jax.lax.scan(step, last[0], batches)
            return state, losses.mean()

        return jax.lax.fori_loop(0, epochs, epoch, (state, np.float32(0)))

    state = jax.tree.map(lambda *leaves: np.stack(leaves), *map(start, task.init_keys))
    shape = runs, -1, training.batch_size
    batches = [a.reshape(*shape, *a.shape[2:]) for a in (task.inputs["train"], task.targets)]
    if runs == 1:  # plain products are faster than batched ones of a single run
        state, batches = jax.tree.map(lambda leaf: leaf[0], (state, batches))
    state, batches = jax.device_put((state, batches))
    all_runs = one_run if runs == 1 else jax.vmap(one_run, (0, 0, None))
    compiled = jax.jit(all_runs, donate_argnums=0, compiler_options=options)

    def train(epochs):
        nonlocal state
        state, losses = compiled(state, batches, epochs)
        return np.asarray(losses).reshape(runs)

    return train


def peers(avx2):
    """Each peer, in each of the settings that can suit it best."""
    # XLA's matrix library helps large networks and slows tiny ones. It cannot be held to AVX2.
    plain = partial(jax_scan, xla_cpu_experimental_ynn_fusion_type="")
    wide = [partial(jax, xla_cpu_prefer_vector_width=512) for jax in (jax_scan, plain)]
    jax = [plain] if avx2 else wide
    return {"loop": [torch_loop], "vmap": [torch_vmap], "compile": [torch_compile], "jax": jax}


ENGINES = {"fused": [fused], "torch": [torch_engine]}
