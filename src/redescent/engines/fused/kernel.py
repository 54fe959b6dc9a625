"""Whole epochs, and whole sets of predictions, each in one compiled call for every network."""

import getpass
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock
from numba import njit, typeof

from redescent.code import code_digest
from redescent.engines.batches import shuffle
from redescent.engines.fused.layout import PANEL
from redescent.engines.fused.operations import (
    Batch,
    Update,
    compiled,
    inlined,
    learn_linear,
    linear,
    linear_backward,
    normalise,
    normalise_backward,
    place,
    update,
)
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
    adam: bool
    learning_rate: float
    first_decay: float
    second_decay: float
    weight_decay: float


@inlined
def start_batch(machine: Machine, run: int, rows: int) -> Batch:
    state, work = address(machine.states) + run * machine.states.shape[1], address(machine.work)
    batch = Batch(state, work, work + machine.live, machine.panel_size, rows)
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


@inlined
def forward(operations: np.ndarray, batch: Batch, training: bool) -> None:
    for i in range(len(operations)):
        if operations[i].is_norm:
            normalise(operations[i], batch, training)
        else:
            linear(operations[i], batch)


@inlined
def backward(operations: np.ndarray, batch: Batch, rule: Update, first: bool, last: bool) -> None:
    for i in range(len(operations) - 1, -1, -1):
        op = operations[i]
        if op.is_norm:
            normalise_backward(op, batch, rule.region)
            continue
        if op.dx >= 0:  # before the weights change
            linear_backward(op, batch)
        learn_linear(op, batch, rule, first, last)


@inlined
def squared_error(op: Any, batch: Batch, targets: Pointer, batch_rows: int) -> float:
    """Sum the squared errors, and start the backward pass with the MSE's gradient."""
    y, dy, squares = batch.work + op.y, batch.work + op.dy, zeros(1, 1)
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        error = (vector(y + c, LANES) - vector(targets + c, LANES)) * vector(batch.live + c, LANES)
        squares += error * error
        store(dy + c, error * np.float32(2 / batch_rows), 0)
    store(targets, totals(squares), 0)
    return targets[0]


@inlined
def update_rule(schedule: Schedule, region: int, first_power: float, second_power: float) -> Update:
    """The optimiser at the step t where the powers are β₁ᵗ and β₂ᵗ."""
    return Update(
        region,
        schedule.adam,
        np.float32(schedule.learning_rate / (1 - first_power if schedule.adam else 1.0)),
        np.float32(schedule.first_decay),
        np.float32(1 - schedule.first_decay if schedule.adam else 1.0),
        np.float32(schedule.second_decay),
        np.float32(1 - schedule.second_decay),
        np.float32(1 / np.sqrt(1 - second_power)),
        np.float32(schedule.weight_decay),
    )


@compiled
def train_epoch(
    machine: Machine, schedule: Schedule, run: int, x: Pointer, y: Pointer, epoch: int
) -> float:
    """`x` is stored by row if rows are shuffled, and by feature if not."""
    operations, edges, order = machine.operations, schedule.edges, schedule.rows
    entry, n, steps = operations[0], len(order), len(edges) - 1
    if schedule.shuffle_unit:
        shuffle(order, schedule.shuffle_unit, schedule.keys[run], epoch)
    done = float((epoch - 1) * steps)
    first_power, second_power = schedule.first_decay**done, schedule.second_decay**done
    targets, total = address(machine.work) + machine.targets, 0.0
    for step in range(steps):
        first_power *= schedule.first_decay
        second_power *= schedule.second_decay
        rule = update_rule(schedule, machine.region, first_power, second_power)
        begin, end = edges[step], edges[step + 1]
        for start in range(begin, end, machine.capacity):
            batch = start_batch(machine, run, min(machine.capacity, end - start))
            if schedule.shuffle_unit:
                gather(batch, entry.x, x, entry.inputs, order, start)
                gather(batch, machine.targets, y, np.int64(1), order, start)
            else:
                fill(batch, entry.x, x + start, entry.inputs, n)
                fill(batch, machine.targets, y + start, np.int64(1), n)
            forward(operations, batch, np.bool_(True))
            total += squared_error(operations[len(operations) - 1], batch, targets, end - begin)
            backward(operations, batch, rule, start == begin, start + batch.rows == end)
        state = address(machine.states) + run * machine.states.shape[1]
        for at in range(machine.first_vector, machine.region, LANES):
            update(state + at, vector(state + (3 * machine.region + at), LANES), rule)
    return total / n


def _entry_points(sources: str) -> tuple[Any, Any]:
    # Numba's cache misses edits to other files, but it does hash a function's closure.

    @njit(cache=True, nogil=True)
    def train(
        machine: Machine,
        schedule: Schedule,
        x: np.ndarray,
        y: np.ndarray,
        first: int,
        last: int,
        loss: np.ndarray,
    ) -> None:
        _ = sources
        mode = swap_float_mode(FLUSH_DENORMALS)
        for run in range(len(y)):
            inputs, targets = address(x) + run * x.shape[1], address(y) + run * y.shape[1]
            for epoch in range(first, last + 1):
                loss[run] = train_epoch(machine, schedule, run, inputs, targets, epoch)
        swap_float_mode(mode)

    @njit(cache=True, nogil=True)
    def predict(machine: Machine, runs: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
        """`x` is stored by feature."""
        _ = sources
        mode = swap_float_mode(FLUSH_DENORMALS)
        operations, n = machine.operations, out.shape[1]
        for i in range(len(runs)):
            for start in range(0, n, machine.capacity):
                batch = start_batch(machine, runs[i], min(machine.capacity, n - start))
                source = address(x) + (runs[i] * x.shape[1] + start)
                fill(batch, operations[0].x, source, operations[0].inputs, n)
                forward(operations, batch, np.bool_(False))
                y = batch.work + operations[len(operations) - 1].y
                for c in range(batch.rows):
                    out[i, start + c] = y[place(batch, c)]
        swap_float_mode(mode)

    return train, predict


def _compiled_once(function: Any) -> Callable[..., None]:
    """Let one process compile while the others wait for its cache."""

    def call(*arguments: Any) -> None:
        if not function.signatures:
            with FileLock(Path(tempfile.gettempdir(), f"redescent-{getpass.getuser()}.lock")):
                function.compile(tuple(map(typeof, arguments)))
        function(*arguments)

    return call


train, predict = map(_compiled_once, _entry_points(code_digest(__name__)))
