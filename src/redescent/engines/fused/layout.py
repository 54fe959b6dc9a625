"""Where the kernel finds everything: a network as a table of operations on two flat arrays.

A run's `state` holds four equal regions (parameters, two moments, gradients), then batch norm's
running statistics. A weight matrix is padded with zeros and stored in BLOCK × BLOCK tiles, each
column by column. The last layer's weights are a plain vector.

The `work` array holds a row for each unit, and a column for each row of the batch. So vectors run
along the batch: narrow layers waste no lanes, and no pass needs a transpose. It is cut into panels
of PANEL columns, stored one after another, which makes every stride within a panel a constant.
"""

import numpy as np

from redescent.models.networks import Layer, shapes

BLOCK = 4
TILE = BLOCK * BLOCK
ALIGNMENT = 16  # floats in a cache line, and in the widest register
PANEL = 64
CHUNK = 128
"""Without batch norm, larger batches pass in chunks of so many rows, which stay in the cache."""

OPERATION = np.dtype(
    [
        (field, np.int64)
        for field in (
            "is_norm",  # else it is linear
            "inputs",
            "outputs",
            # Offsets in `work` of its input and output, and of the loss's gradients by them
            "x",
            "y",
            "dx",  # -1 for the network's input, which needs none
            "dy",
            "batch_statistics",  # mean, variance, 1/SD and γ/SD
            "regrouped",  # room for TILE units of dy in another order
            # Offsets in `state`
            "weight",
            "row_of_tiles",  # how far apart they are
            "bias",  # -1 before batch norm, which cancels it: its gradient is exactly zero
            "running_statistics",  # mean, then variance
            # Flags
            "adds_to_y",
            "adds_to_dx",
            "relu",
        )
    ]
)


def padded(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def aligned_zeros(*shape: int) -> np.ndarray:
    size = int(np.prod(shape))
    raw = np.zeros(size + ALIGNMENT, np.float32)
    start = -raw.ctypes.data // raw.itemsize % ALIGNMENT
    return raw[start : start + size].reshape(shape)


class _Allocator:
    def __init__(self, start: int = 0) -> None:
        self.end = start

    def take(self, size: int) -> int:
        start, self.end = self.end, self.end + padded(size, ALIGNMENT)
        return start


class Layout:
    def __init__(self, network: list[Layer], largest_batch: int) -> None:
        whole = any(layer.norm for layer in network)
        self.capacity = padded(largest_batch if whole else min(largest_batch, CHUNK), PANEL)
        self._place_parameters(network)
        self._place_operations(network)

    def _place_parameters(self, network: list[Layer]) -> None:
        self.shapes = shapes(network)
        # Rows a power of two apart would compete for the same few cache sets.
        self.rows_of_tiles = {
            name: padded(shape[1], BLOCK) * BLOCK | TILE
            for name, shape in self.shapes.items()
            if len(shape) == 2 and not name.startswith(f"{len(network) - 1}.")
        }
        region = _Allocator()
        self.offsets = {
            name: region.take(padded(self.shapes[name][0], BLOCK) // BLOCK * row)
            for name, row in self.rows_of_tiles.items()
        }
        self.first_vector = region.end
        for name, shape in self.shapes.items():
            if name not in self.offsets:
                self.offsets[name] = region.take(shape[-1])
        self.region = region.end

    def _place_operations(self, network: list[Layer]) -> None:
        state, work = _Allocator(4 * self.region), _Allocator()

        def units(count: int) -> int:
            return work.take(padded(count, BLOCK) * PANEL)

        self.live, self.targets = work.take(PANEL), work.take(PANEL)
        widths = [network[0].inputs, *(layer.outputs for layer in network)]
        values = [units(width) for width in widths]
        # A layer's gradient is dead three layers later, so three buffers take turns.
        turns = [units(max(widths[1:])) for _ in range(3)]
        gradients = [-1, *(turns[i % 3] for i in range(len(network) - 1)), values[-1]]
        shared = {"regrouped": units(TILE)}
        operations = []
        for i, layer in enumerate(network):
            x, y = (
                {"x": values[i], "dx": gradients[i]},
                {"y": values[i + 1], "dy": gradients[i + 1]},
            )
            skipped = any(after.skip_inputs for after in network[i + 1 : i + 2])
            linear = self._tensors(i, "linear") | x | y | {"adds_to_dx": skipped}
            operations.append(linear)
            if layer.norm:
                linear |= {"y": units(layer.outputs), "bias": -1}
                size = padded(layer.outputs, ALIGNMENT)
                norm = {
                    "is_norm": True,
                    "x": linear["y"],
                    "batch_statistics": work.take(4 * size),
                    "running_statistics": state.take(2 * size),
                }
                operations.append(self._tensors(i, "norm") | norm | y)
            if layer.skip_inputs:
                skip = {"x": values[i - 1], "dx": gradients[i - 1], "adds_to_y": True}
                operations.append(self._tensors(i, "skip") | skip | y)
            operations[-1]["relu"] = layer.activation == "relu"
        fields = OPERATION.names or ()
        rows = [
            tuple((shared | operation).get(field, 0) for field in fields)
            for operation in operations
        ]
        self.operations = np.array(rows, OPERATION)
        self.state_size = state.end
        self.panel_size = work.end | ALIGNMENT  # odd, like a row of tiles

    def _tensors(self, layer: int, part: str) -> dict[str, int]:
        weight, bias = f"{layer}.{part}.weight", f"{layer}.{part}.bias"
        return {
            "outputs": self.shapes[weight][0],
            "inputs": self.shapes[weight][-1],
            "weight": self.offsets[weight],
            "row_of_tiles": self.rows_of_tiles.get(weight, 0),
            "bias": self.offsets[bias],
        }

    def positions(self, name: str) -> np.ndarray:
        """Where each entry of a parameter tensor lies in a region."""
        shape = self.shapes[name]
        if name not in self.rows_of_tiles:
            return self.offsets[name] + np.arange(shape[-1]).reshape(shape)
        row, column = np.ogrid[: shape[0], : shape[1]]
        start = self.offsets[name] + row // BLOCK * self.rows_of_tiles[name]
        return start + column * BLOCK + row % BLOCK

    def running_statistics(self) -> np.ndarray:
        """The positions in `state` of all running means, and of all running variances."""
        norms = self.operations[self.operations["is_norm"] == 1]
        positions = [
            [start + unit, start + padded(width, ALIGNMENT) + unit]
            for start, width in norms[["running_statistics", "outputs"]].tolist()
            for unit in range(width)
        ]
        return np.array(positions, np.int64).reshape(-1, 2).T

    def relu_rows(self) -> np.ndarray:
        """The offset in `work` of each ReLU unit's row."""
        relus = self.operations[self.operations["relu"] == 1][["y", "outputs"]].tolist()
        rows = [y + unit * PANEL for y, width in relus for unit in range(width)]
        return np.array(rows, np.int64)
