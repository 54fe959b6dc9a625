"""Where the kernel finds everything: a network as a table of operations on two flat arrays.

A run's `state` holds four equal regions (parameters, two moments, gradients), then batch norm's
running statistics. A weight matrix is padded with zeros and stored in BLOCK × BLOCK tiles, each
column by column. The weights of a last layer with one output are a plain vector.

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

LINEAR, NORM, READOUT, TANH, GELU = range(5)
SMOOTH = {"tanh": TANH, "gelu": GELU}

OPERATION = np.dtype(
    [
        (field, np.int64)
        for field in (
            "kind",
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
            "bias",  # -1 without one
            "running_statistics",  # mean, then variance
            # Flags
            "adds_to_y",
            "adds_to_dx",
            "learns_bias",  # not before batch norm, which cancels it: its gradient is exactly zero
            "relu",
            "after_relu",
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
        last = network[-1]
        if last.norm or last.skip_inputs or last.activation != "linear":
            raise ValueError("the last layer must be a plain linear one")
        self._readout = f"{len(network) - 1}.linear.weight" if last.outputs == 1 else ""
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
            if len(shape) == 2 and name != self._readout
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

        self.live, self.targets = work.take(PANEL), units(network[-1].outputs)
        widths = [network[0].inputs, *(layer.outputs for layer in network)]
        values = [units(width) for width in widths]
        # A layer's gradient is dead three layers later, so three buffers take turns.
        turns = [units(max(widths[1:])) for _ in range(3)]
        gradients = [-1, *(turns[i % 3] for i in range(len(network) - 1)), values[-1]]
        shared = {"regrouped": units(TILE)}
        rectified = [False, *(layer.activation == "relu" for layer in network)]
        sources = [
            {"x": x, "dx": dx, "after_relu": relu}
            for x, dx, relu in zip(values, gradients, rectified, strict=True)
        ]
        self.statistics: dict[str, np.ndarray] = {}
        """The positions in `state` of batch norm's running means and variances."""
        operations = []
        for i, layer in enumerate(network):
            y = {"y": values[i + 1], "dy": gradients[i + 1]}
            skipped = any(after.skip_inputs for after in network[i + 1 : i + 2])
            linear = self._tensors(i, "linear") | sources[i] | y | {"adds_to_dx": skipped}
            operations.append(linear)
            if layer.norm:
                linear |= {"y": units(layer.outputs), "learns_bias": False}
                size = padded(layer.outputs, ALIGNMENT)
                norm = {
                    "kind": NORM,
                    "x": linear["y"],
                    "batch_statistics": work.take(4 * size),
                    "running_statistics": state.take(2 * size),
                }
                operations.append(self._tensors(i, "norm") | norm | y)
                means = norm["running_statistics"] + np.arange(layer.outputs)
                self.statistics[f"{i}.norm.running_mean"] = means
                self.statistics[f"{i}.norm.running_var"] = means + size
            if layer.skip_inputs:
                skip = sources[i - 1] | {"adds_to_y": True}
                operations.append(self._tensors(i, "skip") | skip | y)
            operations[-1]["relu"] = rectified[i + 1]
            if kind := SMOOTH.get(layer.activation):
                slopes = units(layer.outputs)
                operations.append({"kind": kind, "outputs": layer.outputs, "x": slopes} | y)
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
            "kind": READOUT if weight == self._readout else LINEAR,
            "outputs": self.shapes[weight][0],
            "inputs": self.shapes[weight][-1],
            "weight": self.offsets[weight],
            "row_of_tiles": self.rows_of_tiles.get(weight, 0),
            "bias": self.offsets.get(bias, -1),
            "learns_bias": bias in self.offsets,
        }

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

    def relu_rows(self) -> np.ndarray:
        """The offset in `work` of each ReLU unit's row."""
        relus = self.operations[self.operations["relu"] == 1][["y", "outputs"]].tolist()
        rows = [y + unit * PANEL for y, width in relus for unit in range(width)]
        return np.array(rows, np.int64)
