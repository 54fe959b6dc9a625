"""Whole epochs, and whole sets of predictions, each in one compiled call for every network."""

from typing import Any, NamedTuple

import numpy as np

from redescent.engines.batches import shuffle
from redescent.engines.fused.activations import activate, activate_backward
from redescent.engines.fused.batch import Batch, compiled, entry_point, inlined, pasted, place
from redescent.engines.fused.compiling import compiled_once
from redescent.engines.fused.layout import LINEAR, NORM, PANEL, READOUT
from redescent.engines.fused.learning import Update, learn_linear, update
from redescent.engines.fused.linear import linear, linear_backward
from redescent.engines.fused.losses import cross_entropy, squared_error
from redescent.engines.fused.norm import normalise, normalise_backward
from redescent.engines.fused.readout import read_out, read_out_backward
from redescent.engines.fused.simd import (
    FLUSH_DENORMALS,
    LANES,
    Pointer,
    address,
    store,
    swap_float_mode,
    totals,
    vector,
    where_positive,
    zeros,
)
from redescent.runtime.digests import code_digest

LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


class Machine(NamedTuple):
    """A layout, and the memory that it describes."""

    operations: np.ndarray
    states: np.ndarray
    work: np.ndarray
    live: int
    targets: int
    panel_size: int
    capacity: int
    region: int
    first_vector: int


class Schedule(NamedTuple):
    edges: np.ndarray
    rows: np.ndarray  # room for an epoch's order
    shuffle_unit: int
    keys: np.ndarray
    cross_entropy: bool
    adam: bool
    first_decay: float
    second_decay: float
    weight_decay: float
    decoupled_decay: float  # AdamW's


@inlined
def start_batch(machine: Machine, run: int, begin: int, start: int, end: int) -> Batch:
    """The chunk from `start`, of the rows from `begin` to `end`."""
    rows = min(machine.capacity, end - start)
    state, work = address(machine.states) + run * machine.states.shape[1], address(machine.work)
    first, last = start == begin, start + rows == end
    batch = Batch(state, work, work + machine.live, machine.panel_size, rows, first, last)
    for c in range(0, rows, LANES):
        lanes = vector(address(LANE_NUMBERS), LANES)
        store(batch.live + place(batch, c), where_positive(rows - c - lanes, zeros(1, 1) + 1), 0)
    return batch


@compiled
def fill(batch: Batch, at: int, source: Pointer, units: int, n: int) -> None:
    """Copy consecutive rows of a set that is stored by feature, and zero the padding."""
    for c in range(0, batch.rows, LANES):
        column, left = batch.work + (at + place(batch, c)), batch.rows - c
        for unit in range(units):
            values = vector(source + (unit * n + c), LANES)  # sets end with a spare register
            live = left - vector(address(LANE_NUMBERS), LANES)
            store(column + unit * PANEL, where_positive(live, values), 0)


