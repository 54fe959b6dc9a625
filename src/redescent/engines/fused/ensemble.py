"""The fused engine, as the rest of the package sees it."""

from math import prod

import numpy as np

from redescent.config.networks import Mlp, Network
from redescent.config.training import Training
from redescent.engines.batches import batch_edges, shuffle_unit
from redescent.engines.ensemble import Task
from redescent.engines.fused import kernel
from redescent.engines.fused.layout import ALIGNMENT, PANEL, Layout, aligned_zeros
from redescent.models import networks


def _with_spare(*shape: int) -> np.ndarray:
    """Memory in which the kernel may go one register past the end."""
    return np.empty(prod(shape) + ALIGNMENT, np.float32)[:-ALIGNMENT].reshape(shape)


def _flat(sets: np.ndarray) -> np.ndarray:
    """A row for each run."""
    copy = _with_spare(*sets.shape)
    copy[:] = sets
    return copy.reshape(len(sets), -1)


def _by_feature(sets: np.ndarray) -> np.ndarray:
    return _flat(sets.swapaxes(1, 2))


class FusedEnsemble:
    def __init__(self, model: Network, task: Task) -> None:
        runs, n, features = task.inputs["train"].shape
        training, network = task.training, networks.layers(model, features)
        edges, unit = batch_edges(training, n), shuffle_unit(training, n)
        self.n_parameters = networks.count_parameters(network)
        self.layout = layout = Layout(network, int(np.diff(edges).max()))
        self.states = aligned_zeros(runs, layout.state_size)
        self.states[:, layout.running_statistics()[1]] = 1
        positions = {name: layout.positions(name) for name in layout.shapes}
        for state, key in zip(self.states, task.init_keys, strict=True):
            for name, values in networks.initial_parameters(network, model, key).items():
                state[positions[name]] = values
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
        adam = training.optimizer == "adam"
        self._schedule = kernel.Schedule(
            edges,
            np.empty(n, np.int64),
            unit,
            np.array(task.order_keys, np.uint64),
            adam,
            training.learning_rate,
            training.betas[0] if adam else training.momentum,
            training.betas[1],
            training.weight_decay,
        )
        self._features = features
        self._inputs = {name: _by_feature(x) for name, x in task.inputs.items()}
        self._x = _flat(task.inputs["train"]) if unit else self._inputs["train"]
        self._y = _flat(task.targets)

    @classmethod
    def preload(cls) -> None:
        """Compile the kernel, or load it from Numba's cache."""
        x = np.zeros((1, 2, 1))
        ensemble = cls(
            Mlp(kind="mlp", width=1), Task(Training(), {"train": x}, x[..., 0], [0], [0])
        )
        ensemble.train(1, 1)
        ensemble.predict("train", np.arange(1))

    def train(self, first: int, last: int) -> np.ndarray:
        loss = np.empty(len(self.states))
        kernel.train(self._machine, self._schedule, self._x, self._y, first, last, loss)
        return loss

    def predict(self, inputs: str, runs: np.ndarray) -> np.ndarray:
        return self._predict(self._machine, self._inputs[inputs], runs)

    def _predict(self, machine: kernel.Machine, x: np.ndarray, runs: np.ndarray) -> np.ndarray:
        out = _with_spare(len(runs), x.shape[1] // self._features)
        kernel.predict(machine, runs, x, out)
        return out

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
        return {"states": self.states}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.states[:] = state["states"]
