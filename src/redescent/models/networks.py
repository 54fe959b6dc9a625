"""A network as data: its layers, and its initial parameters."""

from dataclasses import dataclass
from math import prod

import numpy as np

from redescent.config.networks import Network, Skip

NORM_EPSILON = 1e-5
NORM_MOMENTUM = 0.1


@dataclass(frozen=True)
class Layer:
    """activation(norm(linear(x)) + skip(the previous layer's x)), or the parts that it has."""

    inputs: int
    outputs: int
    norm: bool = False
    activation: str = "linear"
    skip_inputs: int = 0
    bias: bool = True
    """Of `linear` and `skip`. Batch norm always has its own."""

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Its parameter tensors, under PyTorch's names."""
        shapes = {"linear.weight": (self.outputs, self.inputs), "linear.bias": (self.outputs,)}
        if self.norm:
            shapes |= {"norm.weight": (self.outputs,), "norm.bias": (self.outputs,)}
        if self.skip_inputs:
            shapes |= {
                "skip.weight": (self.outputs, self.skip_inputs),
                "skip.bias": (self.outputs,),
            }
        absent = () if self.bias else ("linear.bias", "skip.bias")
        return {name: shape for name, shape in shapes.items() if name not in absent}


def layers(model: Network, features: int, outputs: int = 1) -> list[Layer]:
    skips = isinstance(model, Skip)
    widths = [features, *model.widths, *([5, 2] if skips else [])]
    hidden = [
        Layer(
            inputs=widths[i],
            outputs=widths[i + 1],
            norm=model.batch_norm,
            activation=model.activation,
            skip_inputs=widths[i - 1] if skips and i % 2 else 0,  # the end of a skipping block
            bias=model.bias,
        )
        for i in range(len(widths) - 1)
    ]
    return [*hidden, Layer(widths[-1], outputs, bias=model.bias)]


def shapes(network: list[Layer]) -> dict[str, tuple[int, ...]]:
    return {
        f"{i}.{name}": shape
        for i, layer in enumerate(network)
        for name, shape in layer.shapes().items()
    }


def count_parameters(network: list[Layer]) -> int:
    return sum(prod(shape) for shape in shapes(network).values())


def initial_parameters(network: list[Layer], model: Network, key: int) -> dict[str, np.ndarray]:
    """Batch norm starts as plain standardisation, and the bias that it cancels stays at zero."""
    random, sizes = np.random.default_rng(key), shapes(network)

    def start(name: str) -> np.ndarray:
        layer, part, tensor = name.split(".")
        shape, scale = sizes[name], sizes[f"{layer}.{part}.weight"][-1] ** -0.5
        if part == "norm":
            return np.full(shape, tensor == "weight")
        cancelled = (part, tensor) == ("linear", "bias") and network[int(layer)].norm
        if model.init == "pytorch" and not cancelled:
            return random.uniform(-scale, scale, shape)
        if tensor == "weight":
            return random.normal(0, model.init_std or model.init_scale * scale, shape)
        return np.zeros(shape)

    return {name: start(name).astype(np.float32) for name in sizes}
