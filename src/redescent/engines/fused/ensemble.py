"""The fused engine, as the rest of the package sees it."""

from collections.abc import Iterable, Mapping

import numpy as np

from redescent.config.networks import Mlp, Network
from redescent.config.training import Training
from redescent.engines.batches import batch_edges, shuffle_unit
from redescent.engines.ensemble import Task
from redescent.engines.fused import kernel, programs
from redescent.engines.fused.layout import ALIGNMENT, BLOCK, Layout, aligned_zeros, padded
from redescent.engines.fused.operations import PANEL
from redescent.models import networks

EPOCHS_PER_CALL = 2**16  # each needs memory for its step size


def _padded_copy(sets: np.ndarray, unit: int) -> np.ndarray:
    copy = aligned_zeros(*sets.shape[:2], padded(sets.shape[2], unit))
    copy[..., : sets.shape[2]] = sets
    return copy


def _by_row(sets: np.ndarray) -> np.ndarray:
    return _padded_copy(sets, BLOCK)


def _by_feature(sets: np.ndarray) -> np.ndarray:
    return _padded_copy(sets.swapaxes(1, 2), ALIGNMENT)


def _schedule(task: Task) -> kernel.Schedule:
    training, n = task.training, task.targets.shape[1]
    adam, decoupled = training.optimizer != "sgd", training.optimizer == "adamw"
    return kernel.Schedule(
        edges=batch_edges(training, n),
        order=np.zeros(n + ALIGNMENT, np.int64),
        shuffle_unit=shuffle_unit(training, n),
        keys=np.array(task.order_keys, np.uint64),
        adam=adam,
        first_decay=float(training.betas[0] if adam else training.momentum),
        second_decay=float(training.betas[1]),
        weight_decay=float(0 if decoupled else training.weight_decay),
        decoupled_decay=float(training.weight_decay if decoupled else 0),
        penalty=float(training.gradient_penalty),
    )


class FusedLayers:
    """Runs of any layers. Tensors have the names and shapes that the torch engine gives them."""

    def __init__(
        self, network: list[networks.Layer], initial: Iterable[Mapping[str, np.ndarray]], task: Task
    ) -> None:
        """`initial` has each run's parameters, and may have batch norm's running statistics."""
        runs, n = task.targets.shape[:2]
        self.training, self._schedule = task.training, _schedule(task)
        self.n_parameters = networks.count_parameters(network)
        self.layout = layout = Layout(network)
        self.states = aligned_zeros(runs, layout.state_size)
        positions = {name: layout.positions(name) for name in layout.shapes}
        for state, tensors in zip(self.states, initial, strict=True):
            for name, at in positions.items():
                state[at] = tensors[name]
            for name, at in layout.statistics.items():
                state[at] = tensors.get(name, name.endswith("var"))
        self._weights = np.concatenate([at.ravel() for at in positions.values() if at.ndim == 2])
        largest_batch = int(np.diff(self._schedule.edges).max())
        step = programs.training(layout, self.training, largest_batch)
        self._trainer = self._machine(step, task.outputs)
        self._predictor = self._machine(programs.prediction(layout))
        self._inputs = {name: _by_feature(x) for name, x in task.inputs.items()}
        self._rows = {name: x.shape[1] for name, x in task.inputs.items()}
        self._target_shape = task.targets.shape[2:]
        shuffled = self._schedule.shuffle_unit
        self._x = _by_row(task.inputs["train"]) if shuffled else self._inputs["train"]
        self._y = (_by_row if shuffled else _by_feature)(task.targets.reshape(runs, n, -1))

    def _machine(self, program: programs.Program, target_count: int = 0) -> kernel.Machine:
        panel_size = program.work.end | ALIGNMENT  # odd, like a row of tiles
        return kernel.Machine(
            operations=program.table(),
            states=self.states,
            work=aligned_zeros(panel_size * program.capacity // PANEL),
            targets=program.targets,
            target_count=target_count,
            panel_size=panel_size,
            capacity=program.capacity,
            region=self.layout.region,
        )

    @classmethod
    def preload(cls) -> None:
        """Compile the kernel, or load it from Numba's cache."""
        x = np.zeros((1, 2, 1))
        task = Task(Training(), {"train": x}, x[..., 0], [0], [0])
        FusedEnsemble(Mlp(kind="mlp", width=1), task).train(1, 1)

    def train(self, first: int, last: int) -> np.ndarray:
        runs, loss = np.arange(len(self.states)), np.empty(len(self.states))
        for start in range(first, last + 1, EPOCHS_PER_CALL):
            rates = self.training.rates(start, min(last, start + EPOCHS_PER_CALL - 1))
            epochs = start, rates, np.empty((len(rates), 2))
            kernel.run(self._trainer, self._schedule, runs, self._x, self._y, *epochs, loss)
        return loss

    def predict(self, inputs: str, runs: np.ndarray) -> np.ndarray:
        rows, outputs = self._rows[inputs], self.layout.network[-1].outputs
        out = self._emitted(self._predictor, outputs, runs, self._inputs[inputs], rows)
        return out.swapaxes(1, 2).reshape(len(runs), rows, *self._target_shape)

    def _emitted(
        self, machine: kernel.Machine, units: int, runs: np.ndarray, x: np.ndarray, rows: int
    ) -> np.ndarray:
        """Of shape (runs, units, rows), from one epoch in which all rows make one step."""
        out = np.empty((len(runs), units, x.shape[2]), np.float32)
        schedule = self._schedule._replace(edges=np.array([0, rows]), shuffle_unit=0)
        epochs = 1, np.zeros(1), np.empty((1, 2))
        kernel.run(machine, schedule, runs, x, out, *epochs, np.empty(len(runs)))
        return out[..., :rows]

    def tensors(self, run: int) -> dict[str, np.ndarray]:
        """A copy of a run's parameters, and of batch norm's running statistics."""
        return self.layout.tensors(self.states[run])

    def moment_norms(self) -> np.ndarray:
        region = self.layout.region
        moments = self.states[:, region : 3 * region].reshape(-1, 2, region)
        squares = np.square(moments, dtype=np.float64)
        return np.sqrt(np.add.reduceat(squares, list(self.layout.offsets.values()), 2)).mean(2)

    def weights(self) -> np.ndarray:
        return self.states[:, self._weights]

    def inactive_share(self) -> np.ndarray:
        units = sum(layer.outputs for layer in self.layout.network if layer.activation == "relu")
        if not units:
            return np.full(len(self.states), np.nan)
        machine, runs = self._machine(programs.relu_units(self.layout)), np.arange(len(self.states))
        active = np.zeros((len(runs), units), bool)
        for start in range(0, self._rows["train"], PANEL):  # all rows at once would fill the memory
            x = self._inputs["train"][..., start : start + PANEL].copy()
            rows = min(PANEL, self._rows["train"] - start)
            active |= (self._emitted(machine, units, runs, x, rows) > 0).any(2)
        return 1 - active.mean(1)

    def state(self) -> dict[str, np.ndarray]:
        states = self.states.copy()
        states[:, 3 * self.layout.region : 4 * self.layout.region] = 0  # gradients; zeros compress
        return {"states": states}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.states[:] = state["states"]


class FusedEnsemble(FusedLayers):
    """Runs of a built-in network."""

    def __init__(self, model: Network, task: Task) -> None:
        network = networks.layers(model, task.inputs["train"].shape[2], task.outputs)
        initial = (networks.initial_parameters(network, model, key) for key in task.init_keys)
        super().__init__(network, initial, task)
