"""Whether a user's module is a network that the fused engine has, and if so, which.

A graph shows only what one pass did with the input. So the module is also searched for what a
graph leaves out, and then compared with the network that was read from it.
"""

import pickle
import random
from collections import Counter

import numpy as np
import torch
from torch import Tensor, nn

from redescent.config.networks import Module
from redescent.config.training import Training
from redescent.engines.torch import fx_graph
from redescent.engines.torch.fx_graph import Trace, UnfusableError
from redescent.engines.torch.network import Layer, Layers, build
from redescent.engines.torch.stack import by_row
from redescent.engines.torch.structure import structure

ROWS = 11
HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"


def obstacle(model: Module, features: int, outputs: int, training: Training) -> str:
    """What keeps the module off the fused engine, if anything does."""
    try:
        trace(model, features, outputs, training)
    except UnfusableError as error:
        return str(error)
    return ""


def trace(model: Module, features: int, outputs: int, training: Training) -> tuple[Trace, object]:
    """The checked trace, and the `structure` of the modules for which it holds."""
    module = build(model, features, 0, outputs)
    as_built = structure(module)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        _refuse_hooks(module)
        found = _in_both_modes(module)
        _refuse_other_tensors(module, found)
        if found.log_softmax and training.loss != "cross_entropy":  # which it does not change
            raise UnfusableError("`log_softmax`")
        if training.gradient_penalty and any(layer.norm for layer in found.layers):
            raise UnfusableError("batch norm under `gradient_penalty`")
        widths = [features, *(layer.outputs for layer in found.layers)]
        if [*(layer.inputs for layer in found.layers), outputs] != widths:
            raise UnfusableError("reshaping that changes a row's length")
        try:
            _compare(module, found)
        except (RuntimeError, ValueError) as error:
            raise UnfusableError(f"code that fails on {ROWS} rows ({error})") from None
    return found, as_built


def _refuse_hooks(module: nn.Module) -> None:
    hooks = [getattr(part, name) for part in module.modules() for name in HOOKS]
    hooks += [getattr(nn.modules.module, f"_global{name}") for name in HOOKS]
    if any(hooks):
        raise UnfusableError("a hook")


def _in_both_modes(module: nn.Module) -> Trace:
    def all_but_tensors() -> tuple[object, bytes]:
        streams = torch.get_rng_state().numpy(), np.random.get_state(), random.getstate()  # noqa: NPY002
        return structure(module.eval()), pickle.dumps(streams)

    before, found = all_but_tensors(), fx_graph.read(module, training=True)
    if found != fx_graph.read(module, training=False):
        raise UnfusableError("other layers in training than in evaluation")
    if all_but_tensors() != before:
        raise UnfusableError("a `forward` that draws random numbers or sets attributes")
    return found


def _refuse_other_tensors(module: nn.Module, found: Trace) -> None:
    """The kernel trains every weight, and each on its own."""
    state = module.state_dict(keep_vars=True)
    uses = Counter(state[name].data_ptr() for name in found.names.values())
    for name, tensor in [*module.named_parameters(), *module.named_buffers()]:
        is_statistic = name.endswith(("running_mean", "running_var", "num_batches_tracked"))
        if not uses[tensor.data_ptr()]:
            raise UnfusableError(f"a tensor outside its layers, `{name}`")
        if uses[tensor.data_ptr()] > 1:
            raise UnfusableError(f"a shared tensor, `{name}`")
        if not (tensor.requires_grad or is_statistic):
            raise UnfusableError(f"a frozen tensor, `{name}`")


def _compare(module: nn.Module, found: Trace) -> None:
    """With random weights, since zeros or ones would hide a difference."""
    state = module.float().state_dict(keep_vars=True)
    for parameter in module.parameters():
        parameter.data.uniform_(-1, 1).mul_(2 * parameter.shape[-1] ** -0.5)
    read = Layers(map(Layer, found.layers)).requires_grad_()
    read.load_state_dict({ours: state[theirs] for ours, theirs in found.names.items()})
    x = torch.randn(ROWS, found.layers[0].inputs)
    slopes = torch.randn(ROWS, found.layers[-1].outputs)
    parameters = dict(read.named_parameters())

    def results(y: Tensor, parameters: list[Tensor]) -> list[Tensor]:
        y = by_row(y, *slopes.shape)
        return [y, *torch.autograd.grad((y * slopes).sum(), parameters, materialize_grads=True)]

    for training in True, False:  # the second pass shows the running statistics of the first
        y = read.train(training)(x)
        ours = results(y.log_softmax(1) if found.log_softmax else y, [*parameters.values()])
        y = module.train(training)(x.clone())
        theirs = results(y, [state[found.names[name]] for name in parameters])
        # Both take the same steps in PyTorch, so even their rounding is the same.
        if not all(map(torch.allclose, ours, theirs, strict=True)):
            raise UnfusableError("outputs or gradients that differ from those of its trace")
