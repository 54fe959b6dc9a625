"""Where the kernel finds everything: a network as a table of operations on two flat arrays.

A run's `state` holds four equal regions (parameters, two moments, gradients), then batch norm's
running statistics. A weight matrix is padded with zeros and stored in BLOCK × BLOCK tiles, each
column by column.

The `work` array holds a row for each unit, and a column for each row of the batch. So vectors run
along the batch: narrow layers waste no lanes, and no pass needs a transpose. It is cut into panels
of PANEL columns, stored one after another, which makes every stride within a panel a constant.
"""

import numpy as np

from redescent.models.networks import Layer, shapes

BLOCK = 4
ALIGNMENT = 16  # floats in a cache line, and in the widest register
PANEL = 64
CHUNK = 256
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
            "batch_statistics",  # mean, then 1/SD, then two rows of scratch
            # Offsets in `state`
            "weight",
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
        matrices_first = sorted(self.shapes, key=lambda name: -len(self.shapes[name]))
        region = _Allocator()
        self.offsets = {
            name: region.take(int(np.prod([padded(size, BLOCK) for size in self.shapes[name]])))
            for name in matrices_first
        }
        self.first_vector = self.offsets["0.linear.bias"]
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
        gradients = [-1, *(turns[i % 3] for i in range(len(network) - 1)), units(1)]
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
            operations[-1]["relu"] = layer.relu
        fields = OPERATION.names or ()
        rows = [tuple(operation.get(field, 0) for field in fields) for operation in operations]
        self.operations = np.array(rows, OPERATION)
        self.state_size = state.end
        # Panels a power of two apart would compete for the same few cache sets.
        self.panel_size = work.end | ALIGNMENT

    def _tensors(self, layer: int, part: str) -> dict[str, int]:
        weight, bias = f"{layer}.{part}.weight", f"{layer}.{part}.bias"
        return {
            "outputs": self.shapes[weight][0],
            "inputs": self.shapes[weight][-1],
            "weight": self.offsets[weight],
            "bias": self.offsets[bias],
        }

    def positions(self, name: str) -> np.ndarray:
        """Where each entry of a parameter tensor lies in a region."""
        shape = self.shapes[name]
        if len(shape) == 1:
            return self.offsets[name] + np.arange(shape[0])
        row, column = np.ogrid[: shape[0], : shape[1]]
        tile = row // BLOCK * (padded(shape[1], BLOCK) // BLOCK) + column // BLOCK
        return self.offsets[name] + (tile * BLOCK + column % BLOCK) * BLOCK + row % BLOCK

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
