"""Autoencoders without biases, side by side along a first axis, trained by gradient descent."""

from itertools import pairwise

import numpy as np

from redescent.config.studies import Encoder


def initial_weights(
    encoder: Encoder, dimension: int, randoms: list[np.random.Generator]
) -> list[np.ndarray]:
    """Each layer's matrices, of shape (runs, inputs, outputs)."""
    return [
        np.stack([random.normal(0, encoder.init_scale / np.sqrt(a), (a, b)) for random in randoms])
        for a, b in pairwise([dimension, *encoder.hidden, dimension])
    ]


def forward(encoder: Encoder, weights: list[np.ndarray], x: np.ndarray) -> list[np.ndarray]:
    """Each layer's input, and last the output."""
    values = [x]
    for layer in weights[:-1]:
        value = values[-1] @ layer
        values.append(np.tanh(value) if encoder.activation == "tanh" else value)
    return [*values, values[-1] @ weights[-1]]


def descend(encoder: Encoder, weights: list[np.ndarray], x: np.ndarray, rate: float) -> None:
    """One step, in place, on the mean squared error of reproducing x."""
    *inputs, output = forward(encoder, weights, x)
    slope = 2 * (output - x) / x[0].size
    for layer, value in zip(weights[::-1], inputs[::-1], strict=True):
        gradient, slope = value.swapaxes(1, 2) @ slope, slope @ layer.swapaxes(1, 2)
        if encoder.activation == "tanh":
            slope *= 1 - value**2
        layer -= rate * gradient
