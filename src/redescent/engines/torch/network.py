"""The built-in networks as `nn.Module`s: the readable reference for the fused engine."""

import torch
from torch import Tensor, nn

from redescent.config import models
from redescent.config.networks import Module, Network
from redescent.models import networks
from redescent.runtime.imports import locate


class Layer(nn.Module):
    def __init__(self, layer: networks.Layer) -> None:
        super().__init__()
        norm = nn.BatchNorm1d(layer.outputs, networks.NORM_EPSILON, networks.NORM_MOMENTUM)
        self.linear = nn.Linear(layer.inputs, layer.outputs)
        # Batch norm cancels this bias. Its gradient is rounding noise, which Adam would amplify.
        self.linear.bias.requires_grad_(not layer.norm)
        self.norm = norm if layer.norm else nn.Identity()
        self.skip = nn.Linear(layer.skip_inputs, layer.outputs) if layer.skip_inputs else None
        self.activation = nn.ReLU() if layer.activation == "relu" else nn.Identity()

    def forward(self, x: Tensor, earlier: Tensor) -> Tensor:
        y = self.norm(self.linear(x))
        return self.activation(y if self.skip is None else y + self.skip(earlier))


class Layers(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        earlier = x
        for layer in self:
            earlier, x = x, layer(x, earlier)
        return x


def build(model: models.Trained, features: int, key: int) -> nn.Module:
    """A run's module, with the initial weights of its key."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(key)
        return locate(model.fitted_by)(model, features, key)


def own(model: Module, features: int, key: int) -> nn.Module:
    return locate(model.path)(features, **model.keywords)


def built_in(model: Network, features: int, key: int) -> nn.Module:
    layers = networks.layers(model, features)
    network = Layers(map(Layer, layers))
    initial = networks.initial_parameters(layers, model, key)
    for name, parameter in network.named_parameters():
        parameter.data = torch.from_numpy(initial[name])
    return network
