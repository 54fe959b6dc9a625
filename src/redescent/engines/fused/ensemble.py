"""The fused engine, as the rest of the package sees it."""

from collections.abc import Iterable, Mapping

import numpy as np

from redescent.config.networks import Mlp, Network
from redescent.config.training import Training
from redescent.engines.batches import batch_edges, shuffle_unit
from redescent.engines.ensemble import Task
from redescent.engines.fused import kernel
from redescent.engines.fused.layout import ALIGNMENT, PANEL, Layout, aligned_zeros, padded
from redescent.models import networks

EPOCHS_PER_CALL = 2**16  # each needs memory for its step size


def _flat(sets: np.ndarray) -> np.ndarray:
    """A row for each run, in memory where the kernel may read one register past the end."""
    copy = np.empty(sets.size + ALIGNMENT, np.float32)[:-ALIGNMENT].reshape(sets.shape)
    copy[:] = sets
    return copy.reshape(len(sets), -1)


def _by_feature(sets: np.ndarray) -> np.ndarray:
    return _flat(sets.swapaxes(1, 2))


class FusedLayers:
    """Runs of any layers. Tensors have the names and shapes that the torch engine gives them."""

    def __init__(
        self, network: list[networks.Layer], initial: Iterable[Mapping[str, np.ndarray]], task: Task
    ) -> None:
        """`initial` has each run's parameters, and may have batch norm's running statistics."""
        runs, n, features = task.inputs["train"].shape
        self.training = training = task.training
        edges, unit = batch_edges(training, n), shuffle_unit(training, n)
        self.n_parameters = networks.count_parameters(network)
        self.layout = layout = Layout(network, int(np.diff(edges).max()))
        self.states = aligned_zeros(runs, layout.state_size)
        positions = {name: layout.positions(name) for name in layout.shapes}
        for state, tensors in zip(self.states, initial, strict=True):
            for name, at in positions.items():
                state[at] = tensors[name]
            for name, at in layout.statistics.items():
                state[at] = tensors.get(name, name.endswith("var"))
        self._weights = np.concatenate([at.ravel() for at in positions.values() if at.ndim == 2])
        self._machine = kernel.Machine(
            layout.operations,
            self.states,
            aligned_zeros(layout.panel_size * layout.capacity // PANEL),
            layout.live,
            layout.targets,
            layout.panel_size,
            layout.capacity,
            layout.region,
            layout.first_vector,
        )
        adam, decoupled = training.optimizer != "sgd", training.optimizer == "adamw"
        self._schedule = kernel.Schedule(
            edges,
            np.empty(n, np.int64),
            unit,
            np.array(task.order_keys, np.uint64),
            training.loss == "cross_entropy",
            adam,
            float(training.betas[0] if adam else training.momentum),
            training.betas[1],
            0.0 if decoupled else training.weight_decay,
            training.weight_decay if decoupled else 0.0,
        )
        self._features, self._outputs, self._target_shape = (
            features,
            task.outputs,
            task.targets.shape[2:],
        )
        self._inputs = {name: _by_feature(x) for name, x in task.inputs.items()}
        self._x = _flat(task.inputs["train"]) if unit else self._inputs["train"]
        self._y = (_flat if unit else _by_feature)(task.targets.reshape(runs, n, -1))

    @classmethod
    def preload(cls) -> None:
        """Compile the kernel, or load it from Numba's cache."""
        x = np.zeros((1, 2, 1))
        task = Task(Training(), {"train": x}, x[..., 0], [0], [0])
        ensemble = FusedEnsemble(Mlp(kind="mlp", width=1), task)
        ensemble.train(1, 1)
        ensemble.predict("train", np.arange(1))

    def train(self, first: int, last: int) -> np.ndarray:
        loss = np.empty(len(self.states))
        for start in range(first, last + 1, EPOCHS_PER_CALL):
            rates = self.training.rates(start, min(last, start + EPOCHS_PER_CALL - 1))
            kernel.train(self._machine, self._schedule, self._x, self._y, start, rates, loss)
        return loss

    def predict(self, inputs: str, runs: np.ndarray) -> np.ndarray:
        return self._predict(self._machine, self._inputs[inputs], runs)

    def _predict(self, machine: kernel.Machine, x: np.ndarray, runs: np.ndarray) -> np.ndarray:
        rows = x.shape[1] // self._features
        out = np.empty((len(runs), self._outputs, padded(rows, ALIGNMENT)), np.float32)
        kernel.predict(machine, runs, x, out)
        return out[..., :rows].swapaxes(1, 2).reshape(len(runs), rows, *self._target_shape)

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
        units = self.layout.relu_rows()
        if not len(units):
            return np.full(len(self.states), np.nan)
        rows = np.lib.stride_tricks.sliding_window_view(self._machine.work, PANEL)
        active = np.zeros((len(self.states), len(units)), bool)
        for run, x in enumerate(self._inputs["train"].reshape(len(active), self._features, -1)):
            machine = self._machine._replace(states=self.states[run : run + 1])
            for start in range(0, x.shape[1], PANEL):  # `work` keeps one chunk's activations
                chunk = x[None, :, start : start + PANEL]
                self._predict(machine, _flat(chunk), np.zeros(1, np.int64))
                active[run] |= (rows[units, : chunk.shape[2]] > 0).any(1)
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
