"""A network as data: its layers, and its initial parameters."""

from dataclasses import dataclass
from math import prod

import numpy as np

from redescent.config.networks import Network, Skip

NORM_EPSILON = 1e-5
NORM_MOMENTUM = 0.1


@dataclass(frozen=True)
class Layer:
    """relu(norm(linear(x)) + skip(the previous layer's x)), or those parts that it has."""

    inputs: int
    outputs: int
    norm: bool = False
    relu: bool = False
    skip_inputs: int = 0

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
        return shapes


def layers(model: Network, features: int) -> list[Layer]:
    skips = isinstance(model, Skip)
    widths = [features, *model.widths, *([5, 2] if skips else [])]
    hidden = [
        Layer(
            inputs=widths[i],
            outputs=widths[i + 1],
            norm=model.batch_norm,
            relu=True,
            skip_inputs=widths[i - 1] if skips and i % 2 else 0,  # the end of a skipping block
        )
        for i in range(len(widths) - 1)
    ]
    return [*hidden, Layer(widths[-1], 1)]


def shapes(network: list[Layer]) -> dict[str, tuple[int, ...]]:
    return {
        f"{i}.{name}": shape
        for i, layer in enumerate(network)
        for name, shape in layer.shapes().items()
    }


def count_parameters(network: list[Layer]) -> int:
    return sum(prod(shape) for shape in shapes(network).values())


def initial_parameters(
    network: list[Layer], init_std: float | None, key: int
) -> dict[str, np.ndarray]:
    """Gaussian weights, zero biases, and batch norm that starts as plain standardisation."""
    random = np.random.default_rng(key)

    def start(name: str, shape: tuple[int, ...]) -> np.ndarray:
        if len(shape) == 2:
            return random.normal(0, init_std or shape[1] ** -0.5, shape)
        return np.full(shape, name.endswith("norm.weight"))

    return {name: start(name, shape).astype(np.float32) for name, shape in shapes(network).items()}
