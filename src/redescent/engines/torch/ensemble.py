"""Train all of a task's runs at once, on parameters stacked along a first axis."""

import numpy as np
import torch
from torch import Tensor, nn

from redescent.config.models import Trained
from redescent.config.networks import Module
from redescent.engines.batches import batch_edges, shuffle, shuffle_unit
from redescent.engines.ensemble import Task
from redescent.engines.torch.device import find_device, replayed, rows_at_a_time, seeded, upload
from redescent.engines.torch.learner import Learner, losses
from redescent.engines.torch.network import build
from redescent.engines.torch.stack import Stack
from redescent.engines.torch.tracing import obstacle
from redescent.errors import InputError
from redescent.runtime.imports import as_written


class TorchEnsemble:
    def __init__(self, model: Trained, task: Task, dtype: torch.dtype = torch.float32) -> None:
        self.task, self.training = task, task.training
        self.device = device = find_device(task.device)
        self.inputs = {k: torch.tensor(x, dtype=dtype).to(device) for k, x in task.inputs.items()}
        runs, n, features = task.inputs["train"].shape
        self.targets = torch.tensor(task.targets, dtype=dtype).to(device).reshape(runs, n, -1)
        self.batch_sizes = np.diff(batch_edges(self.training, n)).tolist()
        modules = (build(model, features, key, task.outputs) for key in task.init_keys)
        self.stack = Stack(modules, task.outputs, device, dtype)
        self.parameters, self.buffers = self.stack.parameters, self.stack.buffers
        self.n_parameters = sum(p[0].numel() for p in self.parameters.values())
        if isinstance(model, Module):
            self._suit_own_module(name := as_written(model.path))
            if lacking := obstacle(model, features, task.outputs, self.training):
                print(f"{name} needs the torch engine, as it has {lacking}", flush=True)
        # It does not refer back to the ensemble, whose graphs are so freed along with it.
        self.learner = Learner(self.stack, self.training, device)
        self.optimizer = self.learner.optimizer
        self._prepare_step()

    def _suit_own_module(self, path: str) -> None:
        """Try the module, and take its runs one by one if it does what `vmap` cannot."""
        unlike = "its layers or settings differ between runs" if self.stack.unlike else ""
        if not (unstackable := unlike or self._rehearse()):
            return
        self.stack.vectorised = False
        if error := self._rehearse():
            shape = self.batch_sizes[-1], self.inputs["train"].shape[2]
            raise InputError(f"{path} fails on a batch of shape {shape}: {error}")
        print(f"{path} trains one run at a time, as vmap cannot take it: {unstackable}", flush=True)

    def _rehearse(self) -> str:
        """What goes wrong in a step and a prediction, neither of which leaves a trace."""
        rows = self.batch_sizes[-1]
        x, y = self.inputs["train"][:, :rows], self.targets[:, :rows]
        buffers = {name: buffer.clone() for name, buffer in self.buffers.items()}
        trained = [p for p in self.parameters.values() if p.requires_grad]
        with seeded(self.device, 0):
            try:
                objective, _ = losses(self.stack, self.training, x, y)
                torch.autograd.grad(objective.sum(), trained, allow_unused=True)
                self.stack(x, training=False)
            except InputError:
                raise
            except Exception as error:  # a user's code may raise anything
                return f"{type(error).__name__}: {error}"
            finally:
                self.buffers.update(buffers)
        return ""

    def _prepare_step(self) -> None:
        """What `vmap` cannot take mostly branches on values, and a graph cannot do that either."""
        step = self.learner.step
        self.step = replayed(step, self.device) if self.stack.vectorised else step

    def _shuffled(self, epoch: int) -> tuple[Tensor, Tensor]:
        x, y = self.inputs["train"], self.targets
        if not (unit := shuffle_unit(self.training, y.shape[1])):
            return x, y
        order = np.empty(y.shape[:2], np.int64)
        for rows, key in zip(order, self.task.order_keys, strict=True):
            shuffle(rows, unit, np.uint64(key), epoch)
        index = torch.arange(len(y), device=self.device)[:, None], upload(order, self.device)
        return x[index], y[index]

    def queue_epoch(self, epoch: int) -> Tensor:
        """Give the device an epoch's work without waiting for it. Returns the batch loss."""
        sizes, (x, y) = self.batch_sizes, self._shuffled(epoch)
        total = torch.zeros(len(y), dtype=torch.float64, device=self.device)
        self.learner.begin(epoch)
        with seeded(self.device, self.task.order_keys[0] ^ epoch):  # a resumed run repeats dropout
            for inputs, targets in zip(x.split(sizes, 1), y.split(sizes, 1), strict=True):
                total.add_(self.step(inputs, targets), alpha=targets.shape[1])
        return total / y.shape[1]

    def train(self, first: int, last: int) -> np.ndarray:
        for epoch in range(first, last + 1):
            loss = self.queue_epoch(epoch)
        return loss.numpy(force=True)

    @torch.no_grad()
    def predict(self, inputs: str, runs: np.ndarray) -> np.ndarray:
        widest = max(max(p.shape[1:], default=1) for p in self.parameters.values())
        rows = rows_at_a_time(self.device, len(self.targets), widest)
        chunks = self.inputs[inputs].split(rows, 1)
        with seeded(self.device, self.task.order_keys[0]):  # some modules are random even here
            predictions = torch.cat([self.stack(x, training=False) for x in chunks], 1)
        shape = *predictions.shape[:2], *self.task.targets.shape[2:]
        return predictions.numpy(force=True).reshape(shape)[runs]

    def moment_norms(self) -> np.ndarray:
        first = "momentum_buffer" if self.training.optimizer == "sgd" else "exp_avg"
        norms = torch.zeros(len(self.targets), 2, dtype=torch.float64, device=self.device)
        for state in self.optimizer.state.values():
            for i, name in enumerate((first, "exp_avg_sq")):
                if state.get(name) is not None:
                    norms[:, i] += (
                        state[name].reshape(len(norms), -1).norm(dim=1, dtype=norms.dtype)
                    )
        return (norms / len(self.parameters)).numpy(force=True)

    def weights(self) -> np.ndarray:
        matrices = [p.flatten(1) for p in self.parameters.values() if p.ndim > 2]
        return torch.cat([self.targets[:, :0, 0], *matrices], 1).numpy(force=True)

    @torch.no_grad()
    def inactive_share(self) -> np.ndarray:
        active: list[Tensor] = []
        hooks = [
            relu.register_forward_hook(lambda _, __, y: active.append((y > 0).any(0).flatten()))
            for relu in self.stack.module.eval().modules()
            if isinstance(relu, nn.ReLU)
        ]
        shares = np.full(len(self.targets), np.nan)
        with seeded(self.device, self.task.order_keys[0]):
            for run, x in enumerate(self.inputs["train"] if hooks else ()):
                active.clear()
                self.stack.one_run(run, x)
                shares[run] = 1 - torch.cat(active).double().mean().item() if active else np.nan
        for hook in hooks:
            hook.remove()
        return shares

    def tensors(self, run: int) -> dict[str, np.ndarray]:
        return {name: t[run].numpy(force=True) for name, t in self.stack.tensors.items()}

    def state(self) -> dict[str, np.ndarray]:
        tensors = {f"module/{name}": tensor for name, tensor in self.stack.tensors.items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{k}": v for k, v in moments.items() if v is not None}
        return {name: tensor.numpy(force=True) for name, tensor in tensors.items()}

    @torch.no_grad()
    def restore(self, state: dict[str, np.ndarray]) -> None:
        saved = self.optimizer.state_dict()
        saved["state"] = {}
        for name, values in state.items():
            owner, key = name.split("/", 1)
            if owner == "module":
                self.stack.tensors[key].copy_(torch.tensor(values))
            else:
                saved["state"].setdefault(int(owner), {})[key] = torch.tensor(values)
        self.optimizer.load_state_dict(saved)
        self._prepare_step()  # graphs would still update the optimiser's former tensors
