"""The built-in networks as `nn.Module`s: the readable reference for the fused engine."""

import inspect
from typing import Any

import torch
from torch import Tensor, nn

from redescent.config import models
from redescent.config.networks import Module, Network
from redescent.models import networks
from redescent.runtime.imports import locate

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "gelu": nn.GELU, "linear": nn.Identity}


class Layer(nn.Module):
    def __init__(self, layer: networks.Layer) -> None:
        super().__init__()
        norm = nn.BatchNorm1d(layer.outputs, networks.NORM_EPSILON, networks.NORM_MOMENTUM)
        self.linear = nn.Linear(layer.inputs, layer.outputs, layer.bias)
        if layer.norm and layer.bias:
            # Batch norm cancels this bias. Its gradient is rounding noise, which Adam amplifies.
            self.linear.bias.requires_grad_(False)
        self.norm = norm if layer.norm else nn.Identity()
        skip = layer.skip_inputs
        self.skip = nn.Linear(skip, layer.outputs, layer.bias) if skip else None
        self.activation = ACTIVATIONS[layer.activation]()

    def forward(self, x: Tensor, earlier: Tensor) -> Tensor:
        y = self.norm(self.linear(x))
        return self.activation(y if self.skip is None else y + self.skip(earlier))


class Layers(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        earlier = x
        for layer in self:
            earlier, x = x, layer(x, earlier)
        return x


def build(model: models.Trained, features: int, key: int, outputs: int = 1) -> nn.Module:
    """A run's module, with the initial weights of its key."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(key)
        return locate(model.fitted_by)(model, features, key, outputs)


def own(model: Module, features: int, key: int, outputs: int) -> nn.Module:
    return locate(model.path)(features, **own_keywords(model, outputs))


def own_keywords(model: Module, outputs: int) -> dict[str, Any]:
    """A module is told the number of outputs if it has an argument of that name."""
    asks = "outputs" in inspect.signature(locate(model.path)).parameters
    return ({"outputs": outputs} if asks else {}) | model.keywords


def built_in(model: Network, features: int, key: int, outputs: int) -> nn.Module:
    layers = networks.layers(model, features, outputs)
    network = Layers(map(Layer, layers))
    initial = networks.initial_parameters(layers, model, key)
    for name, parameter in network.named_parameters():
        parameter.data = torch.from_numpy(initial[name])
    return network
