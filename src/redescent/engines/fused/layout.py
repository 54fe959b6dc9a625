"""Where a network's tensors lie in a run's `state`.

It holds four equal regions (parameters, two moments, gradients), then batch norm's running
statistics. A weight matrix is padded with zeros and stored in BLOCK × BLOCK tiles, each column by
column. The weights of a last layer with one output, the readout, are a plain vector.
"""

from math import prod

import numpy as np

from redescent.models.networks import Layer, shapes

BLOCK = 4
TILE = BLOCK * BLOCK
ALIGNMENT = 16  # floats in a cache line, and in the widest register


def padded(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def aligned_zeros(*shape: int) -> np.ndarray:
    """The kernel may read one register past the end."""
    size = prod(shape)
    raw = np.zeros(size + 2 * ALIGNMENT, np.float32)
    start = -raw.ctypes.data // raw.itemsize % ALIGNMENT
    return raw[start : start + size].reshape(shape)


def _row_of_tiles(inputs: int) -> int:
    """Long rows a power of two apart would compete for the same few cache sets."""
    size = padded(inputs, BLOCK) * BLOCK
    return size | TILE if size >= 8 * TILE else size


class Allocator:
    def __init__(self, start: int = 0) -> None:
        self.end = start

    def take(self, size: int, unit: int = ALIGNMENT) -> int:
        start, self.end = self.end, self.end + padded(size, unit)
        return start


class Layout:
    def __init__(self, network: list[Layer]) -> None:
        last = network[-1]
        if last.norm or last.skip_inputs or last.activation != "linear":
            raise ValueError("the last layer must be a plain linear one")
        self.network, self.shapes = network, shapes(network)
        self.readout = f"{len(network) - 1}.linear.weight" if last.outputs == 1 else ""
        self._place_parameters()
        self._place_statistics()

    def _place_parameters(self) -> None:
        self.rows_of_tiles = {
            name: _row_of_tiles(shape[1])
            for name, shape in self.shapes.items()
            if len(shape) == 2 and name != self.readout
        }
        region = Allocator()
        self.offsets = {
            name: region.take(padded(self.shapes[name][0], BLOCK) // BLOCK * row)
            for name, row in self.rows_of_tiles.items()
        }
        self.first_vector = region.end
        for name, shape in self.shapes.items():
            if name not in self.offsets:
                self.offsets[name] = region.take(shape[-1], BLOCK)
        self.region = padded(region.end, ALIGNMENT)

    def _place_statistics(self) -> None:
        state = Allocator(4 * self.region)
        self.statistics = {
            f"{i}.norm.running_{name}": state.take(layer.outputs) + np.arange(layer.outputs)
            for i, layer in enumerate(self.network)
            if layer.norm
            for name in ("mean", "var")
        }
        self.state_size = state.end

    def positions(self, name: str) -> np.ndarray:
        """Where each entry of a parameter tensor lies in a region."""
        shape = self.shapes[name]
        if name not in self.rows_of_tiles:
            return self.offsets[name] + np.arange(shape[-1]).reshape(shape)
        row, column = np.ogrid[: shape[0], : shape[1]]
        start = self.offsets[name] + row // BLOCK * self.rows_of_tiles[name]
        return start + column * BLOCK + row % BLOCK

    def tensors(self, state: np.ndarray) -> dict[str, np.ndarray]:
        """One run's parameters and running statistics."""
        positions = {name: self.positions(name) for name in self.shapes} | self.statistics
        return {name: state[at] for name, at in positions.items()}
