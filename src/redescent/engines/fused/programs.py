"""A step of training, or a prediction, as a list of operations that the kernel runs in order."""

import numpy as np

from redescent.config.training import Training
from redescent.engines.fused.layout import ALIGNMENT, BLOCK, TILE, Allocator, Layout, padded
from redescent.engines.fused.operations import INPUTS, LIVE, NONE, PANEL, ROW, Do, Operation

CHUNK = 128
"""Without batch norm, larger batches pass in chunks of so many rows, which stay in the cache."""
SHALLOW_CHUNK, SHALLOW_INPUTS = 512, 32
SHALLOW_ROWS_PER_INPUT = 5
"""With fewer, the sums across lanes in shallow.py cost more than it saves."""
SMOOTH = {"tanh": Do.TANH, "gelu": Do.GELU}
WEIGHTED = Do.LINEAR, Do.READOUT


class Program:
    """It starts as the network's forward pass. `capacity` is the number of rows in a chunk."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.network = layout, layout.network
        self.work, self.capacity = Allocator(INPUTS), PANEL
        widths = [self.network[0].inputs, *(layer.outputs for layer in self.network)]
        self.values = [self.units(width) for width in widths]
        # A layer's gradient is dead three layers later, so three buffers take turns.
        turns = [self.units(max(widths[1:-1], default=0)) for _ in range(3)]
        self.gradients = [NONE, *(turns[i % 3] for i in range(len(widths) - 2)), self.values[-1]]
        self.targets, self.scratch = self.units(widths[-1]), self.units(TILE)
        self.operations = [op for i in range(len(self.network)) for op in self._layer(i)]

    def units(self, count: int) -> int:
        return self.work.take(padded(count, BLOCK) * PANEL)

    def table(self) -> np.ndarray:
        return np.array(list(map(tuple, self.operations)), ROW)

    def _layer(self, i: int) -> list[Operation]:
        layer = self.network[i]
        skipped = any(after.skip_inputs for after in self.network[i + 1 : i + 2])
        parts = [self._part(i, "linear", source=i)._replace(adds_to_dx=skipped)]
        if layer.norm:
            linear = parts[0]._replace(y=self.units(layer.outputs), bias=NONE, learns_bias=False)
            norm = self._part(i, "norm", source=i)._replace(
                kind=Do.NORM,
                x=linear.y,
                cancelled_bias=parts[0].bias,
                scratch=self.work.take(4 * padded(layer.outputs, ALIGNMENT)),
                running_statistics=self.layout.statistics[f"{i}.norm.running_mean"][0],
            )
            parts = [linear, norm]
        if layer.skip_inputs:
            parts.append(self._part(i, "skip", source=i - 1)._replace(adds_to_y=True))
        last = parts[-1] = parts[-1]._replace(relu=layer.activation == "relu")
        if kind := SMOOTH.get(layer.activation):
            slopes = self.units(layer.outputs)
            parts.append(Operation(kind, outputs=layer.outputs, x=slopes, y=last.y, dy=last.dy))
        return parts

    def _part(self, i: int, part: str, source: int) -> Operation:
        layout, weight, bias = self.layout, f"{i}.{part}.weight", f"{i}.{part}.bias"
        return Operation(
            Do.READOUT if weight == layout.readout else Do.LINEAR,
            inputs=layout.shapes[weight][-1],
            outputs=layout.shapes[weight][0],
            x=self.values[source],
            y=self.values[i + 1],
            dx=self.gradients[source],
            dy=self.gradients[i + 1],
            scratch=self.scratch,
            weight=layout.offsets[weight],
            row_of_tiles=layout.rows_of_tiles.get(weight, 0),
            bias=layout.offsets.get(bias, NONE),
            after_relu=source > 0 and self.network[source - 1].activation == "relu",
            learns_bias=bias in layout.offsets,
        )


def pointwise(kind: Do, op: Operation, y: int, x: int) -> Operation:
    return Operation(kind, outputs=op.outputs, x=x, y=y)


def _backward(op: Operation) -> list[Operation]:
    match op.kind:
        case Do.LINEAR:  # dx needs the weights before they change
            back = [] if op.dx == NONE else [op._replace(kind=Do.LINEAR_BACK)]
            return [*back, op._replace(kind=Do.LINEAR_LEARN)]
        case Do.READOUT:
            return [op._replace(kind=Do.READOUT_BACK)]
        case Do.NORM:
            return [op._replace(kind=Do.NORM_BACK)]
        case Do.SHALLOW:
            only_bias = Operation(Do.READOUT_BACK, dy=op.dy, bias=op.readout_bias, learns_bias=True)
            return [only_bias, op._replace(kind=Do.SHALLOW_LEARN)]
    curved = [] if op.dx == NONE else [pointwise(Do.ADD, op, op.dy, op.dx)]
    return [pointwise(Do.MULTIPLY, op, op.dy, op.x), *curved]


def _merge_if_shallow(program: Program) -> bool:
    """One hidden ReLU layer of few inputs and its readout become one operation: see shallow.py."""
    if [op.kind for op in program.operations] != [Do.LINEAR, Do.READOUT]:
        return False
    hidden, readout = program.operations
    if not hidden.relu or hidden.inputs > SHALLOW_INPUTS or NONE in (hidden.bias, readout.bias):
        return False
    merged = hidden._replace(kind=Do.SHALLOW, y=readout.y, dx=hidden.y, dy=readout.dy)
    program.operations = [merged._replace(readout_weight=readout.weight, readout_bias=readout.bias)]
    return True


def _add_penalty(program: Program) -> list[Operation]:
    """Extend the forward pass, and return the operations that follow the backward pass.

    The slopes of the output by all units pass backward. The penalty C·mean Σ|slope by an input| has
    the gradient of the output's derivative along C·sign(slope), whose tangents pass forward. A
    weight's share is the slope at its end times the tangent at its start. A smooth activation
    also adds f″ × slope × tangent to the gradient that passes through it.
    """
    if any(layer.norm for layer in program.network) or program.network[-1].outputs > 1:
        raise ValueError("the kernel's gradient penalty needs one output, and no batch norm")
    forward = [
        op._replace(dx=program.units(op.outputs)) if op.kind not in WEIGHTED else op
        for op in program.operations
    ]
    sizes = {op.x: op.inputs for op in forward if op.kind in WEIGHTED}
    slopes = {x: program.units(size) for x, size in sizes.items()} | {forward[-1].y: LIVE}
    tangents = {x: program.units(size) for x, size in sizes.items()}
    steps = [op._replace(last_term=False) for op in forward]
    for op in reversed(forward):
        if op.kind in WEIGHTED:
            back = _backward(op._replace(dx=slopes[op.x], dy=slopes[op.y]))[0]
            steps.append(back._replace(learns_weight=False, learns_bias=False))
        else:
            steps.append(pointwise(Do.MULTIPLY, op, op.dx, slopes[op.y]))
            steps.append(pointwise(Do.MULTIPLY, op, slopes[op.y], op.x))
    steps.append(Operation(Do.SIGN, outputs=sizes[INPUTS], x=slopes[INPUTS], y=tangents[INPUTS]))
    for op in forward[:-1]:
        if op.kind in WEIGHTED:
            steps.append(op._replace(x=tangents[op.x], y=tangents[op.y], bias=NONE, relu=False))
            steps += [pointwise(Do.MASK, op, tangents[op.y], op.y)] if op.relu else []
        else:
            steps.append(pointwise(Do.MULTIPLY, op, op.dx, tangents[op.y]))
            steps.append(pointwise(Do.MULTIPLY, op, tangents[op.y], op.x))
    program.operations = steps
    second = (op._replace(learns_bias=False, first_term=False) for op in forward)
    return [
        _backward(op._replace(x=tangents[op.x], dx=NONE, dy=slopes[op.y]))[0]
        for op in second
        if op.kind in WEIGHTED
    ]


def training(layout: Layout, settings: Training, largest_batch: int) -> Program:
    program, penalised = Program(layout), settings.gradient_penalty > 0
    tall = largest_batch >= SHALLOW_ROWS_PER_INPUT * layout.network[0].inputs
    shallow = tall and not penalised and _merge_if_shallow(program)
    forward = len(program.operations)
    penalty = _add_penalty(program) if penalised else []
    backward = [step for op in program.operations[:forward][::-1] for step in _backward(op)]
    loss = Operation(
        Do.CROSS_ENTROPY if settings.loss == "cross_entropy" else Do.SQUARED_ERROR,
        outputs=layout.network[-1].outputs,
        x=program.targets,
        y=program.values[-1],
    )
    waiting = 0 if shallow else layout.first_vector  # LINEAR_LEARN updates its own weights
    update = Operation(Do.UPDATE, outputs=layout.region - waiting, weight=waiting)
    program.operations += [loss, *backward, *penalty, update]
    whole = any(layer.norm for layer in layout.network)
    chunk = largest_batch if whole else SHALLOW_CHUNK if shallow else CHUNK
    program.capacity = padded(min(largest_batch, chunk), PANEL)
    return program


def prediction(layout: Layout) -> Program:
    program = Program(layout)
    _merge_if_shallow(program)
    outputs = layout.network[-1].outputs
    program.operations.append(Operation(Do.EMIT, outputs=outputs, x=program.values[-1], y=0))
    return program


def relu_units(layout: Layout) -> Program:
    """It emits the values of all ReLU units."""
    program, units = Program(layout), 0
    for op in [op for op in program.operations if op.relu]:
        program.operations.append(Operation(Do.EMIT, outputs=op.outputs, x=op.y, y=units))
        units += op.outputs
    return program
