"""One compiled call runs a program over whole epochs of many runs, for every network."""

from typing import NamedTuple

import numpy as np

from redescent.engines.batches import shuffle
from redescent.engines.compiling import cached, compiled_once
from redescent.engines.fused.activations import activate, combine
from redescent.engines.fused.batch import OPTIONS, Batch, inlined, pasted, term
from redescent.engines.fused.feeding import emit, fill, gather, mark_live
from redescent.engines.fused.learning import Update, learn_linear, update
from redescent.engines.fused.linear import linear, linear_backward
from redescent.engines.fused.losses import cross_entropy, squared_error
from redescent.engines.fused.norm import normalise, normalise_backward
from redescent.engines.fused.operations import INPUTS, LIVE, Do
from redescent.engines.fused.readout import read_out, read_out_backward
from redescent.engines.fused.shallow import learn_shallow, shallow
from redescent.engines.fused.simd import FLUSH_DENORMALS, Pointer, address, swap_float_mode


class Machine(NamedTuple):
    """A program, and the memory that it describes."""

    operations: np.ndarray
    states: np.ndarray
    work: np.ndarray
    targets: int
    target_count: int  # zero for a program that does not train
    panel_size: int
    capacity: int
    region: int


class Schedule(NamedTuple):
    edges: np.ndarray
    order: np.ndarray  # room for an epoch's, and a register more
    shuffle_unit: int
    keys: np.ndarray
    adam: bool
    first_decay: float
    second_decay: float
    weight_decay: float
    decoupled_decay: float  # AdamW's
    penalty: float


@inlined
def update_rule(schedule: Schedule, rate: float, first_power: float, second_power: float) -> Update:
    """The optimiser at the step t where the powers are β₁ᵗ and β₂ᵗ."""
    return Update(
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
def execute(
    machine: Machine, batch: Batch, rule: Update, penalty: float, out: Pointer, stride: int
) -> np.float32:
    """Run the program on one chunk, and return its share of the step's loss."""
    loss = np.float32(0)
    for i in range(len(machine.operations)):
        op = machine.operations[i]
        kind = op.kind
        if kind == Do.LINEAR:
            linear(op, batch)
        elif kind == Do.LINEAR_BACK:
            linear_backward(op, batch)
        elif kind == Do.LINEAR_LEARN:
            learn_linear(op, term(batch, op), rule)
        elif kind == Do.READOUT:
            read_out(op, batch)
        elif kind == Do.READOUT_BACK:
            read_out_backward(op, term(batch, op))
        elif kind == Do.NORM:
            normalise(op, batch, machine.target_count > 0)
        elif kind == Do.NORM_BACK:
            normalise_backward(op, batch)
        elif kind == Do.SHALLOW:
            shallow(op, batch)
        elif kind == Do.SHALLOW_LEARN:
            learn_shallow(op, batch)
        elif kind == Do.SQUARED_ERROR:
            loss = squared_error(op, batch)
        elif kind == Do.CROSS_ENTROPY:
            loss = cross_entropy(op, batch)
        elif kind == Do.UPDATE:
            if batch.last:
                parameters = batch.state + op.weight
                update(parameters, parameters + 3 * batch.region, op.outputs, batch.region, rule)
        elif kind == Do.EMIT:
            emit(op, batch, out, stride)
        elif kind == Do.TANH or kind == Do.GELU:
            activate(op, batch)
        else:
            combine(op, batch, penalty)
    return loss


@inlined
def feed(
    machine: Machine,
    schedule: Schedule,
    batch: Batch,
    x: Pointer,
    y: Pointer,
    start: int,
    stride: int,
) -> None:
    mark_live(batch)
    sets = (INPUTS, machine.operations[0].inputs, x), (machine.targets, machine.target_count, y)
    for at, units, source in sets:
        if schedule.shuffle_unit:
            gather(batch, at, units, source, schedule.order, start)
        else:
            fill(batch, at, units, source + start, stride)


@compiled_once
@cached(**OPTIONS, nogil=True)
def run(
    machine: Machine,
    schedule: Schedule,
    runs: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    first_epoch: int,
    rates: np.ndarray,
    powers: np.ndarray,  # room for each epoch's β₁ᵗ and β₂ᵗ
    losses: np.ndarray,
) -> None:
    """An epoch for each of the rates. `y` holds the targets of `runs`, or takes what is emitted.

    `x` and `y` are of shape (runs, rows, features) if rows are shuffled, and else (runs, features,
    rows). Their last axis is padded.
    """
    mode = swap_float_mode(FLUSH_DENORMALS)
    edges, work, stride = schedule.edges, address(machine.work), x.shape[2]
    steps = len(edges) - 1
    n = edges[steps]
    stays = steps == 1 and n <= machine.capacity  # in `work`, from one epoch to the next
    for epoch in range(len(rates)):
        done = float((first_epoch + epoch - 1) * steps)
        powers[epoch, 0] = schedule.first_decay**done
        powers[epoch, 1] = schedule.second_decay**done
    for i in range(len(runs)):
        state = address(machine.states) + runs[i] * machine.states.shape[1]
        inputs = address(x) + runs[i] * x.shape[1] * x.shape[2]
        targets = address(y) + i * y.shape[1] * y.shape[2]
        total = 0.0
        for epoch in range(len(rates)):
            if schedule.shuffle_unit:
                key = schedule.keys[runs[i]]
                shuffle(schedule.order[:n], schedule.shuffle_unit, key, first_epoch + epoch)
            reported = epoch == len(rates) - 1
            first_power, second_power = powers[epoch, 0], powers[epoch, 1]
            for step in range(steps):
                first_power *= schedule.first_decay
                second_power *= schedule.second_decay
                rule = update_rule(schedule, rates[epoch], first_power, second_power)
                begin, end = edges[step], edges[step + 1]
                for start in range(begin, end, machine.capacity):
                    rows = min(machine.capacity, end - start)
                    batch = Batch(
                        state,
                        work,
                        work + LIVE,
                        machine.panel_size,
                        machine.region,
                        rows,
                        np.float32(1) / np.float32(end - begin),
                        start == begin,
                        start + rows == end,
                        reported,
                    )
                    if not (stays and epoch):
                        feed(machine, schedule, batch, inputs, targets, start, stride)
                    out = targets + start
                    loss = execute(machine, batch, rule, schedule.penalty, out, stride)
                    total += loss * (end - begin)
        losses[i] = total / n
    swap_float_mode(mode)