@compiled
def gather(
    batch: Batch, at: int, source: Pointer, units: int, rows: np.ndarray, first: int
) -> None:
    """Copy chosen rows of a set that is stored by row, and zero the padding."""
    last = batch.work + (at + place(batch, (batch.rows - 1) // LANES * LANES))
    for unit in range(units):
        store(last + unit * PANEL, zeros(1, 1), 0)
    for c in range(batch.rows):
        column, row = batch.work + (at + place(batch, c)), source + rows[first + c] * units
        for unit in range(units):
            column[unit * PANEL] = row[unit]


@compiled
def forward(operations: np.ndarray, batch: Batch, training: bool) -> None:
    for i in range(len(operations)):
        op = operations[i]
        if op.kind == LINEAR:
            linear(op, batch)
        elif op.kind == NORM:
            normalise(op, batch, training)
        elif op.kind == READOUT:
            read_out(op, batch)
        else:
            activate(op, batch)


@pasted
def backward(operations: np.ndarray, batch: Batch, rule: Update) -> None:
    for i in range(len(operations) - 1, -1, -1):
        op = operations[i]
        if op.kind == LINEAR:
            if op.dx >= 0:  # before the weights change
                linear_backward(op, batch)
            learn_linear(op, batch, rule)
        elif op.kind == NORM:
            normalise_backward(op, batch, rule.region)
        elif op.kind == READOUT:
            read_out_backward(op, batch, rule.region)
        else:
            activate_backward(op, batch)


@inlined
def update_rule(
    schedule: Schedule, region: int, rate: float, first_power: float, second_power: float
) -> Update:
    """The optimiser at the step t where the powers are β₁ᵗ and β₂ᵗ."""
    return Update(
        region,
        schedule.adam,
        np.float32(rate / (1 - first_power if schedule.adam else 1.0)),
        np.float32(schedule.first_decay),
        np.float32(1 - schedule.first_decay if schedule.adam else 1.0),
        np.float32(schedule.second_decay),
        np.float32(1 - schedule.second_decay),
        np.float32(1 / np.sqrt(1 - second_power)),
        np.float32(schedule.weight_decay),
        np.float32(schedule.decoupled_decay * (1 - first_power)),
    )


@pasted
def train_epoch(
    machine: Machine,
    schedule: Schedule,
    run: int,
    x: Pointer,
    y: Pointer,
    epoch: int,
    rate: float,
    reported: bool,
) -> float:
    """`x` and `y` are stored by row if rows are shuffled, and by feature if not."""
    operations, edges, order = machine.operations, schedule.edges, schedule.rows
    entry, last = operations[0], operations[len(operations) - 1]
    n, steps = len(order), len(edges) - 1
    if schedule.shuffle_unit:
        shuffle(order, schedule.shuffle_unit, schedule.keys[run], epoch)
    done = float((epoch - 1) * steps)
    first_power, second_power = schedule.first_decay**done, schedule.second_decay**done
    targets, total = address(machine.work) + machine.targets, 0.0
    for step in range(steps):
        first_power *= schedule.first_decay
        second_power *= schedule.second_decay
        rule = update_rule(schedule, machine.region, rate, first_power, second_power)
        begin, end = edges[step], edges[step + 1]
        for start in range(begin, end, machine.capacity):
            batch = start_batch(machine, run, begin, start, end)
            if schedule.shuffle_unit:
                gather(batch, entry.x, x, entry.inputs, order, start)
                gather(batch, machine.targets, y, last.outputs, order, start)
            else:
                fill(batch, entry.x, x + start, entry.inputs, n)
                fill(batch, machine.targets, y + start, last.outputs, n)
            forward(operations, batch, np.bool_(True))
            if schedule.cross_entropy:
                terms = cross_entropy(last, batch, targets, end - begin, reported)
            else:
                terms = squared_error(last, batch, targets, end - begin)
            if reported:
                store(targets, totals(terms), 0)
                total += targets[0] * (end - begin)
            backward(operations, batch, rule)
        vectors = address(machine.states) + (run * machine.states.shape[1] + machine.first_vector)
        update(vectors, vectors + 3 * machine.region, machine.region - machine.first_vector, rule)
    return total / n


def _entry_points(sources: str) -> tuple[Any, Any]:
    # Numba's cache misses edits to other files, but it does hash a function's closure.

    @entry_point
    def train(
        machine: Machine,
        schedule: Schedule,
        x: np.ndarray,
        y: np.ndarray,
        first: int,
        rates: np.ndarray,
        loss: np.ndarray,
    ) -> None:
        _ = sources
        mode = swap_float_mode(FLUSH_DENORMALS)
        for run in range(len(y)):
            inputs, targets = address(x) + run * x.shape[1], address(y) + run * y.shape[1]
            for i in range(len(rates)):
                epoch, rate, reported = first + i, rates[i], i == len(rates) - 1
                loss[run] = train_epoch(
                    machine, schedule, run, inputs, targets, epoch, rate, reported
                )
        swap_float_mode(mode)

    @entry_point
    def predict(machine: Machine, runs: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
        """`x` and `out` are stored by feature, and each feature of `out` is padded to registers."""
        _ = sources
        mode = swap_float_mode(FLUSH_DENORMALS)
        operations = machine.operations
        entry, last = operations[0], operations[len(operations) - 1]
        n, padded_rows = x.shape[1] // entry.inputs, out.shape[2]
        for i in range(len(runs)):
            for start in range(0, n, machine.capacity):
                batch = start_batch(machine, runs[i], start, start, n)
                source = address(x) + (runs[i] * x.shape[1] + start)
                fill(batch, entry.x, source, entry.inputs, n)
                forward(operations, batch, np.bool_(False))
                for unit in range(last.outputs):
                    y = batch.work + (last.y + unit * PANEL)
                    to = address(out) + ((i * last.outputs + unit) * padded_rows + start)
                    for c in range(0, batch.rows, LANES):
                        store(to + c, vector(y + place(batch, c), LANES), 0)
        swap_float_mode(mode)

    return train, predict


train, predict = map(compiled_once, _entry_points(code_digest(__name__)))
